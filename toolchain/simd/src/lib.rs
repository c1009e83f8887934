//! Turns a function that runs one work-item into one that runs work-groups, with work-items in SIMD
//! lanes. This crate knows nothing of LLVM: the compiler reads functions into [`ir`] and writes them
//! out again.

#![forbid(unsafe_code)]

mod analysis;
mod cleanup;
mod contiguity;
mod group;
pub mod ir;
mod options;
mod plan;
mod prepare;
mod report;
mod tile;
mod widen;

pub use contiguity::contiguous_dimension;
pub use options::{Effort, Machine, Options};
pub use prepare::{converged_instructions, uses_sub_groups};

use crosscl_abi::kernel::{Schedule, Signature};

/// Offsets into a block of private memory are computed in 32 bits.
const MOST_PRIVATE_BYTES: u64 = 1 << 30;

/// A kernel's CPU entry point.
pub struct WorkGroup {
    /// It has the parameters of [`crosscl_abi::entry::Entry`]. No [`ir::Op::Query`],
    /// [`ir::Op::Barrier`] or `__local` variable is left in it.
    pub function: ir::Function,
    pub local_bytes: u64,
    pub schedule: Schedule,
    /// The forms and tiles that were tried, with their estimated times.
    pub trials: String,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("internal error after the {pass} pass: {problem}")]
    Broken { pass: &'static str, problem: String },
    #[error("a work-item needs {0} bytes of private memory, and the limit is {MOST_PRIVATE_BYTES}")]
    PrivateMemory(u64),
    #[error("the kernel cannot keep its sub-group size, because {0}")]
    SubGroupSize(&'static str),
}

/// Builds the entry point of `kernel`, whose parameters are those of `signature`, and the rivals to it
/// that `options` ask for.
///
/// A struct argument is a pointer to its bytes in the argument block, and is never written through.
/// The functions that `kernel` still calls use no queries, barriers or `__local` variables.
pub fn build_work_groups(
    mut kernel: ir::Function,
    signature: &Signature,
    symbols: &ir::Symbols,
    options: &Options,
) -> Result<Vec<WorkGroup>, Error> {
    kernel.word = ir::Type::int(options.machine.pointer_bits);
    check("reading", &kernel)?;
    let mut local_bytes = prepare::place_local_variables(&mut kernel, symbols);
    prepare::canonicalise(&mut kernel, symbols);
    cleanup::simplify(&mut kernel);
    prepare::replace_atomic_loops(&mut kernel);
    let mut options = options.clone();
    if prepare::uses_sub_groups(&kernel) {
        let flag = local_bytes.next_multiple_of(prepare::FLAG_BYTES.into());
        if prepare::give_way_while_polling(&mut kernel, flag) {
            local_bytes = flag + u64::from(prepare::FLAG_BYTES);
            if options.assumes.sub_group_size.replace(1) > Some(1) {
                return Err(Error::SubGroupSize("a loop may wait for another sub-group"));
            }
        }
    }
    prepare::relax_local_accesses(&mut kernel);
    prepare::find_global_ids(&mut kernel, &options.assumes);
    cleanup::simplify(&mut kernel);
    prepare::mark_streaming_stores(&mut kernel, &options);
    check("prepare", &kernel)?;
    let private_bytes = prepare::private_bytes(&kernel);
    if private_bytes > MOST_PRIVATE_BYTES {
        return Err(Error::PrivateMemory(private_bytes));
    }

    let groups = plan(&kernel, &options)?.into_iter().map(|plan| {
        Ok(WorkGroup {
            function: write_out(&plan, signature)?,
            local_bytes,
            schedule: report::describe(&kernel, signature, &plan),
            trials: plan.log,
        })
    });
    groups.collect()
}

/// A kernel's sub-groups are whole vectors if all of it can be vectorised, and single work-items if not.
fn plan(kernel: &ir::Function, options: &Options) -> Result<Vec<plan::Plan>, Error> {
    let with_sub_groups = |size: Option<u16>| {
        let (mut kernel, mut options) = (kernel.clone(), options.clone());
        options.assumes.sub_group_size = None;
        if let Some(size) = size {
            options = prepare::form_sub_groups(&mut kernel, size, &options);
        }
        prepare::narrow_ids(&mut kernel, &options.assumes);
        cleanup::simplify(&mut kernel);
        plan::choose(&kernel, &options)
    };
    let (lanes, stated) = (
        options.machine.vector_bits / 32,
        options.assumes.sub_group_size,
    );
    if !prepare::uses_sub_groups(kernel) {
        return with_sub_groups(None);
    }
    if lanes > 1 && stated != Some(1) {
        let plans = with_sub_groups(Some(lanes))?;
        match (plans.iter().find_map(|plan| plan.why_scalar), stated) {
            (None, _) => return Ok(plans),
            (Some(reason), Some(_)) => return Err(Error::SubGroupSize(reason)),
            (Some(_), None) => {}
        }
    }
    with_sub_groups(Some(1))
}

fn write_out(plan: &plan::Plan, signature: &Signature) -> Result<ir::Function, Error> {
    let mut function = group::assemble(plan, signature)?;
    check("widen", &function)?;
    cleanup::simplify(&mut function);
    cleanup::hoist_invariants(&mut function);
    cleanup::simplify(&mut function);
    // A miscompiled kernel is worse than a failed build, so the last check is always made.
    ir::verify(&function).map_err(|problem| Error::Broken {
        pass: "last",
        problem,
    })?;
    Ok(function)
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
