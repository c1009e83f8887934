//! How a value differs between the work-items of a tile.

use cranelift_entity::SecondaryMap;

use crate::ir::{
    BinaryOp, CastOp, Function, IntPredicate, Op, Pseudo, Query, SubGroup, Value, sign_extend,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// The difference from one lane to the next, modulo the type's range, if it is constant. Only
    /// integers and pointers have one other than 0.
    pub stride: Option<i64>,
    /// Whether the value differs between rows.
    pub rows: bool,
}

pub type Shapes = SecondaryMap<Value, Shape>;

impl Shape {
    pub const UNIFORM: Shape = Shape::strided(0);
    pub const VARYING: Shape = Shape {
        stride: None,
        rows: true,
    };

    pub const fn strided(stride: i64) -> Shape {
        Shape {
            stride: Some(stride),
            rows: false,
        }
    }

    pub fn is_uniform(self) -> bool {
        self == Shape::UNIFORM
    }

    /// Whether all lanes of a row agree.
    pub fn is_scalar(self) -> bool {
        self.stride == Some(0)
    }

    /// The shape of a value that is one of two, the same one throughout the tile.
    pub fn join(self, other: Shape) -> Shape {
        Shape {
            stride: self.stride.filter(|_| self.stride == other.stride),
            rows: self.rows || other.rows,
        }
    }
}

/// Which dimensions of the index space change within a tile.
#[derive(Clone, Copy, Debug)]
pub enum Axes {
    Tile {
        lanes: Option<u8>,
        rows: Option<u8>,
    },
    /// The tile is a whole work-group, whose items need not run in step.
    Group,
}

impl Axes {
    /// The shape of a value about which nothing is known.
    pub fn most_varying(self) -> Shape {
        match self {
            Axes::Tile { lanes, rows } => Shape {
                stride: lanes.is_none().then_some(0),
                rows: rows.is_some(),
            },
            Axes::Group => Shape::VARYING,
        }
    }

    fn id(self, dimension: u8) -> Shape {
        match self {
            Axes::Tile { lanes, rows } => Shape {
                stride: Some((lanes == Some(dimension)).into()),
                rows: rows == Some(dimension),
            },
            Axes::Group => Shape::VARYING,
        }
    }
}

/// The shape of an instruction's result, given those of its arguments.
///
/// An offset narrower than a pointer keeps its stride: only the address pass makes one, and only
/// where it cannot wrap within a tile.
pub fn transfer(f: &Function, axes: Axes, value: Value, shape: impl Fn(Value) -> Shape) -> Shape {
    let most = axes.most_varying();
    let has_lanes = !most.is_scalar();
    let args = f.operands_of(value);
    let rows = args.iter().any(|&arg| shape(arg).rows);
    let stride = match f.op(value) {
        Op::Query(Query::GlobalId | Query::LocalId, dimension) => return axes.id(*dimension),
        Op::Pseudo(Pseudo::Lane | Pseudo::ItemSlot) => Some(has_lanes.into()),
        Op::SubGroup(SubGroup::Lane) => return most,
        Op::Pseudo(Pseudo::Exists) => most.stride,
        Op::Pseudo(Pseudo::ItemBlock) => {
            return Shape {
                stride: Some(0),
                ..most
            };
        }
        Op::Pseudo(Pseudo::FirstLane) => Some(0),
        Op::Pseudo(Pseudo::FirstRow) => {
            return Shape {
                rows: false,
                ..shape(args[0])
            };
        }
        Op::Any | Op::All if !f.ty(args[0]).is_vector() => return Shape::UNIFORM,
        Op::SubGroup(SubGroup::Ballot) => {
            return Shape {
                stride: Some(0),
                ..most
            };
        }
        Op::SubGroup(SubGroup::Shuffle) if args.iter().any(|&arg| shape(arg).is_scalar()) => {
            return Shape {
                stride: Some(0),
                ..most
            };
        }
        Op::Stack { .. } => return most,
        op if op.has_effect() => return most,
        _ if args.iter().all(|&arg| shape(arg).is_scalar()) => Some(0),
        Op::CompareInts(IntPredicate::Eq | IntPredicate::Ne)
            if shape(args[0]).stride == shape(args[1]).stride =>
        {
            shape(args[0]).stride.map(|_| 0)
        }
        _ => linear(f, value, |arg| shape(arg).stride),
    };
    Shape { stride, rows }
}

pub fn linear(f: &Function, value: Value, stride: impl Fn(Value) -> Option<i64>) -> Option<i64> {
    let ty = f.ty(value);
    let bits = f.bits(ty);
    if ty.is_float() || ty.is_vector() || !(8..=64).contains(&bits) {
        return None;
    }
    let found = match (f.op(value), f.args(value)) {
        (Op::Binary(BinaryOp::Add, _) | Op::Offset, &[left, right]) => {
            stride(left)?.wrapping_add(stride(right)?)
        }
        (Op::Binary(BinaryOp::Sub, _), &[left, right]) => {
            stride(left)?.wrapping_sub(stride(right)?)
        }
        (Op::Binary(BinaryOp::Mul, _), &[left, right]) => {
            stride(left)?.wrapping_mul(f.integer(right)?)
        }
        (Op::Binary(BinaryOp::Shl, _), &[left, right]) => {
            let shift = u32::try_from(f.integer(right)?).ok()?;
            stride(left)?.checked_shl(shift)?
        }
        (Op::Binary(BinaryOp::Xor, _), &[left, right]) if f.integer(right) == Some(-1) => {
            stride(left)?.wrapping_neg()
        }
        (Op::Cast(CastOp::Truncate | CastOp::AddressSpace) | Op::Freeze, &[from]) => stride(from)?,
        (Op::Cast(CastOp::PointerToInt | CastOp::IntToPointer), &[from])
            if f.bits(f.ty(from)) >= bits =>
        {
            stride(from)?
        }
        (Op::Select, &[condition, if_true, if_false])
            if stride(condition) == Some(0) && stride(if_true) == stride(if_false) =>
        {
            stride(if_true)?
        }
        _ => return None,
    };
    Some(sign_extend(found, bits))
}
