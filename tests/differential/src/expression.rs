//! Expressions. None has a side effect, and all have the same shape, so that the reducer can edit
//! them without knowing what they mean.

use std::ops;

use crate::types::{Scalar, Space, Type};

/// An index into [`Case::variables`](crate::case::Case::variables).
pub type VariableId = usize;

#[derive(Clone, Debug, PartialEq)]
pub struct Expression {
    pub ty: Type,
    pub operation: Operation,
    pub operands: Vec<Expression>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Operation {
    Constant(Vec<u64>),
    Variable(VariableId),
    /// A work-item function, and its dimension.
    Query(Query, usize),
    /// An element of an array, or of what a pointer points to.
    Index,
    /// `vloadN` or `vstoreN`, of a pointer and an offset.
    VectorAt,
    Field(usize),
    Swizzle(Vec<usize>),
    AddressOf,
    /// A vector made of the operands' lanes, or of one scalar repeated.
    Compose,
    Convert,
    Saturate,
    Reinterpret,
    Operator(Operator),
    /// A signed operator, computed in the unsigned type so that it cannot overflow.
    Wrapping(Operator),
    Compare(Comparison),
    Builtin(Builtin),
    And,
    Or,
    Not,
    /// The conditional operator, with a scalar condition.
    Choose,
    Any,
    All,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Query {
    GlobalId,
    GlobalSize,
    GlobalOffset,
    LocalId,
    LocalSize,
    EnqueuedLocalSize,
    GroupId,
    NumGroups,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    BitAnd,
    BitOr,
    BitXor,
    ShiftLeft,
    ShiftRight,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

/// Element-wise functions whose results the specification fixes to the bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Builtin {
    Abs,
    AbsDiff,
    AddSat,
    Bitselect,
    Ceil,
    Clamp,
    Clz,
    Copysign,
    Fabs,
    Floor,
    Fma,
    Fmax,
    Fmin,
    Hadd,
    Mad24,
    Max,
    Min,
    MulHi,
    Popcount,
    Rhadd,
    Rint,
    Rotate,
    /// Of vectors only.
    Select,
    /// Of doubles only.
    Sqrt,
    SubSat,
    Trunc,
}

impl Builtin {
    pub fn arity(self) -> usize {
        match self {
            Self::Abs | Self::Clz | Self::Popcount => 1,
            Self::Ceil | Self::Fabs | Self::Floor | Self::Rint | Self::Sqrt | Self::Trunc => 1,
            Self::Bitselect | Self::Clamp | Self::Fma | Self::Mad24 | Self::Select => 3,
            _ => 2,
        }
    }
}

impl Expression {
    pub fn new(ty: impl Into<Type>, operation: Operation, operands: impl Into<Vec<Self>>) -> Self {
        Self {
            ty: ty.into(),
            operation,
            operands: operands.into(),
        }
    }

    /// A number with `value` in every lane.
    pub fn literal(ty: impl Into<Type>, value: i128) -> Self {
        let ty = ty.into();
        let (scalar, lanes) = ty.number();
        let leaves = vec![scalar.integer_leaf(value); lanes];
        Self::new(ty, Operation::Constant(leaves), [])
    }

    /// A literal of this expression's type.
    pub fn like(&self, value: i128) -> Self {
        Self::literal(self.ty.clone(), value)
    }

    pub fn index(self, index: Self) -> Self {
        Self::new(self.ty.element().clone(), Operation::Index, [self, index])
    }

    pub fn address(self, space: Space) -> Self {
        Self::new(self.ty.clone().pointer(space), Operation::AddressOf, [self])
    }

    /// This pointer, moved by a number of elements.
    pub fn advance(self, elements: Self) -> Self {
        Self::new(
            self.ty.clone(),
            Operation::AddressOf,
            [self.index(elements)],
        )
    }

    pub fn swizzle(self, lanes: Vec<usize>) -> Self {
        let ty = Type::Number(self.ty.scalar(), lanes.len());
        Self::new(ty, Operation::Swizzle(lanes), [self])
    }

    /// This number with each lane converted to `scalar`.
    pub fn convert(self, scalar: Scalar) -> Self {
        let (from, lanes) = self.ty.number();
        if from == scalar {
            return self;
        }
        Self::new(Type::Number(scalar, lanes), Operation::Convert, [self])
    }

    /// Applies an operator, after converting `right` to this expression's scalar.
    pub fn operator(self, operator: Operator, right: Self) -> Self {
        let right = right.convert(self.ty.scalar());
        Self::new(
            self.ty.clone(),
            Operation::Operator(operator),
            [self, right],
        )
    }

    /// Compares, after converting a number on the right to this expression's scalar.
    pub fn compare(self, comparison: Comparison, right: Self) -> Self {
        let (ty, right) = match self.ty {
            Type::Number(scalar, 1) => (Scalar::Int.into(), right.convert(scalar)),
            Type::Number(scalar, lanes) => (Type::Number(scalar.signed(), lanes), right),
            _ => (Scalar::Int.into(), right),
        };
        Self::new(ty, Operation::Compare(comparison), [self, right])
    }

    pub fn less(self, right: Self) -> Self {
        self.compare(Comparison::Less, right)
    }

    pub fn and(self, right: Self) -> Self {
        Self::new(Scalar::Int, Operation::And, [self, right])
    }

    pub fn or(self, right: Self) -> Self {
        Self::new(Scalar::Int, Operation::Or, [self, right])
    }

    pub fn choose(self, yes: Self, no: Self) -> Self {
        Self::new(yes.ty.clone(), Operation::Choose, [self, yes, no])
    }

    /// Calls a function whose result has the type of its first operand.
    pub fn builtin(builtin: Builtin, operands: impl Into<Vec<Self>>) -> Self {
        let operands = operands.into();
        Self::new(
            operands[0].ty.clone(),
            Operation::Builtin(builtin),
            operands,
        )
    }

    /// Calls `visit` on this expression and then on those inside it, until it returns true.
    pub fn find(&mut self, visit: &mut impl FnMut(&mut Self) -> bool) -> bool {
        visit(self) || self.operands.iter_mut().any(|operand| operand.find(visit))
    }
}

impl ops::Not for Expression {
    type Output = Self;

    fn not(self) -> Self {
        Self::new(Scalar::Int, Operation::Not, [self])
    }
}

/// Lets generators write `id * 2 + offset`.
macro_rules! operators {
    ($($name:ident $method:ident $operator:ident),*) => {$(
        impl ops::$name for Expression {
            type Output = Self;

            fn $method(self, right: Self) -> Self {
                self.operator(Operator::$operator, right)
            }
        }

        impl ops::$name<i128> for Expression {
            type Output = Self;

            fn $method(self, right: i128) -> Self {
                let right = self.like(right);
                self.operator(Operator::$operator, right)
            }
        }
    )*};
}

operators!(
    Add add Add, Sub sub Subtract, Mul mul Multiply, Div div Divide, Rem rem Remainder,
    BitAnd bitand BitAnd, BitOr bitor BitOr, BitXor bitxor BitXor, Shl shl ShiftLeft,
    Shr shr ShiftRight
);
