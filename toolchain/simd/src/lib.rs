//! Turns a function that runs one work-item into one that runs work-groups, with work-items in SIMD
//! lanes. This crate knows nothing of LLVM: the compiler reads functions into [`ir`] and writes them
//! out again.

#![forbid(unsafe_code)]

mod analysis;
mod cleanup;
mod group;
pub mod ir;
mod options;
mod prepare;
mod report;
mod tile;
mod widen;

pub use options::{Effort, Machine, Options};

use crosscl_abi::kernel::{Schedule, Signature};

use crate::group::Piece;
use crate::prepare::ItemMemory;

/// Offsets into a block of private memory are computed in 32 bits.
const MOST_PRIVATE_BYTES: u64 = 1 << 30;

/// A work-item with more private memory than this shares no block with others.
const MOST_SHARED_PRIVATE_BYTES: u64 = 1 << 20;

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
    #[error("a work-item needs {0} bytes of private memory, and the limit is {MOST_PRIVATE_BYTES}")]
    PrivateMemory(u64),
}

/// Builds the entry point of `kernel`, whose parameters are those of `signature`.
///
/// A struct argument is a pointer to its bytes in the argument block, and is never written through.
/// The functions that `kernel` still calls use no queries, barriers or `__local` variables.
pub fn build_work_group(
    mut kernel: ir::Function,
    signature: &Signature,
    symbols: &ir::Symbols,
    options: &Options,
) -> Result<WorkGroup, Error> {
    kernel.word = ir::Type::int(options.machine.pointer_bits);
    check("reading", &kernel)?;
    let local_bytes = prepare::place_local_variables(&mut kernel, symbols);
    prepare::canonicalise(&mut kernel, symbols);
    cleanup::simplify(&mut kernel);
    check("canonicalise", &kernel)?;
    let mut schedule = report::describe_source(&kernel, signature);

    let private_bytes = prepare::private_bytes(&kernel);
    if private_bytes > MOST_PRIVATE_BYTES {
        return Err(Error::PrivateMemory(private_bytes));
    }
    let layout = tile::choose_layout(&kernel, options);
    let mut lanes = tile::lanes(layout, options);
    let mut reason = None;
    if private_bytes > MOST_SHARED_PRIVATE_BYTES {
        (lanes, reason) = (1, Some("its private arrays are very large"));
    } else if lanes > 1 && !prepare::scalarise(&mut kernel) {
        (lanes, reason) = (1, Some("it passes vectors to a call or to assembly"));
    }
    cleanup::simplify(&mut kernel);
    check("scalarise", &kernel)?;

    // Private memory is laid out before any tile is chosen, and no tile is wider than its blocks.
    let mut memory = ItemMemory::new(tile::items_per_block(lanes, layout, options));
    prepare::place_private_variables(&mut kernel, &mut memory);
    let (regions, state_bytes) = group::split_at_barriers(kernel, &mut memory);
    let setting = tile::Setting {
        options,
        layout,
        lanes,
        widest: memory.items,
        has_barriers: regions.len() > 1,
    };
    let mut pieces = Vec::new();
    for region in regions {
        check("regions", &region.function)?;
        let (bodies, why_scalar) = setting.bodies(&region.function)?;
        reason = reason.or(why_scalar);
        pieces.push(Piece { region, bodies });
    }

    let mut function = group::assemble(&pieces, state_bytes, memory, layout, signature, options)
        .map_err(|problem| Error::Broken {
            pass: "widen",
            problem,
        })?;
    check("widen", &function)?;
    cleanup::simplify(&mut function);
    cleanup::hoist_invariants(&mut function);
    cleanup::simplify(&mut function);
    // A miscompiled kernel is worse than a failed build, so the last check is always made.
    ir::verify(&function).map_err(|problem| Error::Broken {
        pass: "last",
        problem,
    })?;

    report::describe_tiles(&mut schedule, &pieces, memory, &setting, reason);
    Ok(WorkGroup {
        function,
        local_bytes,
        schedule,
    })
}

/// Verifies `function` in builds with debug assertions.
fn check(pass: &'static str, function: &ir::Function) -> Result<(), Error> {
    if !cfg!(debug_assertions) {
        return Ok(());
    }
    ir::verify(function).map_err(|problem| Error::Broken {
        pass,
        problem: format!("{problem}\n{function}"),
    })
}
