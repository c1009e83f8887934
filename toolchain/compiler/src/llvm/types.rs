//! LLVM's types, and their layout in memory.

use std::marker::PhantomData;

use inkwell::module::Module;
use inkwell::types::AsTypeRef;
use llvm_sys::LLVMTypeKind;
use llvm_sys::core::*;
use llvm_sys::prelude::LLVMTypeRef;
use llvm_sys::target::{
    LLVMABIAlignmentOfType, LLVMABISizeOfType, LLVMGetModuleDataLayout, LLVMOffsetOfElement,
    LLVMTargetDataRef,
};

use super::Node;

/// SPIR's address spaces.
pub const PRIVATE: u32 = 0;
pub const GLOBAL: u32 = 1;
pub const CONSTANT: u32 = 2;
pub const LOCAL: u32 = 3;
pub const GENERIC: u32 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NodeType<'m>(pub(super) LLVMTypeRef, PhantomData<&'m ()>);

/// The SPIR data layout.
#[derive(Clone, Copy)]
pub struct Layout<'m>(LLVMTargetDataRef, PhantomData<&'m ()>);

pub enum Shape<'m> {
    Void,
    Int(u32),
    Float(u16),
    Pointer(u32),
    Vector(NodeType<'m>, u32),
    Array(NodeType<'m>, u64),
    Struct(Vec<NodeType<'m>>),
    /// A handle, such as `event_t`, which is as wide as a pointer.
    Handle,
    Other,
}

impl<'m> NodeType<'m> {
    pub fn of(handle: impl AsTypeRef + 'm) -> NodeType<'m> {
        NodeType::new(handle.as_type_ref())
    }

    pub(super) fn new(raw: LLVMTypeRef) -> NodeType<'m> {
        assert!(!raw.is_null());
        NodeType(raw, PhantomData)
    }

    /// The type that an attribute such as `byval` carries.
    pub fn in_attribute(attribute: inkwell::attributes::Attribute) -> NodeType<'m> {
        assert!(attribute.is_type());
        // SAFETY: It is a type attribute.
        NodeType::new(unsafe { LLVMGetTypeAttributeValue(attribute.as_mut_ptr()) })
    }

    pub fn is_vector(self) -> bool {
        matches!(self.shape(), Shape::Vector(..))
    }

    /// 1 for a scalar.
    pub fn lanes(self) -> u32 {
        match self.shape() {
            Shape::Vector(_, lanes) => lanes,
            _ => 1,
        }
    }

    /// The type of a vector's elements, or else this type.
    pub fn scalar(self) -> NodeType<'m> {
        match self.shape() {
            Shape::Vector(element, _) => element,
            _ => self,
        }
    }

    pub fn is_int(self) -> bool {
        matches!(self.shape(), Shape::Int(_))
    }

    /// The width of an integer or floating-point scalar, or else 0.
    pub fn bits(self) -> u32 {
        match self.shape() {
            Shape::Int(bits) => bits,
            Shape::Float(bits) => bits.into(),
            _ => 0,
        }
    }

    /// `None` unless this is a pointer.
    pub fn address_space(self) -> Option<u32> {
        match self.shape() {
            Shape::Pointer(space) => Some(space),
            _ => None,
        }
    }

    /// The integer type of this context that has `bits`.
    pub fn int(self, bits: u32) -> NodeType<'m> {
        assert!(bits > 0);
        // SAFETY: The context is live, and the width is valid.
        NodeType::new(unsafe { LLVMIntTypeInContext(LLVMGetTypeContext(self.0), bits) })
    }

    /// A number with the low bits of `bits`, in every lane.
    pub fn constant(self, bits: u64) -> Node<'m> {
        let scalar = self.scalar();
        let low_bits = bits & u64::MAX >> (64 - scalar.bits().min(64));
        let integer = self.int(scalar.bits());
        // SAFETY: The cast is between scalars of one width, and the lanes all have one type.
        Node::present(unsafe {
            let lane = LLVMConstBitCast(LLVMConstInt(integer.0, low_bits, 0), scalar.0);
            if self.is_vector() {
                LLVMConstVector(vec![lane; self.lanes() as usize].as_mut_ptr(), self.lanes())
            } else {
                lane
            }
        })
    }

    pub fn poison(self) -> Node<'m> {
        // SAFETY: Every type has a poison value.
        Node::present(unsafe { LLVMGetPoison(self.0) })
    }

    pub fn shape(self) -> Shape<'m> {
        use LLVMTypeKind::*;
        let (raw, wrap) = (self.0, |raw| NodeType(raw, PhantomData));
        // SAFETY: the type is alive, and each accessor is used for the kind that it is meant for.
        unsafe {
            match LLVMGetTypeKind(raw) {
                LLVMVoidTypeKind => Shape::Void,
                LLVMIntegerTypeKind => Shape::Int(LLVMGetIntTypeWidth(raw)),
                LLVMHalfTypeKind => Shape::Float(16),
                LLVMFloatTypeKind => Shape::Float(32),
                LLVMDoubleTypeKind => Shape::Float(64),
                LLVMPointerTypeKind => Shape::Pointer(LLVMGetPointerAddressSpace(raw)),
                LLVMVectorTypeKind => {
                    Shape::Vector(wrap(LLVMGetElementType(raw)), LLVMGetVectorSize(raw))
                }
                LLVMArrayTypeKind => {
                    Shape::Array(wrap(LLVMGetElementType(raw)), LLVMGetArrayLength2(raw))
                }
                LLVMStructTypeKind if LLVMIsOpaqueStruct(raw) == 0 => {
                    let fields = 0..LLVMCountStructElementTypes(raw);
                    let field = |index| wrap(LLVMStructGetTypeAtIndex(raw, index));
                    Shape::Struct(fields.map(field).collect())
                }
                LLVMTargetExtTypeKind => Shape::Handle,
                _ => Shape::Other,
            }
        }
    }
}

impl<'m> Layout<'m> {
    pub fn of(module: &'m Module) -> Layout<'m> {
        // SAFETY: the module is alive, and owns the layout.
        let raw = unsafe { LLVMGetModuleDataLayout(module.as_mut_ptr()) };
        Layout(raw, PhantomData)
    }

    /// The distance between the elements of an array of `ty`.
    pub fn size(self, ty: NodeType) -> u64 {
        // SAFETY: both are alive, and the assertion checks that the type has a size.
        unsafe {
            assert!(LLVMTypeIsSized(ty.0) != 0, "a type has no size");
            LLVMABISizeOfType(self.0, ty.0)
        }
    }

    pub fn alignment(self, ty: NodeType) -> u32 {
        // SAFETY: both are alive, and the assertion checks that the type has a size.
        unsafe {
            assert!(LLVMTypeIsSized(ty.0) != 0, "a type has no alignment");
            LLVMABIAlignmentOfType(self.0, ty.0)
        }
    }

    /// The members of a struct or array, each with its offset.
    pub fn members(self, ty: NodeType<'m>) -> Option<Vec<(u64, NodeType<'m>)>> {
        match ty.shape() {
            Shape::Array(element, count) => {
                let size = self.size(element);
                Some((0..count).map(|index| (index * size, element)).collect())
            }
            Shape::Struct(fields) => {
                // SAFETY: the type is a struct, and has a field for each index.
                let offset = |index| unsafe { LLVMOffsetOfElement(self.0, ty.0, index) };
                let placed = |(field, index)| (offset(index), field);
                Some(fields.into_iter().zip(0..).map(placed).collect())
            }
            _ => None,
        }
    }
}
