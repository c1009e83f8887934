//! OpenCL C's scalar and vector types, and their values as text.

use half::f16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Signed,
    Unsigned,
    Float,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scalar {
    pub name: &'static str,
    pub kind: Kind,
    pub bytes: usize,
}

const fn scalar(name: &'static str, kind: Kind, bytes: usize) -> Scalar {
    Scalar { name, kind, bytes }
}

const SCALARS: [Scalar; 11] = [
    scalar("char", Kind::Signed, 1),
    scalar("uchar", Kind::Unsigned, 1),
    scalar("short", Kind::Signed, 2),
    scalar("ushort", Kind::Unsigned, 2),
    scalar("int", Kind::Signed, 4),
    scalar("uint", Kind::Unsigned, 4),
    scalar("long", Kind::Signed, 8),
    scalar("ulong", Kind::Unsigned, 8),
    scalar("half", Kind::Float, 2),
    scalar("float", Kind::Float, 4),
    scalar("double", Kind::Float, 8),
];

impl Scalar {
    pub fn find(kind: Kind, bytes: usize) -> Option<Scalar> {
        (SCALARS.into_iter()).find(|scalar| (scalar.kind, scalar.bytes) == (kind, bytes))
    }

    /// The little-endian bits of a number. As in C, an unsigned type takes negative numbers, and a
    /// signed one takes any pattern of its width.
    pub fn parse(self, text: &str) -> Option<u64> {
        let text = text.trim();
        match (self.kind, self.bytes) {
            (Kind::Float, 2) => Some(f16::from_f64(text.parse().ok()?).to_bits().into()),
            (Kind::Float, 4) => Some(text.parse::<f32>().ok()?.to_bits().into()),
            (Kind::Float, _) => Some(text.parse::<f64>().ok()?.to_bits()),
            _ => {
                let number = match text.strip_prefix("0x") {
                    Some(digits) => i128::from_str_radix(digits, 16).ok()?,
                    None => text.parse().ok()?,
                };
                let limit = 1 << (8 * self.bytes);
                let fits = (-limit / 2..limit).contains(&number);
                fits.then(|| number.rem_euclid(limit) as u64)
            }
        }
    }

    /// The bits of the nearest value, or for an integer type those of the whole part.
    pub fn bits_of(self, number: f64) -> u64 {
        match (self.kind, self.bytes) {
            (Kind::Float, 2) => f16::from_f64(number).to_bits().into(),
            (Kind::Float, 4) => (number as f32).to_bits().into(),
            (Kind::Float, _) => number.to_bits(),
            _ => number as u64,
        }
    }

    pub fn pack(self, values: impl IntoIterator<Item = u64>) -> impl Iterator<Item = u8> {
        (values.into_iter()).flat_map(move |bits| bits.to_le_bytes().into_iter().take(self.bytes))
    }

    pub fn show(self, bytes: &[u8]) -> String {
        let bits = (bytes.iter().rev()).fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        let unused = 64 - 8 * self.bytes;
        match (self.kind, self.bytes) {
            (Kind::Float, 2) => format!("{:?}", f16::from_bits(bits as u16)),
            (Kind::Float, 4) => format!("{:?}", f32::from_bits(bits as u32)),
            (Kind::Float, _) => format!("{:?}", f64::from_bits(bits)),
            (Kind::Signed, _) => ((bits as i64) << unused >> unused).to_string(),
            (Kind::Unsigned, _) => bits.to_string(),
        }
    }
}

/// A scalar or a vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Type {
    pub scalar: Scalar,
    pub lanes: usize,
}

impl Type {
    /// Reads a name such as `float4`, or `float4*` for what the pointer points to. A struct or a
    /// typedef gives `None`.
    pub fn named(name: &str) -> Option<Type> {
        let name = name.trim_end_matches('*');
        let (base, digits) = name.split_at(name.trim_end_matches(char::is_numeric).len());
        let scalar = SCALARS.into_iter().find(|scalar| scalar.name == base)?;
        let lanes = match digits {
            "" => 1,
            "2" | "3" | "4" | "8" | "16" => digits.parse().ok()?,
            _ => return None,
        };
        Some(Type { scalar, lanes })
    }

    /// A typedef hides an argument's type, and then its size and the form of its value decide.
    pub fn guess(bytes: usize, value: &str) -> Option<Type> {
        let is_float = value.contains('.');
        let scalar = Scalar::find(if is_float { Kind::Float } else { Kind::Signed }, bytes)?;
        Some(Type { scalar, lanes: 1 })
    }

    /// A vector of three takes the room of four.
    pub fn stored_lanes(self) -> usize {
        self.lanes.next_power_of_two()
    }

    pub fn bytes(self) -> usize {
        self.stored_lanes() * self.scalar.bytes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_read_and_shown() {
        let check = |name, text, expected: Option<&str>| {
            let scalar = Type::named(name).unwrap().scalar;
            let bytes = |bits| scalar.pack([bits]).collect::<Vec<_>>();
            let shown = scalar.parse(text).map(|bits| scalar.show(&bytes(bits)));
            assert_eq!(shown.as_deref(), expected, "{name} {text}");
        };
        check("char", "-128", Some("-128"));
        check("char", "-129", None);
        check("uchar4*", "256", None);
        check("uint", "-1", Some("4294967295"));
        check("int", "1.5", None);
        check("ulong", "0xffffffffffffffff", Some("18446744073709551615"));
        check("half", "0.5", Some("0.5"));
        check("float3", "1e-30", Some("1e-30"));
        check("double", "0.1", Some("0.1"));
        assert_eq!(Type::named("float5"), None);
        assert_eq!(Type::named("struct body*"), None);
    }
}
