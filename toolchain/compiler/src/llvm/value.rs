//! An LLVM value of any kind.

use std::marker::PhantomData;
use std::slice;

use inkwell::attributes::Attribute;
use inkwell::values::{AsValueRef, FunctionValue, MetadataValue};
use llvm_sys::core::*;
use llvm_sys::prelude::LLVMValueRef;
use llvm_sys::{LLVMOpcode, LLVMValueKind as Kind};

use super::Type;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value<'c>(pub(super) LLVMValueRef, PhantomData<&'c ()>);

impl<'c> Value<'c> {
    pub fn of(handle: impl AsValueRef + 'c) -> Value<'c> {
        Value::new(handle.as_value_ref())
    }

    pub(super) fn new(raw: LLVMValueRef) -> Value<'c> {
        assert!(!raw.is_null());
        Value(raw, PhantomData)
    }

    pub fn parameters(function: FunctionValue<'c>) -> Vec<Value<'c>> {
        // SAFETY: The index is below the number of parameters.
        let parameter = |index| Value::new(unsafe { LLVMGetParam(function.as_value_ref(), index) });
        (0..function.count_params()).map(parameter).collect()
    }

    fn kind(self) -> Kind {
        // SAFETY: The value is live.
        unsafe { LLVMGetValueKind(self.0) }
    }

    pub fn ty(self) -> Type<'c> {
        // SAFETY: The value is live.
        Type::new(unsafe { LLVMTypeOf(self.0) })
    }

    pub fn is_parameter(self) -> bool {
        self.kind() == Kind::LLVMArgumentValueKind
    }

    pub fn is_variable(self) -> bool {
        self.kind() == Kind::LLVMGlobalVariableValueKind
    }

    pub(super) fn is_instruction(self) -> bool {
        self.kind() == Kind::LLVMInstructionValueKind
    }

