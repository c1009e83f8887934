//! Makes instructions from untyped values.
//!
//! LLVM checks no types here. The verifier does, after each stage of a debug build.

use std::ffi::c_char;

use inkwell::context::ContextRef;
use inkwell::values::{AsValueRef, FunctionValue};
use llvm_sys::core::*;
use llvm_sys::prelude::{LLVMBuilderRef, LLVMValueRef};
use llvm_sys::{LLVMIntPredicate, LLVMOpcode};

use super::{Node, NodeType};

pub(super) const UNNAMED: *const c_char = c"".as_ptr();

pub struct Builder<'c> {
    inner: inkwell::builder::Builder<'c>,
    context: ContextRef<'c>,
}

impl<'c> Builder<'c> {
    /// Inserts before `instruction`, with its debug location.
    pub fn before(instruction: Node<'c>) -> Builder<'c> {
        let context = instruction.holder().get_type().get_context();
        let inner = context.create_builder();
        // SAFETY: It is an instruction in a function.
        unsafe { LLVMPositionBuilderBefore(inner.as_mut_ptr(), instruction.0) };
        Builder { inner, context }
    }

    /// Inserts at the start of a function that has a body.
    pub fn at_entry(function: FunctionValue<'c>) -> Builder<'c> {
        let first = function
            .get_first_basic_block()
            .and_then(|block| block.get_first_instruction());
        Builder::before(Node::of(first.expect("the function has a body")))
    }

    pub(super) fn raw(&self) -> LLVMBuilderRef {
        self.inner.as_mut_ptr()
    }

    pub fn int(&self, bits: u32) -> NodeType<'c> {
        NodeType::of(self.context.i8_type()).int(bits)
    }

    pub fn binary(&self, opcode: LLVMOpcode, left: Node<'c>, right: Node<'c>) -> Node<'c> {
        // SAFETY: The builder is positioned and the values are live.
        Node::present(unsafe { LLVMBuildBinOp(self.raw(), opcode, left.0, right.0, UNNAMED) })
    }

    pub fn compare(
        &self,
        predicate: LLVMIntPredicate,
        left: Node<'c>,
        right: Node<'c>,
    ) -> Node<'c> {
        // SAFETY: The builder is positioned and the values are live.
        Node::present(unsafe { LLVMBuildICmp(self.raw(), predicate, left.0, right.0, UNNAMED) })
    }

    pub fn select(&self, condition: Node<'c>, if_true: Node<'c>, if_false: Node<'c>) -> Node<'c> {
        // SAFETY: The builder is positioned and the values are live.
        Node::present(unsafe {
            LLVMBuildSelect(self.raw(), condition.0, if_true.0, if_false.0, UNNAMED)
        })
    }

    pub fn cast(&self, opcode: LLVMOpcode, value: Node<'c>, to: NodeType<'c>) -> Node<'c> {
        // SAFETY: The builder is positioned and the value is live.
        Node::present(unsafe { LLVMBuildCast(self.raw(), opcode, value.0, to.0, UNNAMED) })
    }

    pub fn extract(&self, vector: Node<'c>, lane: u32) -> Node<'c> {
        let lane = self.int(32).constant(lane.into());
        // SAFETY: The builder is positioned and the values are live.
        Node::present(unsafe { LLVMBuildExtractElement(self.raw(), vector.0, lane.0, UNNAMED) })
    }

    pub fn insert(&self, vector: Node<'c>, scalar: Node<'c>, lane: u32) -> Node<'c> {
        let lane = self.int(32).constant(lane.into());
        // SAFETY: The builder is positioned and the values are live.
        Node::present(unsafe {
            LLVMBuildInsertElement(self.raw(), vector.0, scalar.0, lane.0, UNNAMED)
        })
    }

    /// The address `bytes` further into the same object.
    pub fn offset(&self, pointer: Node<'c>, bytes: u64) -> Node<'c> {
        let (byte, mut index) = (self.int(8), self.int(32).constant(bytes));
        // SAFETY: The builder is positioned, the values are live, and there is one index.
        Node::present(unsafe {
            LLVMBuildInBoundsGEP2(self.raw(), byte.0, pointer.0, &mut index.0, 1, UNNAMED)
        })
    }

    pub fn variable(&self, ty: NodeType<'c>, alignment: u32) -> Node<'c> {
        // SAFETY: The builder is positioned, and an alloca has an alignment.
        unsafe {
            let variable = LLVMBuildAlloca(self.raw(), ty.0, UNNAMED);
            LLVMSetAlignment(variable, alignment);
            Node::present(variable)
        }
    }

    pub fn store(&self, pointer: Node<'c>, value: Node<'c>, alignment: u32) {
        // SAFETY: The builder is positioned, the values are live, and a store has an alignment.
        unsafe { LLVMSetAlignment(LLVMBuildStore(self.raw(), value.0, pointer.0), alignment) }
    }

    pub fn copy(&self, to: Node<'c>, from: Node<'c>, bytes: u64, alignment: u32) {
        let bytes = self.int(32).constant(bytes);
        // SAFETY: The builder is positioned and the values are live.
        unsafe { LLVMBuildMemCpy(self.raw(), to.0, alignment, from.0, alignment, bytes.0) };
    }

    pub fn call(&self, function: FunctionValue<'c>, arguments: &[Node<'c>]) -> Node<'c> {
        let mut arguments: Vec<LLVMValueRef> =
            arguments.iter().map(|argument| argument.0).collect();
        let count = function.count_params();
        assert_eq!(arguments.len(), count as usize);
        // SAFETY: The builder is positioned, the values are live, and their number is right.
        unsafe {
            let callee = function.as_value_ref();
            let call = LLVMBuildCall2(
                self.raw(),
                LLVMGlobalGetValueType(callee),
                callee,
                arguments.as_mut_ptr(),
                count,
                UNNAMED,
            );
            LLVMSetInstructionCallConv(call, function.get_call_conventions());
            Node::present(call)
        }
    }
}
