//! Compiles in what is known about a launch: a variant's assumptions, and the kernel's
//! `reqd_work_group_size`.

use crosscl_abi::kernel::{ArgumentKind, Signature};
use crosscl_abi::specialisation::{SMALL_LIMIT, Specialisation};
use inkwell::attributes::AttributeLoc::Function;
use inkwell::module::Module;
use inkwell::values::FunctionValue;

use crate::Error;
use crate::llvm::{self, Node};

/// No device allows a work-group of more work-items than this.
const GROUP_SIZE_LIMIT: u64 = 1 << 20;

/// Replaces the scalar arguments whose values are assumed.
pub fn arguments(
    kernel: FunctionValue,
    signature: &Signature,
    assumes: &Specialisation,
) -> Result<(), Error> {
    let parameters = Node::of(kernel).parameters();
    for &(index, bits) in &assumes.scalars {
        let parameter = (parameters
            .iter()
            .zip(&signature.arguments)
            .nth(index as usize))
        .filter(|(parameter, argument)| {
            matches!(argument.kind, ArgumentKind::Value | ArgumentKind::Sampler)
                && parameter.ty().bits() > 0
        });
        let Some((parameter, _)) = parameter else {
            let kernel = signature.name.clone();
            return Err(Error::NotScalar { kernel, index });
        };
        parameter.replace_uses(parameter.ty().constant(bits));
    }
    Ok(())
}

/// Replaces the work-item functions whose answers are known, in a kernel that has been inlined.
pub fn queries(kernel: FunctionValue, signature: &Signature, assumes: &Specialisation) {
    for call in llvm::instructions(kernel) {
        let name = call.callee().map(llvm::name).unwrap_or_default();
        let answer = match query(&name) {
            Some((query, dimension)) => known_answer(query, dimension, signature, assumes),
            None if name == "__crosscl_work_dim" => assumes.work_dim,
            None => None,
        };
        if let Some(answer) = answer {
            call.replace(call.ty().constant(answer.into()));
        }
    }
}

fn known_answer(
    query: &str,
    dimension: usize,
    signature: &Signature,
    assumes: &Specialisation,
) -> Option<u32> {
    let is_unused = assumes
        .work_dim
        .is_some_and(|used| dimension >= used as usize);
    let every_group = assumes.local_size.map(|sizes| sizes[dimension]);
    let enqueued = every_group.or(signature.required_group_size.map(|sizes| sizes[dimension]));
    match query {
        "global_id" | "local_id" | "group_id" | "global_offset" if is_unused => Some(0),
        _ if is_unused => Some(1),
        "global_offset" if assumes.zero_offset => Some(0),
        "local_id" if enqueued == Some(1) => Some(0),
        "global_size" => assumes.global_size[dimension],
        "num_groups" => Some(assumes.global_size[dimension]? / every_group?),
        "enqueued_local_size" => enqueued,
        "local_size" if signature.uniform_groups_only => enqueued,
        "local_size" => every_group,
        _ => None,
    }
}

/// Tells the optimiser the range of each work-item function, and that it may be called anywhere.
pub fn bound_queries(module: &Module, assumes: &Specialisation) {
    for function in module.get_functions() {
        let name = llvm::name(function);
        let Some((query, dimension)) = query(&name) else {
            continue;
        };
        llvm::add_attribute(function, Function, "speculatable", 0);
        let group_size = assumes
            .local_size
            .map(|sizes| sizes[dimension].max(1).into());
        let global_size = assumes.global_size[dimension].map_or(0, u64::from);
        let range = match query {
            "local_id" => 0..group_size.unwrap_or(GROUP_SIZE_LIMIT),
            "global_id" if assumes.zero_offset && global_size > 0 => 0..global_size,
            "local_size" | "enqueued_local_size" => 1..GROUP_SIZE_LIMIT + 1,
            // These end by wrapping round, and so say only that the value is not 0.
            #[expect(clippy::reversed_empty_ranges)]
            "global_size" | "num_groups" if !assumes.small => 1..0,
            "global_size" | "num_groups" => 1..SMALL_LIMIT,
            _ if assumes.small => 0..SMALL_LIMIT,
            _ => continue,
        };
        llvm::set_result_range(function, range);
    }
}

/// Splits a name such as `__crosscl_local_id_y` into `local_id` and 1.
fn query(name: &str) -> Option<(&str, usize)> {
    let (query, axis) = name.strip_prefix("__crosscl_")?.rsplit_once('_')?;
    Some((
        query,
        ["x", "y", "z"].iter().position(|&known| known == axis)?,
    ))
}