    pub fn as_function(self) -> Option<FunctionValue<'c>> {
        // SAFETY: It is a function.
        (self.kind() == Kind::LLVMFunctionValueKind)
            .then(|| unsafe { FunctionValue::new(self.0) })?
    }

    /// The type of a function, or of what a global variable holds.
    pub fn value_type(self) -> Type<'c> {
        assert!(self.is_variable() || self.as_function().is_some());
        // SAFETY: It is a global value.
        Type::new(unsafe { LLVMGlobalGetValueType(self.0) })
    }

    /// The operation of an instruction or of a constant expression.
    pub fn opcode(self) -> Option<LLVMOpcode> {
        match self.kind() {
            // SAFETY: It is an instruction.
            Kind::LLVMInstructionValueKind => Some(unsafe { LLVMGetInstructionOpcode(self.0) }),
            // SAFETY: It is a constant expression.
            Kind::LLVMConstantExprValueKind => Some(unsafe { LLVMGetConstOpcode(self.0) }),
            _ => None,
        }
    }

    /// The operands of an instruction, a constant expression or a metadata node.
    pub fn operands(self) -> Vec<Value<'c>> {
        assert!(self.opcode().is_some() || self.kind() == Kind::LLVMMetadataAsValueValueKind);
        // SAFETY: The value has operands, and each index is below their number.
        unsafe {
            let count = LLVMGetNumOperands(self.0) as u32;
            (0..count)
                .map(|index| Value::new(LLVMGetOperand(self.0, index)))
                .collect()
        }
    }

    /// Each user, once for each of its uses.
    pub fn users(self) -> Vec<Value<'c>> {
        let mut users = Vec::new();
        // SAFETY: The list of uses is not changed while it is walked.
        unsafe {
            let mut next = LLVMGetFirstUse(self.0);
            while !next.is_null() {
                users.push(Value::new(LLVMGetUser(next)));
                next = LLVMGetNextUse(next);
            }
        }
        users
    }

    /// The function that this instruction calls, if it is a direct call.
    pub fn callee(self) -> Option<FunctionValue<'c>> {
        if self.opcode()? != LLVMOpcode::LLVMCall {
            return None;
        }
        // SAFETY: It is a call.
        Value::new(unsafe { LLVMGetCalledValue(self.0) }).as_function()
    }

    /// A call's arguments.
    pub fn arguments(self) -> Vec<Value<'c>> {
        let mut operands = self.operands();
        operands.pop();
        operands
    }

    /// The function that holds this instruction.
    pub fn function(self) -> FunctionValue<'c> {
        assert!(self.is_instruction());
        // SAFETY: It is an instruction, and passes keep each in a block of a function.
        let function = unsafe { LLVMGetBasicBlockParent(LLVMGetInstructionParent(self.0)) };
        Value::new(function)
            .as_function()
            .expect("blocks belong to functions")
    }

    /// Whether this is a volatile or atomic access, or a fence.
    pub fn is_ordered(self) -> bool {
        use LLVMOpcode::*;
        match self.opcode() {
            // SAFETY: It is a load or a store.
            Some(LLVMLoad | LLVMStore) => unsafe {
                LLVMGetVolatile(self.0) != 0 || LLVMIsAtomic(self.0) != 0
            },
            opcode => matches!(opcode, Some(LLVMFence | LLVMAtomicRMW | LLVMAtomicCmpXchg)),
        }
    }

    /// The value of an integer constant, sign-extended.
    pub fn as_int(self) -> Option<i64> {
        let fits = self.kind() == Kind::LLVMConstantIntValueKind && self.ty().bits() <= 64;
        // SAFETY: It is an integer constant of at most 64 bits.
        fits.then(|| unsafe { LLVMConstIntGetSExtValue(self.0) })
    }

    /// The contents of a global variable that is an array of bytes.
    pub fn as_bytes(self) -> Option<Vec<u8>> {
        if !self.is_variable() {
            return None;
        }
        // SAFETY: It is a global variable, and each kind of initialiser is checked before it is read.
        unsafe {
            let initialiser = LLVMGetInitializer(self.0);
            if !LLVMIsAConstantAggregateZero(initialiser).is_null() {
                return Some(Vec::new());
            }
            if LLVMIsAConstantDataArray(initialiser).is_null()
                || LLVMIsConstantString(initialiser) == 0
            {
                return None;
            }
            let mut length = 0;
            let bytes = LLVMGetAsString(initialiser, &mut length);
            Some(slice::from_raw_parts(bytes.cast(), length).to_vec())
        }
    }

    /// The text of a metadata string, or else nothing.
    pub fn as_text(self) -> String {
        let mut length = 0;
        // SAFETY: LLVM gives null, or `length` bytes that the context owns.
        unsafe {
            let text = LLVMGetMDString(self.0, &mut length);
            if text.is_null() {
                return String::new();
            }
            String::from_utf8_lossy(slice::from_raw_parts(text.cast(), length as usize))
                .into_owned()
        }
    }

    /// The operands of the metadata of one kind that a function carries.
    pub fn function_metadata(function: FunctionValue<'c>, kind: &str) -> Vec<Value<'c>> {
        let context = function.get_type().get_context();
        let kind = context.get_kind_id(kind);
        let mut count = 0;
        // SAFETY: The indices are below the count, and the entries are freed after their last use.
        let node = unsafe {
            let entries = LLVMGlobalCopyAllMetadata(function.as_value_ref(), &mut count);
            let index = (0..count as u32)
                .find(|&index| LLVMValueMetadataEntriesGetKind(entries, index) == kind);
            let node = index.map(|index| LLVMValueMetadataEntriesGetMetadata(entries, index));
            LLVMDisposeValueMetadataEntries(entries);
            node.map(|node| Value::new(LLVMMetadataAsValue(context.raw(), node)))
        };
        node.map(Value::operands).unwrap_or_default()
    }

    pub fn set_metadata(self, kind: u32, node: MetadataValue<'c>) {
        assert!(self.is_instruction() && node.is_node());
        // SAFETY: It is an instruction, and the metadata is a node.
        unsafe { LLVMSetMetadata(self.0, kind, node.as_value_ref()) }
    }

    /// Removes an attribute from a call and from each of its arguments.
    pub fn remove_call_attribute(self, name: &str) {
        assert_eq!(self.opcode(), Some(LLVMOpcode::LLVMCall));
        let kind = Attribute::get_named_enum_kind_id(name);
        // SAFETY: It is a call, and each index names the call or one of its arguments.
        unsafe {
            for index in
                (1..=LLVMGetNumArgOperands(self.0)).chain([llvm_sys::LLVMAttributeFunctionIndex])
            {
                LLVMRemoveCallSiteEnumAttribute(self.0, index, kind);
            }
        }
    }

    /// Removes an instruction's fast-math flags, if it has any.
    pub fn make_exact(self) {
        assert!(self.is_instruction());
        // SAFETY: Flags are set only on instructions that can have them.
        unsafe {
            if LLVMCanValueUseFastMathFlags(self.0) != 0 {
                LLVMSetFastMathFlags(self.0, llvm_sys::LLVMFastMathNone);
            }
        }
    }

    pub fn replace_uses(self, replacement: Value<'c>) {
        assert_eq!(self.ty(), replacement.ty());
        // SAFETY: The types are equal.
        unsafe { LLVMReplaceAllUsesWith(self.0, replacement.0) }
    }

    /// Replaces an instruction's uses, and erases it.
    pub fn replace(self, replacement: Value<'c>) {
        assert!(self.is_instruction());
        self.replace_uses(replacement);
        // SAFETY: It is an instruction with no uses left.
        unsafe { LLVMInstructionEraseFromParent(self.0) }
    }
}
