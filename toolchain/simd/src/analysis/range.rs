//! Bounds on integers, read as signed numbers.

use cranelift_entity::SecondaryMap;
use crosscl_abi::specialisation::{SMALL_LIMIT, Specialisation};

use crate::ir::{BinaryOp, CastOp, Function, Intrinsic, Op, Pseudo, Query, Value};

/// No device allows a work-group of more work-items than this.
const GROUP_SIZE_LIMIT: i128 = 1 << 20;

/// The least and the greatest value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Range(pub i128, pub i128);

impl Range {
    pub fn signed(bits: u16) -> Range {
        Range(-1 << (bits - 1), (1 << (bits - 1)) - 1)
    }

    pub fn unsigned(bits: u16) -> Range {
        Range(0, (1 << bits) - 1)
    }

    pub fn is_within(self, other: Range) -> bool {
        other.0 <= self.0 && self.1 <= other.1
    }

    /// The range of an operation that is monotonic in each operand.
    fn corners(self, other: Range, apply: impl Fn(i128, i128) -> i128) -> Range {
        let [a, b, c, d] = [
            (self.0, other.0),
            (self.0, other.1),
            (self.1, other.0),
            (self.1, other.1),
        ]
        .map(|(left, right)| apply(left, right));
        Range(a.min(b).min(c).min(d), a.max(b).max(c).max(d))
    }
}

pub struct Ranges(SecondaryMap<Value, Option<Range>>);

impl Ranges {
    pub fn new(f: &Function, assumes: &Specialisation) -> Ranges {
        let mut ranges = Ranges(SecondaryMap::new());
        for value in f.instructions() {
            let ty = f.ty(value);
            if ty.is_int() && !ty.is_vector() && (8..=64).contains(&f.bits(ty)) {
                let found = ranges.transfer(f, value, assumes);
                ranges.0[value] = found.filter(|range| range.is_within(Range::signed(f.bits(ty))));
            }
        }
        ranges
    }

    /// `value` must be an integer.
    pub fn of(&self, f: &Function, value: Value) -> Range {
        let constant = f
            .integer(value)
            .map(|known| Range(known.into(), known.into()));
        let whole = Range::signed(f.bits(f.ty(value)).min(127));
        constant.or(self.0[value]).unwrap_or(whole)
    }

    fn transfer(&self, f: &Function, value: Value, assumes: &Specialisation) -> Option<Range> {
        let range = |index: usize| self.of(f, f.args(value)[index]);
        Some(match *f.op(value) {
            Op::Query(Query::LocalId, dimension) if assumes.local_size.is_some() => Range(
                0,
                i128::from(assumes.local_size?[usize::from(dimension)]) - 1,
            ),
            Op::Query(Query::GlobalId, dimension)
                if assumes.zero_offset && assumes.global_size[usize::from(dimension)].is_some() =>
            {
                Range(
                    0,
                    i128::from(assumes.global_size[usize::from(dimension)]?) - 1,
                )
            }
            Op::Query(Query::LocalId | Query::LocalSize, _) => Range(0, GROUP_SIZE_LIMIT),
            Op::Query(Query::GlobalId | Query::GroupId | Query::GlobalSize, _) if assumes.small => {
                Range(0, SMALL_LIMIT.into())
            }
            Op::Cast(CastOp::ZeroExtend) if range(0).0 < 0 => {
                Range::unsigned(f.bits(f.ty(f.args(value)[0])))
            }
            Op::Cast(
                CastOp::Truncate
                | CastOp::SignExtend
                | CastOp::ZeroExtend
                | CastOp::ExtendNonNegative,
            ) => range(0),
            Op::Pseudo(Pseudo::Lane) => Range(0, u8::MAX.into()),
            Op::Select => Range(range(1).0.min(range(2).0), range(1).1.max(range(2).1)),
            Op::Intrinsic(Intrinsic::Abs) => Range(0, range(0).1.max(-range(0).0)),
            Op::Binary(op, _) => binary(op, range(0), range(1))?,
            _ => return None,
        })
    }
}

/// The range if nothing wraps.
fn binary(op: BinaryOp, left: Range, right: Range) -> Option<Range> {
    use BinaryOp::*;
    let are_natural = left.0 >= 0 && right.0 >= 0;
    let is_shift = right.is_within(Range(0, 62));
    Some(match op {
        Add => left.corners(right, |a, b| a + b),
        Sub => left.corners(right, |a, b| a - b),
        Mul => left.corners(right, |a, b| a * b),
        Shl if is_shift => left.corners(right, |a, b| a << b),
        AShr if is_shift => left.corners(right, |a, b| a >> b),
        LShr if is_shift && are_natural => left.corners(right, |a, b| a >> b),
        UDiv | SDiv if are_natural && right.0 > 0 => left.corners(right, |a, b| a / b),
        URem if right.0 > 0 => Range(0, right.1 - 1),
        SMin => left.corners(right, i128::min),
        SMax => left.corners(right, i128::max),
        UMax if are_natural => left.corners(right, i128::max),
        And | UMin if are_natural => Range(0, left.1.min(right.1)),
        And | UMin if right.0 >= 0 => Range(0, right.1),
        Or | Xor if are_natural => {
            Range::unsigned(128 - left.1.max(right.1).leading_zeros() as u16)
        }
        _ => return None,
    })
}
