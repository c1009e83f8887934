//! Value types.

/// An OpenCL address space.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    Private,
    Global,
    Constant,
    Local,
    Generic,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    /// The type of an instruction that gives no value.
    Void,
    Int(u16),
    /// 16, 32 or 64 bits.
    Float(u16),
    Pointer(Space),
}

/// A scalar, or a vector of two or more.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type {
    pub scalar: Scalar,
    pub lanes: u16,
}

impl Type {
    pub const VOID: Type = Type::of(Scalar::Void);
    pub const BOOL: Type = Type::int(1);
    pub const I8: Type = Type::int(8);
    pub const I32: Type = Type::int(32);
    pub const I64: Type = Type::int(64);

    pub const fn of(scalar: Scalar) -> Type {
        Type { scalar, lanes: 1 }
    }

    pub const fn int(bits: u16) -> Type {
        Type::of(Scalar::Int(bits))
    }

    pub const fn float(bits: u16) -> Type {
        Type::of(Scalar::Float(bits))
    }

    pub const fn pointer(space: Space) -> Type {
        Type::of(Scalar::Pointer(space))
    }

    pub const fn with_lanes(self, lanes: u16) -> Type {
        Type { lanes, ..self }
    }

    pub const fn element(self) -> Type {
        self.with_lanes(1)
    }

    pub const fn is_vector(self) -> bool {
        self.lanes > 1
    }

    pub const fn is_int(self) -> bool {
        matches!(self.scalar, Scalar::Int(_))
    }

    pub const fn is_float(self) -> bool {
        matches!(self.scalar, Scalar::Float(_))
    }

    pub const fn is_pointer(self) -> bool {
        matches!(self.scalar, Scalar::Pointer(_))
    }

    pub const fn space(self) -> Option<Space> {
        match self.scalar {
            Scalar::Pointer(space) => Some(space),
            _ => None,
        }
    }

    /// The width of one element, where pointers have `pointer_bits`.
    pub const fn element_bits(self, pointer_bits: u16) -> u16 {
        match self.scalar {
            Scalar::Void => 0,
            Scalar::Int(bits) | Scalar::Float(bits) => bits,
            Scalar::Pointer(_) => pointer_bits,
        }
    }

    /// The bytes that a load or store of this type touches.
    pub const fn bytes(self, pointer_bits: u16) -> u64 {
        (self.element_bits(pointer_bits) as u64 * self.lanes as u64).div_ceil(8)
    }
}
