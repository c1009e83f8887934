//! The types of generated kernels, and their layout.
//!
//! A value of any type is a list of *leaves*: its scalars in order, each as zero-extended bits.

use std::rc::Rc;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Scalar {
    Char,
    Uchar,
    Short,
    Ushort,
    Int,
    Uint,
    Long,
    Ulong,
    /// `size_t` on a 32-bit device.
    Size32,
    /// `size_t` on a 64-bit device.
    Size64,
    Float,
    Double,
}

impl Scalar {
    pub fn name(self) -> &'static str {
        match self {
            Self::Char => "char",
            Self::Uchar => "uchar",
            Self::Short => "short",
            Self::Ushort => "ushort",
            Self::Int => "int",
            Self::Uint => "uint",
            Self::Long => "long",
            Self::Ulong => "ulong",
            Self::Size32 | Self::Size64 => "size_t",
            Self::Float => "float",
            Self::Double => "double",
        }
    }

    pub fn bits(self) -> u32 {
        match self {
            Self::Char | Self::Uchar => 8,
            Self::Short | Self::Ushort => 16,
            Self::Int | Self::Uint | Self::Size32 | Self::Float => 32,
            Self::Long | Self::Ulong | Self::Size64 | Self::Double => 64,
        }
    }

    pub fn bytes(self) -> usize {
        self.bits() as usize / 8
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::Float | Self::Double)
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Self::Char | Self::Short | Self::Int | Self::Long)
    }

    pub fn is_size(self) -> bool {
        matches!(self, Self::Size32 | Self::Size64)
    }

    /// The signed integer of the same width.
    pub fn signed(self) -> Self {
        match self.bits() {
            8 => Self::Char,
            16 => Self::Short,
            32 => Self::Int,
            _ => Self::Long,
        }
    }

    /// The unsigned integer of the same width.
    pub fn unsigned(self) -> Self {
        match self.bits() {
            8 => Self::Uchar,
            16 => Self::Ushort,
            32 => Self::Uint,
            _ => Self::Ulong,
        }
    }

    /// The least and the greatest value of an integer type.
    pub fn limits(self) -> (i128, i128) {
        let count = 1 << self.bits();
        if self.is_signed() {
            (-count / 2, count / 2 - 1)
        } else {
            (0, count - 1)
        }
    }

    pub fn to_integer(self, leaf: u64) -> i128 {
        let unused = 64 - self.bits();
        if self.is_signed() {
            i128::from((leaf << unused).cast_signed() >> unused)
        } else {
            i128::from(leaf)
        }
    }

    pub fn to_float(self, leaf: u64) -> f64 {
        match self {
            Self::Float => f64::from(f32::from_bits(leaf as u32)),
            _ => f64::from_bits(leaf),
        }
    }

    /// The leaf for `value`, which wraps in an integer type and rounds in a floating-point one.
    pub fn integer_leaf(self, value: i128) -> u64 {
        match self {
            Self::Float => u64::from((value as f32).to_bits()),
            Self::Double => (value as f64).to_bits(),
            _ => value as u64 & (u64::MAX >> (64 - self.bits())),
        }
    }

    pub fn float_leaf(self, value: f64) -> u64 {
        match self {
            Self::Float => u64::from((value as f32).to_bits()),
            _ => value.to_bits(),
        }
    }

    pub fn is_nan(self, leaf: u64) -> bool {
        self.is_float() && self.to_float(leaf).is_nan()
    }

    /// The value as a person would write it.
    pub fn show(self, leaf: u64) -> String {
        match self {
            Self::Float => format!("{:?}", f32::from_bits(leaf as u32)),
            Self::Double => format!("{:?}", f64::from_bits(leaf)),
            _ => self.to_integer(leaf).to_string(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Private,
    Local,
    Global,
    /// `global const`.
    ReadOnly,
    Constant,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Type {
    /// A scalar, or a vector of this many lanes.
    Number(Scalar, usize),
    Array(Rc<Type>, usize),
    /// A struct's index in its case, and its fields.
    Struct(usize, Rc<[Type]>),
    /// It has two leaves: a variable, and a leaf's position in the memory which that names.
    Pointer(Space, Rc<Type>),
}

impl From<Scalar> for Type {
    fn from(scalar: Scalar) -> Self {
        Self::Number(scalar, 1)
    }
}

impl Type {
    pub fn array(self, length: usize) -> Self {
        Self::Array(Rc::new(self), length)
    }

    pub fn pointer(self, space: Space) -> Self {
        Self::Pointer(space, Rc::new(self))
    }

    pub fn is_number(&self) -> bool {
        matches!(self, Self::Number(..))
    }

    /// The scalar of a number, and its lanes.
    pub fn number(&self) -> (Scalar, usize) {
        match *self {
            Self::Number(scalar, lanes) => (scalar, lanes),
            _ => panic!("{self:?} is not a number"),
        }
    }

    pub fn scalar(&self) -> Scalar {
        self.number().0
    }

    /// What an array holds or a pointer points to.
    pub fn element(&self) -> &Self {
        match self {
            Self::Array(element, _) | Self::Pointer(_, element) => element,
            _ => panic!("{self:?} has no elements"),
        }
    }

    pub fn leaves(&self) -> usize {
        match self {
            Self::Number(_, lanes) => *lanes,
            Self::Array(element, length) => element.leaves() * length,
            Self::Struct(_, fields) => fields.iter().map(Self::leaves).sum(),
            Self::Pointer(..) => 2,
        }
    }

    pub fn bytes(&self) -> usize {
        self.lay_out(0, &mut Vec::new())
    }

    /// The byte offset and the type of each leaf.
    pub fn layout(&self) -> Vec<(usize, Scalar)> {
        let mut leaves = Vec::new();
        self.lay_out(0, &mut leaves);
        leaves
    }

    fn alignment(&self) -> usize {
        match self {
            Self::Number(scalar, lanes) => scalar.bytes() * lanes.next_power_of_two(),
            Self::Array(element, _) => element.alignment(),
            Self::Struct(_, fields) => fields.iter().map(Self::alignment).fold(1, usize::max),
            Self::Pointer(..) => panic!("pointers are never stored in memory"),
        }
    }

    /// Places a value at or after the offset `free`, and returns the offset after it.
    fn lay_out(&self, free: usize, leaves: &mut Vec<(usize, Scalar)>) -> usize {
        let start = free.next_multiple_of(self.alignment());
        let end = match self {
            Self::Number(scalar, lanes) => {
                leaves.extend((0..*lanes).map(|lane| (start + lane * scalar.bytes(), *scalar)));
                start + lanes * scalar.bytes()
            }
            Self::Array(element, length) => {
                (0..*length).fold(start, |free, _| element.lay_out(free, leaves))
            }
            Self::Struct(_, fields) => {
                (fields.iter()).fold(start, |free, field| field.lay_out(free, leaves))
            }
            Self::Pointer(..) => panic!("pointers are never stored in memory"),
        };
        end.next_multiple_of(self.alignment())
    }
}
