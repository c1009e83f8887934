//! One conversion specification: `%[flags][width][.precision][vN][length]letter`.

use super::{Argument, Kind, float};

/// Keeps a scribbled width or precision from taking all memory.
const MAX_FIELD: usize = 1 << 15;

pub(super) struct Conversion<'a> {
    flags: &'a [u8],
    left_justified: bool,
    width: usize,
    precision: Option<usize>,
    lanes: usize,
    /// The width that the length modifier gives an integer.
    integer_bits: Option<u32>,
    letter: u8,
}

impl<'a> Conversion<'a> {
    /// Reads what follows a `%`, and gives the rest of the format too. A `*` takes an argument.
    pub(super) fn parse<'b>(
        mut format: &'a [u8],
        arguments: &mut impl Iterator<Item = Argument<'b>>,
    ) -> Option<(Conversion<'a>, &'a [u8])> {
        let flags = take_while(&mut format, |byte| b"-+ #0".contains(&byte));
        let mut field = |format: &mut &[u8]| {
            if skip(format, b"*") {
                Some(arguments.next()?.lanes().next()? as i32 as isize)
            } else {
                Some(number(format) as isize)
            }
        };
        let width = field(&mut format)?;
        let precision = if skip(&mut format, b".") {
            usize::try_from(field(&mut format)?).ok()
        } else {
            None
        };
        let lanes = if skip(&mut format, b"v") {
            number(&mut format)
        } else {
            1
        };
        let integer_bits = match take_while(&mut format, |byte| b"hlzt".contains(&byte)) {
            b"hh" => Some(8),
            b"h" => Some(16),
            b"hl" => Some(32),
            b"" if lanes == 1 => Some(32),
            _ => None,
        };
        let letter = *format.split_off_first()?;
        let conversion = Conversion {
            flags,
            left_justified: flags.contains(&b'-') || width < 0,
            width: width.unsigned_abs().min(MAX_FIELD),
            precision: precision.map(|precision| precision.min(MAX_FIELD)),
            lanes,
            integer_bits,
            letter,
        };
        b"diouxXfFeEgGaAcsp"
            .contains(&letter)
            .then_some((conversion, format))
    }

    pub(super) fn write(&self, argument: &Argument, strings: &[Vec<u8>], text: &mut Vec<u8>) {
        if self.letter == b's' {
            let string = argument.string(strings).unwrap_or(b"(null)");
            let length = string.len().min(self.precision.unwrap_or(usize::MAX));
            return self.pad("", &string[..length], false, text);
        }
        let element_bits = u32::from(argument.descriptor.element_bytes) * 8;
        for (lane, bits) in argument.lanes().take(self.lanes).enumerate() {
            if lane > 0 {
                text.push(b',');
            }
            match self.letter {
                b'c' => self.pad("", &[bits as u8], false, text),
                b'p' => self.pad("0x", format!("{bits:x}").as_bytes(), false, text),
                b'd' | b'i' | b'o' | b'u' | b'x' | b'X' => {
                    self.write_integer(bits, element_bits, text)
                }
                _ => self.write_float(to_float(argument.descriptor.kind, bits, element_bits), text),
            }
        }
    }

    fn write_integer(&self, bits: u64, element_bits: u32, text: &mut Vec<u8>) {
        let unused = 64 - self.integer_bits.unwrap_or(64).min(element_bits);
        let unsigned = bits << unused >> unused;
        let signed = (bits << unused) as i64 >> unused;
        let mut digits = match self.letter {
            _ if unsigned == 0 => String::new(),
            b'd' | b'i' => signed.unsigned_abs().to_string(),
            b'u' => unsigned.to_string(),
            b'o' => format!("{unsigned:o}"),
            b'x' => format!("{unsigned:x}"),
            _ => format!("{unsigned:X}"),
        };
        let zeros = self.precision.unwrap_or(1).saturating_sub(digits.len());
        digits.insert_str(0, &"0".repeat(zeros));
        let prefix = match self.letter {
            b'd' | b'i' => self.sign(signed < 0),
            b'o' if self.has(b'#') && zeros == 0 => "0",
            b'x' if self.has(b'#') && unsigned != 0 => "0x",
            b'X' if self.has(b'#') && unsigned != 0 => "0X",
            _ => "",
        };
        self.pad(prefix, digits.as_bytes(), self.precision.is_none(), text);
    }

    fn write_float(&self, value: f64, text: &mut Vec<u8>) {
        let letter = self.letter.to_ascii_lowercase();
        let mut prefix = self
            .sign(value.is_sign_negative() && !value.is_nan())
            .to_owned();
        if letter == b'a' && value.is_finite() {
            prefix += "0x";
        }
        let mut digits = float::digits(value.abs(), letter, self.precision, self.has(b'#'));
        if self.letter.is_ascii_uppercase() {
            prefix.make_ascii_uppercase();
            digits.make_ascii_uppercase();
        }
        self.pad(&prefix, digits.as_bytes(), value.is_finite(), text);
    }

    fn has(&self, flag: u8) -> bool {
        self.flags.contains(&flag)
    }

    fn sign(&self, is_negative: bool) -> &'static str {
        match is_negative {
            true => "-",
            false if self.has(b'+') => "+",
            false if self.has(b' ') => " ",
            false => "",
        }
    }

    fn pad(&self, prefix: &str, body: &[u8], may_take_zeros: bool, text: &mut Vec<u8>) {
        let padding = self.width.saturating_sub(prefix.len() + body.len());
        let (before, zeros, after) = if self.left_justified {
            (0, 0, padding)
        } else if may_take_zeros && self.has(b'0') {
            (0, padding, 0)
        } else {
            (padding, 0, 0)
        };
        text.extend(std::iter::repeat_n(b' ', before));
        text.extend(prefix.bytes());
        text.extend(std::iter::repeat_n(b'0', zeros));
        text.extend(body);
        text.extend(std::iter::repeat_n(b' ', after));
    }
}

fn to_float(kind: Kind, bits: u64, element_bits: u32) -> f64 {
    match (kind, element_bits) {
        (Kind::Float, 32) => f32::from_bits(bits as u32).into(),
        (Kind::Float, 64) => f64::from_bits(bits),
        _ => bits as f64,
    }
}

fn take_while<'a>(format: &mut &'a [u8], accepts: impl Fn(u8) -> bool) -> &'a [u8] {
    let length = format.iter().take_while(|&&byte| accepts(byte)).count();
    format.split_off(..length).unwrap_or_default()
}

fn skip(format: &mut &[u8], prefix: &[u8]) -> bool {
    format
        .strip_prefix(prefix)
        .map(|rest| *format = rest)
        .is_some()
}

fn number(format: &mut &[u8]) -> usize {
    let digits = take_while(format, |byte| byte.is_ascii_digit());
    digits.iter().fold(0, |number, digit| {
        (number * 10 + usize::from(digit - b'0')).min(MAX_FIELD)
    })
}
