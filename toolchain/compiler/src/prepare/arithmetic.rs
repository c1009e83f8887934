//! Gives arithmetic one meaning, whatever the optimiser later learns about its operands.

use crosscl_abi::target::{Architecture, Target};
use inkwell::intrinsics::Intrinsic;
use inkwell::module::Module;
use inkwell::types::BasicTypeEnum;
use inkwell::values::FunctionValue;
use llvm_sys::LLVMIntPredicate::{LLVMIntEQ, LLVMIntULT};
use llvm_sys::LLVMOpcode::{self, *};
use rustc_hash::FxHashSet;

use crate::llvm::{self, Builder, Node, NodeType};

/// Keeps integer division from trapping, as OpenCL C requires.
///
/// The new divisor depends on the old one alone, so a divisor that all work-items share stays shared.
pub fn guard_divisions(module: &Module) {
    for instruction in module.get_functions().flat_map(llvm::instructions) {
        if let Some(opcode @ (LLVMUDiv | LLVMURem | LLVMSDiv | LLVMSRem)) = instruction.operation()
        {
            guard_division(instruction, opcode);
        }
    }
}

fn guard_division(division: Node, opcode: LLVMOpcode) {
    let operands = division.operands();
    let (dividend, divisor) = (operands[0], operands[1]);
    if divisor.signed_constant().is_some_and(|divisor| divisor > 0) {
        return;
    }
    let builder = Builder::before(division);
    let [zero, one, two, minus_one] = [0, 1, 2, u64::MAX].map(|bits| divisor.ty().constant(bits));
    let would_trap = if matches!(opcode, LLVMUDiv | LLVMURem) {
        builder.compare(LLVMIntEQ, divisor, zero)
    } else {
        // -1 traps too, on the most negative dividend.
        builder.compare(LLVMIntULT, builder.binary(LLVMAdd, divisor, one), two)
    };
    let mut result = builder.binary(opcode, dividend, builder.select(would_trap, one, divisor));
    if opcode == LLVMSDiv {
        let is_minus_one = builder.compare(LLVMIntEQ, divisor, minus_one);
        result = builder.select(is_minus_one, builder.binary(LLVMSub, zero, result), result);
    }
    division.replace(result);
}

/// Removes every choice that LLVM has about rounding, so that all variants of a kernel give the same
/// bits: each `llvm.fmuladd` is fused or split, and fast-math flags are dropped.
pub fn fix_rounding(module: &Module<'_>, target: &Target) {
    let contractions: Vec<_> = (module.get_functions())
        .filter(|&function| llvm::name(function).starts_with("llvm.fmuladd."))
        .collect();
    for call in contractions.into_iter().flat_map(llvm::calls) {
        let (builder, mut arguments) = (Builder::before(call), call.arguments());
        let float = module.get_context().f32_type();
        let ty: Option<BasicTypeEnum> = match call.ty().lanes() {
            _ if call.ty().scalar().bits() > 16 || has_half_fma(target) => None,
            1 => Some(float.into()),
            lanes => Some(float.vec_type(lanes).into()),
        };
        // The product of two halves is exact as a float.
        for (argument, ty) in arguments.iter_mut().zip(ty.iter().cycle()) {
            *argument = builder.cast(LLVMFPExt, *argument, NodeType::of(*ty));
        }
        let fused = target.opencl.fma.then(|| {
            let ty = ty.or(call.callee()?.get_type().get_return_type())?;
            Intrinsic::find("llvm.fma")?.get_declaration(module, &[ty])
        });
        let sum = match fused.flatten() {
            Some(fma) => builder.call(fma, &arguments),
            None => {
                let product = builder.binary(LLVMFMul, arguments[0], arguments[1]);
                builder.binary(LLVMFAdd, product, arguments[2])
            }
        };
        call.replace(ty.map_or(sum, |_| builder.cast(LLVMFPTrunc, sum, call.ty())));
    }
    module
        .get_functions()
        .flat_map(llvm::instructions)
        .for_each(Node::make_exact);
}

/// Makes each division exact unless it divides by data from memory, or divides such data by a literal.
/// A GPU approximates those. Of any other a variant might know more, and would fold it exactly.
pub fn fix_approximations(kernel: FunctionValue) {
    let context = kernel.get_type().get_context();
    let exact = context.metadata_node(&[context.f32_type().const_float(0.5).into()]);
    let mut is_data = FxHashSet::default();
    // What a loop brings back has not been seen yet, and so does not count as data.
    for instruction in llvm::instructions(kernel) {
        let operands = instruction.operands();
        let from_data = |operand: &Node| is_data.contains(operand);
        let depends = match instruction.operation() {
            Some(LLVMLoad) => matches!(
                operands[0].ty().address_space(),
                Some(llvm::GLOBAL | llvm::LOCAL)
            ),
            Some(LLVMPHI) => operands.iter().all(from_data),
            Some(LLVMSelect) => operands[1..].iter().all(from_data),
            _ => operands.iter().any(from_data),
        };
        let is_literal = |node: &Node| !node.is_instruction() && !node.is_parameter();
        let stays_unknown = || from_data(&operands[1]) || (depends && is_literal(&operands[1]));
        if instruction.operation() == Some(LLVMFDiv)
            && !stays_unknown()
            && instruction.metadata("fpmath").is_some()
        {
            instruction.set_metadata(context.get_kind_id("fpmath"), exact);
        }
        is_data.extend(depends.then_some(instruction));
    }
}

/// NVIDIA's GPUs have it from `sm_53` on.
fn has_half_fma(target: &Target) -> bool {
    target.architecture == Architecture::Nvptx64 && !matches!(&*target.cpu, "sm_50" | "sm_52")
}
