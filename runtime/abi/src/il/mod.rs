//! Programs in an intermediate language: SPIR-V, or LLVM bitcode for the `spir` and `spir64` targets.
//!
//! Only the compiler translates them. This is the little that a runtime must know without one.

mod environment;
mod words;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub use self::environment::{EXTENDED_INSTRUCTION_SETS, Environment, SPIRV_VERSIONS};
pub use self::words::{ConstantType, Words};
use crate::features::Version;

/// The size of the largest module.
pub const MAX_BYTES: usize = 64 << 20;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum IlError {
    #[error("the module is neither SPIR-V nor LLVM bitcode")]
    UnknownFormat,
    #[error("the module has {0} bytes, and the limit is {MAX_BYTES}")]
    TooLarge(usize),
    #[error("the SPIR-V module is cut short")]
    Truncated,
    #[error("the SPIR-V instruction at byte {0} has no length")]
    EmptyInstruction(usize),
    #[error("the module is SPIR-V {0}, and devices take 1.0 to 1.4")]
    Version(Version),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Spirv,
    Bitcode,
}

impl Format {
    /// The format that a file's first bytes announce.
    pub fn of(bytes: &[u8]) -> Option<Format> {
        match bytes.first_chunk()? {
            [0x03, 0x02, 0x23, 0x07] | [0x07, 0x23, 0x02, 0x03] => Some(Format::Spirv),
            [b'B', b'C', 0xc0, 0xde] | [0xde, 0xc0, 0x17, 0x0b] => Some(Format::Bitcode),
            _ => None,
        }
    }
}

/// A module, with the values that the application gave to its specialisation constants.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Il {
    #[serde(with = "serde_bytes")]
    pub module: Vec<u8>,
    /// The bits of each value, by its `SpecId`.
    pub constants: BTreeMap<u32, u64>,
}

impl Il {
    /// Checks what can be checked without reading operands.
    pub fn new(module: Vec<u8>) -> Result<Il, IlError> {
        let format = Format::of(&module).ok_or(IlError::UnknownFormat)?;
        if module.len() > MAX_BYTES {
            return Err(IlError::TooLarge(module.len()));
        }
        if format == Format::Spirv {
            Words::new(&module)?;
        }
        let constants = BTreeMap::new();
        Ok(Il { module, constants })
    }

    /// The type of each specialisation constant, by its `SpecId`.
    pub fn constant_types(&self) -> BTreeMap<u32, ConstantType> {
        Words::new(&self.module).map_or_else(|_| BTreeMap::new(), |words| words.constant_types())
    }
}
