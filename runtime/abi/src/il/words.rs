//! The framing of a SPIR-V module: a header, then instructions that each state their length.

use std::collections::BTreeMap;

use spirv::{Decoration, MAGIC_NUMBER, Op};

use super::{Format, IlError, MAX_BYTES, SPIRV_VERSIONS};
use crate::features::Version;

const HEADER_WORDS: usize = 5;

/// A module of a known version whose instructions fill it exactly, in this machine's byte order.
pub struct Words(Vec<u32>);

/// The type of a specialisation constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ConstantType {
    Bool,
    Int { bits: u32 },
    Float { bits: u32 },
}

impl ConstantType {
    /// The size of the value that an application gives.
    pub fn bytes(self) -> usize {
        match self {
            ConstantType::Bool => 1,
            ConstantType::Int { bits } | ConstantType::Float { bits } => bits as usize / 8,
        }
    }
}

impl Words {
    pub fn new(bytes: &[u8]) -> Result<Words, IlError> {
        if Format::of(bytes) != Some(Format::Spirv) {
            return Err(IlError::UnknownFormat);
        }
        if bytes.len() > MAX_BYTES {
            return Err(IlError::TooLarge(bytes.len()));
        }
        let (chunks, rest) = bytes.as_chunks();
        if !rest.is_empty() || chunks.len() <= HEADER_WORDS {
            return Err(IlError::Truncated);
        }
        let read = match u32::from_le_bytes(chunks[0]) {
            MAGIC_NUMBER => u32::from_le_bytes,
            _ => u32::from_be_bytes,
        };
        let words: Vec<u32> = chunks.iter().copied().map(read).collect();

        let [_, major, minor, _] = words[1].to_be_bytes();
        let version = Version::new(major, minor);
        if !SPIRV_VERSIONS.contains(&version) {
            return Err(IlError::Version(version));
        }
        let mut start = HEADER_WORDS;
        while let Some(first) = words.get(start) {
            match first >> 16 {
                0 => return Err(IlError::EmptyInstruction(4 * start)),
                length => start += length as usize,
            }
        }
        if start != words.len() {
            return Err(IlError::Truncated);
        }
        Ok(Words(words))
    }

    pub fn header(&self) -> &[u32] {
        &self.0[..HEADER_WORDS]
    }

    /// Each instruction's opcode and operands.
    pub fn instructions(&self) -> impl Iterator<Item = (u32, &[u32])> {
        let mut rest = &self.0[HEADER_WORDS..];
        std::iter::from_fn(move || {
            let first = *rest.first()?;
            let instruction = rest.split_off(..(first >> 16) as usize)?;
            Some((first & 0xffff, &instruction[1..]))
        })
    }

    pub(super) fn constant_types(&self) -> BTreeMap<u32, ConstantType> {
        const SPEC_ID: u32 = Decoration::SpecId as u32;
        let (mut spec_ids, mut types) = (BTreeMap::new(), BTreeMap::new());
        let mut constants = BTreeMap::new();
        for (opcode, operands) in self.instructions() {
            match (Op::from_u32(opcode), operands) {
                (Some(Op::Decorate), &[id, SPEC_ID, spec_id]) => _ = spec_ids.insert(id, spec_id),
                (Some(Op::GroupDecorate), [group, targets @ ..]) => {
                    if let Some(&spec_id) = spec_ids.get(group) {
                        spec_ids.extend(targets.iter().map(|&id| (id, spec_id)));
                    }
                }
                (Some(Op::TypeBool), &[id]) => _ = types.insert(id, ConstantType::Bool),
                (Some(Op::TypeInt), &[id, bits @ (8 | 16 | 32 | 64), _]) => {
                    types.insert(id, ConstantType::Int { bits });
                }
                (Some(Op::TypeFloat), &[id, bits @ (16 | 32 | 64)]) => {
                    types.insert(id, ConstantType::Float { bits });
                }
                (
                    Some(Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse),
                    [ty, id, ..],
                ) => constants.extend(spec_ids.get(id).copied().zip(types.get(ty).copied())),
                _ => {}
            }
        }
        constants
    }
}
