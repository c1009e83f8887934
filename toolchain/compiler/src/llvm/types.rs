//! An LLVM type of any kind.

use std::marker::PhantomData;

use inkwell::module::Module;
use inkwell::types::AsTypeRef;
use llvm_sys::LLVMTypeKind as Kind;
use llvm_sys::core::*;
use llvm_sys::prelude::LLVMTypeRef;
use llvm_sys::target::{LLVMABIAlignmentOfType, LLVMABISizeOfType, LLVMGetModuleDataLayout};

use super::Value;

/// SPIR's address spaces.
pub const PRIVATE: u32 = 0;
pub const GLOBAL: u32 = 1;
pub const CONSTANT: u32 = 2;
pub const LOCAL: u32 = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Type<'c>(pub(super) LLVMTypeRef, PhantomData<&'c ()>);

impl<'c> Type<'c> {
    pub fn of(handle: impl AsTypeRef + 'c) -> Type<'c> {
        Type::new(handle.as_type_ref())
    }

    pub(super) fn new(raw: LLVMTypeRef) -> Type<'c> {
        assert!(!raw.is_null());
        Type(raw, PhantomData)
    }

    /// The type that an attribute such as `byval` carries.
    pub fn in_attribute(attribute: inkwell::attributes::Attribute) -> Type<'c> {
        assert!(attribute.is_type());
        // SAFETY: It is a type attribute.
        Type::new(unsafe { LLVMGetTypeAttributeValue(attribute.as_mut_ptr()) })
    }

    fn kind(self) -> Kind {
        // SAFETY: Types live as long as their context.
        unsafe { LLVMGetTypeKind(self.0) }
    }

    pub fn is_vector(self) -> bool {
        self.kind() == Kind::LLVMVectorTypeKind
    }

    /// 1 for a scalar.
    pub fn lanes(self) -> u32 {
        if !self.is_vector() {
            return 1;
        }
        // SAFETY: It is a vector.
        unsafe { LLVMGetVectorSize(self.0) }
    }

    /// The type of a vector's elements, or else this type.
    pub fn scalar(self) -> Type<'c> {
        if !self.is_vector() {
            return self;
        }
        // SAFETY: It is a vector.
        Type::new(unsafe { LLVMGetElementType(self.0) })
    }

    pub fn is_int(self) -> bool {
        self.kind() == Kind::LLVMIntegerTypeKind
    }

    pub fn is_float(self) -> bool {
        !self.is_int() && self.bits() > 0
    }

    /// The width of an integer or floating-point scalar, or else 0.
    pub fn bits(self) -> u32 {
        match self.kind() {
            // SAFETY: It is an integer.
            Kind::LLVMIntegerTypeKind => unsafe { LLVMGetIntTypeWidth(self.0) },
            Kind::LLVMHalfTypeKind => 16,
            Kind::LLVMFloatTypeKind => 32,
            Kind::LLVMDoubleTypeKind => 64,
            _ => 0,
        }
    }

    /// `None` unless this is a pointer.
    pub fn address_space(self) -> Option<u32> {
        // SAFETY: It is a pointer.
        (self.kind() == Kind::LLVMPointerTypeKind)
            .then(|| unsafe { LLVMGetPointerAddressSpace(self.0) })
    }

    /// What a function type returns.
    pub fn result(self) -> Type<'c> {
        assert_eq!(self.kind(), Kind::LLVMFunctionTypeKind);
        // SAFETY: It is a function type.
        Type::new(unsafe { LLVMGetReturnType(self.0) })
    }

    /// The size and alignment in memory, by the module's data layout.
    pub fn layout(self, module: &Module<'c>) -> (u64, u32) {
        // SAFETY: The module owns its data layout, and only sized types are measured.
        unsafe {
            assert!(LLVMTypeIsSized(self.0) != 0);
            let layout = LLVMGetModuleDataLayout(module.as_mut_ptr());
            (
                LLVMABISizeOfType(layout, self.0),
                LLVMABIAlignmentOfType(layout, self.0),
            )
        }
    }

    /// The integer type of this context that has `bits`.
    pub fn int(self, bits: u32) -> Type<'c> {
        assert!(bits > 0);
        // SAFETY: The context is live, and the width is valid.
        Type::new(unsafe { LLVMIntTypeInContext(LLVMGetTypeContext(self.0), bits) })
    }

    /// A number with the low bits of `bits`, in every lane.
    pub fn constant(self, bits: u64) -> Value<'c> {
        let scalar = self.scalar();
        let low_bits = bits & u64::MAX >> (64 - scalar.bits().min(64));
        let integer = self.int(scalar.bits());
        // SAFETY: The cast is between scalars of one width, and the lanes all have one type.
        Value::new(unsafe {
            let lane = LLVMConstBitCast(LLVMConstInt(integer.0, low_bits, 0), scalar.0);
            if self.is_vector() {
                LLVMConstVector(vec![lane; self.lanes() as usize].as_mut_ptr(), self.lanes())
            } else {
                lane
            }
        })
    }

    pub fn poison(self) -> Value<'c> {
        // SAFETY: Every type has a poison value.
        Value::new(unsafe { LLVMGetPoison(self.0) })
    }
}
