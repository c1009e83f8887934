//! The `printf` buffer, which kernels on every kind of device fill and the host turns into text.
//!
//! The buffer is little-endian 32-bit words. The first counts the words reserved so far, and the
//! second holds the room for records, in words. Each record is its own length in words, followed by
//! the call's arguments, the format first. An argument is a [`Descriptor`] and then its bytes, padded
//! to a whole word. The first call that does not fit writes a length of 0.

mod conversion;
mod float;

use conversion::Conversion;

/// `CL_DEVICE_PRINTF_BUFFER_SIZE`.
pub const BUFFER_BYTES: usize = 4 << 20;

pub const HEADER_BYTES: usize = 8;

/// The index of a [`Kind::String`] that points to none of the program's strings.
pub const NO_STRING: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// An integer or an address.
    Integer,
    Float,
    /// A `__constant` pointer, as three 64-bit lanes: its address, an index into the program's
    /// strings, and an offset into that string.
    String,
}

/// The type of one argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Descriptor {
    pub kind: Kind,
    pub element_bytes: u8,
    pub lanes: u8,
}

impl Descriptor {
    pub fn to_word(self) -> u32 {
        u32::from_le_bytes([self.kind as u8, self.element_bytes, self.lanes, 0])
    }

    fn from_bytes([kind, element_bytes, lanes, _]: [u8; 4]) -> Option<Descriptor> {
        let kinds = [Kind::Integer, Kind::Float, Kind::String];
        let kind = *kinds.get(usize::from(kind))?;
        matches!(element_bytes, 1 | 2 | 4 | 8).then_some(Descriptor {
            kind,
            element_bytes,
            lanes,
        })
    }

    /// The size of the value that follows the descriptor, with its padding.
    pub fn padded_bytes(self) -> usize {
        (usize::from(self.element_bytes) * usize::from(self.lanes)).next_multiple_of(4)
    }
}

/// What a driver writes at the start of a buffer of `buffer_bytes`, aligned to 4, before a launch.
/// The rest needs no initialisation.
pub fn header(buffer_bytes: usize) -> [u8; HEADER_BYTES] {
    let room = (buffer_bytes.saturating_sub(HEADER_BYTES) / 4) as u64;
    (room << 32).to_le_bytes()
}

/// How much of a buffer, header included, must be read back after a launch.
pub fn used_bytes(header: &[u8; HEADER_BYTES]) -> usize {
    let words = u64::from_le_bytes(*header);
    let (reserved, room) = (words as u32, (words >> 32) as u32);
    (reserved.min(room) as usize)
        .saturating_mul(4)
        .saturating_add(HEADER_BYTES)
}

/// The text that a launch printed. `strings` are the `printf_strings` of the code that ran.
///
/// A kernel can scribble on the buffer, so nothing in it is trusted.
pub fn format(buffer: &[u8], strings: &[Vec<u8>]) -> Vec<u8> {
    let mut text = Vec::new();
    let used = buffer.first_chunk().map_or(0, used_bytes).min(buffer.len());
    let mut records = buffer.get(HEADER_BYTES..used).unwrap_or_default();
    while let Some(mut record) = next_record(&mut records) {
        let mut arguments = std::iter::from_fn(|| next_argument(&mut record));
        if let Some(format) = arguments.next().and_then(|first| first.string(strings)) {
            format_call(format, arguments, strings, &mut text);
        }
    }
    text
}

fn next_record<'a>(records: &mut &'a [u8]) -> Option<&'a [u8]> {
    let words = u32::from_le_bytes(*records.first_chunk()?) as usize;
    records.split_off(..words.checked_mul(4)?)?.get(4..)
}

fn next_argument<'a>(record: &mut &'a [u8]) -> Option<Argument<'a>> {
    let descriptor = Descriptor::from_bytes(*record.split_off(..4)?.first_chunk()?)?;
    let bytes = record.split_off(..descriptor.padded_bytes())?;
    Some(Argument { descriptor, bytes })
}

struct Argument<'a> {
    descriptor: Descriptor,
    bytes: &'a [u8],
}

impl Argument<'_> {
    /// Each lane's bits, zero-extended.
    fn lanes(&self) -> impl Iterator<Item = u64> {
        let elements = self
            .bytes
            .chunks_exact(self.descriptor.element_bytes.into());
        elements.take(self.descriptor.lanes.into()).map(|element| {
            let mut bytes = [0; 8];
            bytes[..element.len()].copy_from_slice(element);
            u64::from_le_bytes(bytes)
        })
    }

    fn string<'s>(&self, strings: &'s [Vec<u8>]) -> Option<&'s [u8]> {
        if self.descriptor.kind != Kind::String {
            return None;
        }
        let mut lanes = self.lanes().skip(1).map(usize::try_from);
        let (index, offset) = (lanes.next()?.ok()?, lanes.next()?.ok()?);
        strings
            .get(index)?
            .get(offset..)?
            .split(|&byte| byte == 0)
            .next()
    }
}

fn format_call<'a>(
    mut format: &[u8],
    mut arguments: impl Iterator<Item = Argument<'a>>,
    strings: &[Vec<u8>],
    text: &mut Vec<u8>,
) {
    while let Some(&byte) = format.split_off_first() {
        if byte != b'%' {
            text.push(byte);
        } else if let Some(rest) = format.strip_prefix(b"%") {
            text.push(b'%');
            format = rest;
        } else if let Some((conversion, rest)) = Conversion::parse(format, &mut arguments)
            && let Some(argument) = arguments.next()
        {
            conversion.write(&argument, strings, text);
            format = rest;
        } else {
            // What cannot be converted is shown as it was written.
            text.push(b'%');
        }
    }
}

#[cfg(test)]
mod tests;
