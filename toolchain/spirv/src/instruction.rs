//! One parsed instruction, with checked access to its operands.

use rspirv::dr::{self, Operand};
use rspirv::spirv::Op;

use crate::{Error, Result};

pub type Id = u32;

/// A numeric operand of this kind.
macro_rules! operand {
    ($instruction:expr, $index:expr, $kind:ident) => {
        match $instruction.operands.get($index) {
            Some(rspirv::dr::Operand::$kind(value)) => Ok(*value),
            _ => Err($crate::instruction::missing($index)),
        }
    };
}

pub(crate) use operand;

pub fn missing(index: usize) -> Error {
    Error(format!("operand {} is missing", index + 1))
}

pub struct Instruction {
    pub op: Op,
    /// Zero, which is no id, where the instruction has none. So is `id`.
    pub type_id: Id,
    pub id: Id,
    pub operands: Vec<Operand>,
}

impl From<dr::Instruction> for Instruction {
    fn from(parsed: dr::Instruction) -> Instruction {
        Instruction {
            op: parsed.class.opcode,
            type_id: parsed.result_type.unwrap_or(0),
            id: parsed.result_id.unwrap_or(0),
            operands: parsed.operands,
        }
    }
}

impl Instruction {
    /// An id, or a literal of one word.
    pub fn word(&self, index: usize) -> Result<u32> {
        match self.operands.get(index) {
            Some(Operand::LiteralBit32(word) | Operand::LiteralExtInstInteger(word)) => Ok(*word),
            other => other
                .and_then(Operand::id_ref_any)
                .ok_or_else(|| missing(index)),
        }
    }

    pub fn words_from(&self, start: usize) -> Result<Vec<u32>> {
        (start..self.operands.len())
            .map(|index| self.word(index))
            .collect()
    }

    /// A literal that is as wide as its type.
    pub fn number(&self, index: usize) -> Result<u64> {
        operand!(self, index, LiteralBit64).or_else(|_| self.word(index).map(u64::from))
    }

    pub fn string(&self, index: usize) -> Result<&str> {
        match self.operands.get(index) {
            Some(Operand::LiteralString(text)) => Ok(text),
            _ => Err(missing(index)),
        }
    }

    /// Says which instruction an error is about.
    pub fn blame(&self, error: Error) -> Error {
        match self.id {
            0 => Error(format!("Op{:?}: {error}", self.op)),
            id => Error(format!("%{id} = Op{:?}: {error}", self.op)),
        }
    }
}
