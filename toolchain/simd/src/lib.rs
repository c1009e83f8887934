//! Turns a function that runs one work-item into one that runs work-groups, with work-items in SIMD
//! lanes. This crate knows nothing of LLVM: the compiler reads functions into [`ir`] and writes them
//! out again.

#![forbid(unsafe_code)]

pub mod ir;
mod options;

pub use options::{Effort, Machine, Options};

use crosscl_abi::kernel::{Schedule, Signature};

/// A kernel's CPU entry point.
pub struct WorkGroup {
    /// It has the parameters of [`crosscl_abi::entry::Entry`]. No [`ir::Op::Query`],
    /// [`ir::Op::Barrier`] or `__local` variable is left in it.
    pub function: ir::Function,
    pub local_bytes: u64,
    pub schedule: Schedule,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("internal error after the {pass} pass: {problem}")]
    Broken { pass: &'static str, problem: String },
}

/// Builds the entry point of `kernel`, whose parameters are those of `signature`.
///
/// A struct argument is a pointer to its bytes in the argument block, and is never written through.
/// The functions that `kernel` still calls use no queries, barriers or `__local` variables.
pub fn build_work_group(
    _kernel: ir::Function,
    _signature: &Signature,
    _symbols: &ir::Symbols,
    _options: &Options,
) -> Result<WorkGroup, Error> {
    Err(Error::Broken {
        pass: "first",
        problem: "the passes are not written yet".into(),
    })
}
