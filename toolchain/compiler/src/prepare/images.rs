//! Replaces images and samplers by the plain arguments that [`crosscl_abi::image`] describes.
//!
//! The library asks primitives for the parts of an image or a sampler. OpenCL C has no way to choose
//! either at run time, so once everything is inlined each such call names a parameter of the kernel or
//! a constant. Only then are the library's large access functions inlined, which leaves out what their
//! constant arguments rule out.

use crosscl_abi::image::Field;
use crosscl_abi::kernel::{Argument, ArgumentKind, Signature};
use crosscl_simd::Effort;
use inkwell::AddressSpace;
use inkwell::attributes::AttributeLoc::Param;
use inkwell::module::Module;
use inkwell::types::BasicMetadataTypeEnum;
use inkwell::values::FunctionValue;
use llvm_sys::LLVMOpcode::LLVMZExt;

use super::struct_arguments::move_body;
use super::{Plan, kernel, pipeline};
use crate::Error;
use crate::llvm::{self, Builder, Node};

/// Clang makes a constant sampler by calling this with its bits.
pub const MAKE_SAMPLER: &str = "__translate_sampler_initializer";

const IMAGE_PART: &str = "__crosscl_image_";
const SAMPLER_BITS: &str = "__crosscl_sampler_bits";
const ACCESS_FUNCTIONS: [&str; 3] = ["__image_fetch", "__image_sample", "__image_write"];

/// Code for any format is long. A kernel with more reads and writes than this calls it for each
/// work-item instead, so that it builds quickly, and is fast only in its variants.
fn most_general_accesses(effort: Effort) -> usize {
    match effort {
        Effort::Scalar | Effort::Quick => 12,
        Effort::Thorough => 64,
    }
}

/// Leaves the calls of the access functions marked for the next round of inlining.
pub fn lower(module: &Module, plan: &Plan) -> Result<(), Error> {
    let has_handles = |signature: &Signature| signature.arguments.iter().any(is_handle);
    if !plan.signatures.iter().any(has_handles) && module.get_function(MAKE_SAMPLER).is_none() {
        return Ok(());
    }
    pipeline::inline(module, plan.effort)?;
    for signature in plan.signatures {
        let declared = kernel(module, signature)?;
        let lowered = with_plain_parameters(module, declared, signature);
        replace_handles(declared, lowered, signature)?;
        let accesses = llvm::instructions(lowered).into_iter();
        let accesses = Vec::from_iter(accesses.filter(|&call| is_access(call)));
        let is_assumed = |index| plan.assumes.scalars.iter().any(|known| known.0 == index);
        if accesses.len() <= most_general_accesses(plan.effort)
            || signature.image_modes().all(is_assumed)
        {
            (accesses.iter()).for_each(|call| call.add_call_attribute("alwaysinline"));
        }
    }
    Ok(())
}

fn is_access(call: Node) -> bool {
    ACCESS_FUNCTIONS.contains(&callee_name(call).as_str())
}

fn is_handle(argument: &Argument) -> bool {
    argument.is_image() || argument.kind == ArgumentKind::Sampler
}

/// Moves a kernel's body to a function of the same name that has a parameter for every argument.
fn with_plain_parameters<'c>(
    module: &Module<'c>,
    kernel: FunctionValue<'c>,
    signature: &Signature,
) -> FunctionValue<'c> {
    let context = module.get_context();
    let plain_type = |(index, argument): (u32, &Argument)| -> BasicMetadataTypeEnum {
        if argument.is_image() {
            return (context.ptr_type(AddressSpace::from(llvm::GLOBAL as u16))).into();
        }
        // inkwell panics on the type of a handle.
        let declared = (!is_handle(argument)).then(|| kernel.get_nth_param(index));
        match declared.flatten() {
            Some(parameter) => parameter.get_type().into(),
            None if argument.size == 2 => context.i16_type().into(),
            None => context.i32_type().into(),
        }
    };
    let types = Vec::from_iter((0..).zip(&signature.arguments).map(plain_type));
    kernel.as_global_value().set_name("");
    let ty = context.void_type().fn_type(&types, false);
    let lowered = module.add_function(&signature.name, ty, None);
    move_body(kernel, lowered);
    for (index, _) in (0..)
        .zip(signature.declared())
        .filter(|it| !is_handle(it.1))
    {
        for attribute in kernel.attributes(Param(index)) {
            lowered.add_attribute(Param(index), attribute);
        }
    }
    lowered
}

/// Rids the body, which is now in `lowered`, of the parameters of `declared` and of constant samplers.
fn replace_handles<'c>(
    declared: FunctionValue<'c>,
    lowered: FunctionValue<'c>,
    signature: &Signature,
) -> Result<(), Error> {
    let [old, new] = [declared, lowered].map(|function| Node::of(function).parameters());
    let descriptor = |index: usize| {
        let earlier = signature.arguments[..index].iter();
        &new[old.len() + earlier.filter(|it| it.is_image()).count() * Field::ALL.len()..]
    };
    let mut constant_samplers = Vec::new();
    for call in llvm::instructions(lowered) {
        let name = callee_name(call);
        constant_samplers.extend((name == MAKE_SAMPLER).then_some(call));
        let part = name.strip_prefix(IMAGE_PART);
        if part.is_none() && name != SAMPLER_BITS {
            continue;
        }
        let handle = call.arguments()[0];
        let is_asked_for = |field: &Field| part.is_some_and(|part| part.starts_with(field.name()));
        let index = old.iter().position(|&parameter| parameter == handle);
        let value = match (index, Field::ALL.iter().position(is_asked_for)) {
            (Some(index), Some(field)) => descriptor(index)[field],
            (Some(index), None) => new[index],
            _ if callee_name(handle) == MAKE_SAMPLER => handle.arguments()[0],
            _ => return Err(Error::ImageChoice(signature.name.clone())),
        };
        call.replace(match value.ty() == call.ty() {
            true => value,
            false => Builder::before(call).cast(LLVMZExt, value, call.ty()),
        });
    }
    for call in constant_samplers {
        call.replace(call.ty().poison());
    }
    for ((old, new), argument) in old.into_iter().zip(new).zip(&signature.arguments) {
        old.replace_uses(match is_handle(argument) {
            true => old.ty().poison(),
            false => new,
        });
    }
    Ok(())
}

fn callee_name(node: Node) -> String {
    node.callee().map(llvm::name).unwrap_or_default()
}
