//! Finds the kernels that can reach memory by other ways than their arguments.
//!
//! A variant's facts about buffers are checked on the arguments only. A pointer that the kernel loads,
//! or makes from an integer, may point into one of those buffers, or into a larger one.

use crosscl_abi::specialisation::Specialisation;
use inkwell::values::FunctionValue;
use llvm_sys::LLVMOpcode::*;

use super::aliasing::underlying_object;
use crate::llvm::{self, Node, NodeType, Shape};

/// Drops what cannot be assumed of an inlined kernel.
pub fn restrict_assumptions(kernel: FunctionValue, assumes: &mut Specialisation) {
    if (assumes.small || assumes.disjoint_buffers) && has_foreign_pointers(kernel) {
        (assumes.small, assumes.disjoint_buffers) = (false, false);
    }
}

fn has_foreign_pointers(kernel: FunctionValue) -> bool {
    let instructions = llvm::instructions(kernel);
    let is_copy = |call: &&Node| {
        let name = call.callee().map(llvm::name).unwrap_or_default();
        name.starts_with("llvm.memcpy") || name.starts_with("llvm.memmove")
    };
    let copies = instructions.iter().filter(is_copy);
    let copied_to: Vec<_> = (copies.map(|call| underlying_object(call.operands()[0]))).collect();
    // A private array of pointers holds only what the kernel has put there.
    let is_own_table = |object: Node| {
        object.operation() == Some(LLVMAlloca)
            && is_all_pointers(object.allocated_type())
            && !copied_to.contains(&Some(object))
            && !copied_to.contains(&None)
    };
    let is_foreign = |instruction: &Node| match instruction.opcode() {
        LLVMIntToPtr => true,
        LLVMLoad => !underlying_object(instruction.operands()[0]).is_some_and(is_own_table),
        _ => false,
    };
    (instructions.iter()).any(|it| may_point_to_buffer(it.ty()) && is_foreign(it))
}

pub fn may_point_to_buffer(ty: NodeType) -> bool {
    match ty.shape() {
        Shape::Pointer(space) => ![llvm::PRIVATE, llvm::LOCAL].contains(&space),
        Shape::Array(element, _) | Shape::Vector(element, _) => may_point_to_buffer(element),
        Shape::Struct(fields) => fields.into_iter().any(may_point_to_buffer),
        _ => false,
    }
}

fn is_all_pointers(ty: NodeType) -> bool {
    match ty.shape() {
        Shape::Array(element, _) => is_all_pointers(element),
        shape => matches!(shape, Shape::Pointer(_)),
    }
}
