//! What passes need to move pointers to another address space, and variables to another place.

use inkwell::module::Module;
use llvm_sys::core::*;
use llvm_sys::prelude::LLVMValueRef;
use llvm_sys::{LLVMOpcode, LLVMUnnamedAddr};

use super::builder::UNNAMED;
use super::{Builder, Node, NodeType};

impl<'c> NodeType<'c> {
    /// The pointer type of this context for an address space.
    pub fn pointer(self, space: u32) -> NodeType<'c> {
        // SAFETY: The context is live.
        NodeType::new(unsafe { LLVMPointerTypeInContext(LLVMGetTypeContext(self.0), space) })
    }

    /// The value whose bits are all 0.
    pub fn zero(self) -> Node<'c> {
        // SAFETY: Every type that a value can have has one.
        Node::present(unsafe { LLVMConstNull(self.0) })
    }

    /// A packed struct of constants.
    pub fn packed(self, fields: &[Node<'c>]) -> Node<'c> {
        assert!(fields.iter().all(|field| field.is_constant()));
        let mut fields: Vec<LLVMValueRef> = fields.iter().map(|field| field.0).collect();
        // SAFETY: The fields are constants of this context, and as many as is stated.
        Node::present(unsafe {
            let context = LLVMGetTypeContext(self.0);
            LLVMConstStructInContext(context, fields.as_mut_ptr(), fields.len() as u32, 1)
        })
    }

    /// An array of `count` of this type.
    pub fn array(self, count: u64) -> NodeType<'c> {
        // SAFETY: The type is live.
        NodeType::new(unsafe { LLVMArrayType2(self.0, count) })
    }
}

impl<'c> Node<'c> {
    pub fn is_constant(self) -> bool {
        // SAFETY: Every live value can be asked.
        unsafe { LLVMIsConstant(self.0) != 0 }
    }

    /// A constant pointer, `bytes` further into its object and as a pointer to `space`.
    pub fn constant_address(self, bytes: u64, space: u32) -> Node<'c> {
        assert!(self.is_constant() && self.ty().address_space().is_some());
        let (byte, mut index) = (self.ty().int(8), self.ty().int(64).constant(bytes));
        // SAFETY: It is a constant pointer, and there is one index.
        Node::present(unsafe {
            let moved = LLVMConstInBoundsGEP2(byte.0, self.0, &mut index.0, 1);
            LLVMConstPointerCast(moved, self.ty().pointer(space).0)
        })
    }

    pub fn set_operand(self, index: usize, operand: Node<'c>) {
        assert!(self.is_instruction() && index < self.operands().len());
        // SAFETY: It is an instruction with such an operand.
        unsafe { LLVMSetOperand(self.0, index as u32, operand.0) }
    }

    pub fn add_incoming(self, mut block: Node<'c>, mut value: Node<'c>) {
        assert!(self.operation() == Some(LLVMOpcode::LLVMPHI) && value.ty() == self.ty());
        // SAFETY: It is a phi node, and LLVM checks that the other is a block before it is cast.
        unsafe {
            block = Node::present(LLVMIsABasicBlock(block.0));
            LLVMAddIncoming(self.0, &mut value.0, &mut LLVMValueAsBasicBlock(block.0), 1);
        }
    }

    /// Adds a variable that other modules could see, so that no pass takes its value for fixed.
    pub fn new_variable(module: &Module<'c>, name: &str, value: Node<'c>, space: u32) -> Node<'c> {
        assert!(value.is_constant());
        let name = super::c_string(name);
        // SAFETY: The module is live, and the value is a constant of the variable's type.
        Node::present(unsafe {
            let module = module.as_mut_ptr();
            let variable = LLVMAddGlobalInAddressSpace(module, value.ty().0, name.as_ptr(), space);
            LLVMSetInitializer(variable, value.0);
            variable
        })
    }

    pub fn set_variable_alignment(self, alignment: u32) {
        assert!(self.is_variable() && alignment.is_power_of_two());
        // SAFETY: It is a global variable.
        unsafe { LLVMSetAlignment(self.0, alignment) }
    }

    /// Drops a variable's initial value, and with it the uses that this makes of others.
    pub fn clear_variable(self) {
        let zero = self.variable_type().zero();
        // SAFETY: It has a variable's type, so it is one.
        unsafe { LLVMSetInitializer(self.0, zero.0) }
    }

    /// Whether a variable may have copies, as a string literal may.
    pub fn has_no_identity(self) -> bool {
        assert!(self.is_variable());
        // SAFETY: It is a global variable.
        unsafe { LLVMGetUnnamedAddress(self.0) == LLVMUnnamedAddr::LLVMGlobalUnnamedAddr }
    }
}

impl<'c> Builder<'c> {
    /// A phi node with no edges yet.
    pub fn phi(&self, ty: NodeType<'c>) -> Node<'c> {
        // SAFETY: The builder is positioned.
        Node::present(unsafe { LLVMBuildPhi(self.raw(), ty.0, UNNAMED) })
    }

    /// The `getelementptr` that `model` is, from another pointer.
    pub fn same_element(&self, model: Node<'c>, pointer: Node<'c>) -> Node<'c> {
        let (ty, _) = model.indexing();
        let mut indices: Vec<_> = model.operands()[1..].iter().map(|index| index.0).collect();
        // SAFETY: The model is a `getelementptr`, whose indices fit its type.
        Node::present(unsafe {
            LLVMBuildGEPWithNoWrapFlags(
                self.raw(),
                ty.0,
                pointer.0,
                indices.as_mut_ptr(),
                indices.len() as u32,
                UNNAMED,
                LLVMGEPGetNoWrapFlags(model.0),
            )
        })
    }
}

impl<'c> Node<'c> {
    /// Gives a call of `llvm.memcpy`, `llvm.memmove` or `llvm.memset` the overload for the types that
    /// its operands have now.
    pub fn choose_block_overload(self) {
        let (callee, arguments) = (self.callee(), self.arguments());
        let callee = Node::of(callee.expect("it calls an intrinsic"));
        // The overloads differ in their pointers and in the length.
        let is_overloaded = |&(index, ty): &(usize, NodeType)| index == 2 || !ty.is_int();
        let types = arguments.iter().map(|argument| argument.ty()).enumerate();
        let mut types: Vec<_> = types.filter(is_overloaded).map(|(_, ty)| ty.0).collect();
        // SAFETY: The callee is one of those intrinsics, and the new one takes the call's operands.
        unsafe {
            let (module, id) = (LLVMGetGlobalParent(callee.0), LLVMGetIntrinsicID(callee.0));
            assert!(id != 0);
            let chosen = LLVMGetIntrinsicDeclaration(module, id, types.as_mut_ptr(), types.len());
            let builder = Builder::before(self);
            let function = Node::present(chosen).as_function().expect("a function");
            let call = builder.call(function, &arguments);
            for index in 1..=arguments.len() as u32 {
                let count = LLVMGetCallSiteAttributeCount(self.0, index) as usize;
                let mut attributes = vec![std::ptr::null_mut(); count];
                LLVMGetCallSiteAttributes(self.0, index, attributes.as_mut_ptr());
                for attribute in attributes {
                    LLVMAddCallSiteAttribute(call.0, index, attribute);
                }
            }
            self.replace(call);
        }
    }
}
