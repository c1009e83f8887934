//! Translates SPIR-V to the LLVM IR that Clang writes for OpenCL C on the `spir` targets.
//!
//! Whatever OpenCL C does with a builtin function becomes a call of that function, under its mangled
//! name, so the rest of the compiler cannot tell the two languages apart.
//!
//! The result is text, and this crate does not link LLVM. LLVM's builders trust their operands, while
//! its parser and verifier refuse wrong types and broken control flow with a message. So the caller
//! must run both, and the translator checks only what they cannot see.

#![forbid(unsafe_code)]

/// Returns an [`Error`] with this message.
macro_rules! refuse {
    ($($message:tt)+) => { return Err($crate::Error(format!($($message)+))) };
}

macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            refuse!($($message)+);
        }
    };
}

mod arithmetic;
mod builtins;
mod composite;
mod constants;
mod control;
mod fold;
mod function;
mod globals;
mod instruction;
mod kernel;
mod memory;
mod module;
mod translator;
mod types;
mod value;

use std::collections::BTreeMap;

use crosscl_abi::il::Environment;
use crosscl_abi::options::Flags;

/// How deeply types may nest, and constants. It is the specification's limit for structs.
const MAX_NESTING: u32 = 255;
/// The size of the largest type.
const MAX_TYPE_BYTES: u64 = u32::MAX as u64;
/// The size of the largest value that an instruction in a function may give.
const MAX_VALUE_BYTES: u64 = 1 << 20;
/// The size of the translation, which nested constants could make exponential.
const MAX_TEXT_BYTES: usize = 256 << 20;

/// What is wrong with a module.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

type Result<T> = std::result::Result<T, Error>;

pub struct Options<'a> {
    pub environment: &'a Environment,
    /// The bits of specialisation constants, by `SpecId`. The others keep their defaults.
    pub constants: &'a BTreeMap<u32, u64>,
    pub flags: Flags,
}

/// The data layout of the `spir` or `spir64` target.
pub fn data_layout(pointer_bits: u32) -> String {
    let pointers = if pointer_bits == 32 { "p:32:32-" } else { "" };
    format!(
        "e-{pointers}i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
    )
}

/// Gives LLVM assembly, which has yet to be verified.
pub fn translate(bytes: &[u8], options: &Options) -> Result<String> {
    let module = module::Module::parse(bytes)?;
    module.check_requirements(options.environment)?;
    translator::Translator::new(&module, options).run()
}
