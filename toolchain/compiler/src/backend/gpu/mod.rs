//! Makes a GPU's entry points, as [`crosscl_abi::gpu`] describes them.
//!
//! The kernel gets a [`prologue`] that converts its parameters and works out the answers to its
//! work-item queries. In a variant for large launches, a thread may run a [`bundle`] of work-items.
//! Failing that, a short kernel that cannot tell how work-items are grouped gets a loop over several
//! of them, since starting its blocks would otherwise take longer than running them.

mod bundle;
mod prologue;
mod sharing;
mod warps;

use crosscl_abi::gpu::WARP;
use crosscl_abi::kernel::{ArgumentKind, Schedule, Signature};
use crosscl_simd::Effort;
use crosscl_simd::ir::{self, BinaryOp, Function, Op, Query, Space, SymbolData, Value};

use self::bundle::Bundle;
use self::prologue::{Groups, Prologue};
use self::sharing::looping_blocks;
use super::program::{Export, Program};
use super::{Entry, Error, Job};

/// The most work-items that a thread should take, one after another.
const ITEMS_PER_THREAD: u32 = 8;

/// A kernel with more instructions than this runs long enough to hide the start of its block.
const SHORT_KERNEL: usize = 400;

/// `is_unaliased` says whether LLVM's `noalias` holds for the argument with an index.
pub fn entry(
    name: String,
    mut kernel: Function,
    signature: &Signature,
    is_unaliased: impl Fn(u32) -> bool,
    program: &mut Program,
    job: &Job,
) -> Result<Entry, Error> {
    let assumes = job.assumes;
    let local_bytes = local_variable_bytes(&kernel, program);
    let has_sub_groups = warps::lower(&mut kernel, program);
    let ignores_groups = job.effort != Effort::Scalar
        && !has_sub_groups
        && assumes.local_size.is_none()
        && local_bytes == 0
        && !sees_groups(&kernel, signature, program);
    let groups = match (assumes.local_size, signature.required_group_size) {
        _ if ignores_groups => Groups::Ignored,
        (Some(size), _) => Groups::Sized(size),
        _ if !signature.uniform_groups_only => Groups::Ragged,
        (None, Some(size)) => Groups::Sized(size),
        (None, None) => Groups::Uniform,
    };
    let may_bundle = ignores_groups || (assumes.local_size.is_some() && !has_sub_groups);
    let long_axis = match ignores_groups {
        true => crosscl_simd::contiguous_dimension(&kernel, &program.symbols),
        false => 0,
    };
    let axes = [long_axis, 1 - long_axis, 2].map(usize::from).into_iter();
    let axes = axes.filter(|&axis| may_bundle && assumes.plentiful[axis]);
    let bundle = Bundle::choose(&mut kernel, program, axes);
    let schedule = Schedule {
        long_axis,
        sub_group_size: has_sub_groups.then_some(WARP as u32),
        ..schedule(&kernel, ignores_groups, bundle.as_ref())
    };

    let mut prologue = Prologue::new(kernel, program, assumes, groups, bundle.as_ref());
    let parameter_attributes = prologue.take_arguments(signature, is_unaliased, local_bytes);
    let function = prologue.finish(&schedule);
    if bundle.is_some() {
        ir::verify(&function).map_err(Error::Internal)?;
    }

    let attributes = match groups {
        Groups::Sized([x, y, z]) => format!(r#""nvvm.reqntid"="{x},{y},{z}""#),
        Groups::Ignored | Groups::Uniform | Groups::Ragged => String::new(),
    };
    Ok(Entry {
        export: Export {
            name,
            function,
            results: Vec::new(),
            linkage: "ptx_kernel",
            parameter_attributes,
            attributes,
        },
        local_bytes,
        schedule,
    })
}

fn local_variable_bytes(kernel: &Function, program: &Program) -> u64 {
    let variables = kernel.values.values().filter_map(|value| match value.op {
        Op::Address(symbol) => Some(&program.symbols[symbol]),
        _ => None,
    });
    variables.fold(0, |used, variable| match *variable {
        SymbolData::Variable {
            space: Space::Local,
            size,
            align,
        } => used.next_multiple_of(align.into()) + size,
        _ => used,
    })
}

fn sees_groups(kernel: &Function, signature: &Signature, program: &Program) -> bool {
    use Query::*;
    let sees_group = |op: &Op| match *op {
        Op::Barrier => true,
        Op::Query(LocalId | GroupId | LocalSize | EnqueuedLocalSize | NumGroups, _) => true,
        Op::Assembly(assembly) => !program.assemblies[assembly].is_pure(),
        _ => false,
    };
    (signature.arguments.iter()).any(|it| it.kind == ArgumentKind::Local)
        || kernel.values.values().any(|it| sees_group(&it.op))
}

fn schedule(kernel: &Function, ignores_groups: bool, bundle: Option<&Bundle>) -> Schedule {
    let has_loop = !looping_blocks(kernel, &kernel.reverse_postorder()).is_empty();
    let (mut lanes, mut tile) = (1, [1; 3]);
    let mut work = "one work-item".to_owned();
    if let Some(Bundle { sharing, members }) = bundle {
        (lanes, tile[sharing.axis]) = (*members, *members);
        let axis = ['x', 'y', 'z'][sharing.axis];
        work = format!("{members} work-items along {axis} in step");
    } else if ignores_groups && !has_loop && kernel.values.len() <= SHORT_KERNEL {
        tile[0] = ITEMS_PER_THREAD;
        work = "several work-items in turn".into();
    }
    let blocks = match ignores_groups {
        true => "that the driver shapes",
        false => "shaped like the work-groups",
    };
    Schedule {
        lanes,
        tile,
        ignores_groups,
        reads_global_size: (kernel.values.values())
            .any(|it| matches!(it.op, Op::Query(Query::GlobalSize, _))),
        specialisable_arguments: specialisable_arguments(kernel, has_loop),
        summary: format!("a thread runs {work}, in blocks {blocks}"),
        ..Schedule::default()
    }
}

/// Constant bounds let LLVM unroll loops, and constant strides and divisors save instructions.
fn specialisable_arguments(kernel: &Function, has_loop: bool) -> Vec<u32> {
    use BinaryOp::*;
    let uncast = |&value: &Value| match kernel.op(value) {
        Op::Cast(_) => kernel.args(value)[0],
        _ => value,
    };
    let scaling = (kernel.values.values())
        .filter(|it| matches!(it.op, Op::Binary(Mul | UDiv | SDiv | URem | SRem, _)));
    let factors: Vec<Value> = scaling.flat_map(|it| it.args.iter().map(uncast)).collect();
    let is_worthwhile = |value: Value| {
        let ty = kernel.ty(value);
        ty.is_int() && !ty.is_vector() && (has_loop || factors.contains(&value))
    };
    let parameters = (0..).zip(&kernel.blocks[kernel.entry].parameters);
    (parameters.filter(|it| is_worthwhile(*it.1)).map(|it| it.0)).collect()
}
