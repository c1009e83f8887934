//! Strided stand-ins for values that are strided only most of the time.
//!
//! `clamp(x, 0, w)`, `x % w` and `(long)x` follow `x` from lane to lane unless the tile straddles an
//! edge. The *twin* of such a value is a strided or uniform one that equals it whenever a *guard*, which
//! is the same for all lanes of a row, holds.

use crate::ir::{
    BinaryOp, Builder, CastOp, IntPredicate, Op, Pseudo, Query, Type, Value, zero_extend,
};

#[derive(Clone, Copy)]
pub struct Twin {
    pub value: Value,
    pub guard: Value,
    /// Whether the guard is expected to fail for few tiles only.
    pub is_likely: bool,
}

/// A strided value, and how far it goes along a row of the tile.
#[derive(Clone, Copy)]
struct Run {
    value: Value,
    stride: i64,
    span: i64,
}

#[derive(Clone, Copy, PartialEq)]
enum Sign {
    Signed,
    Unsigned,
}

impl Sign {
    fn at_most(self) -> IntPredicate {
        match self {
            Sign::Signed => IntPredicate::Sle,
            Sign::Unsigned => IntPredicate::Ule,
        }
    }

    fn of(is_signed: bool) -> Sign {
        if is_signed {
            Sign::Signed
        } else {
            Sign::Unsigned
        }
    }
}

/// The twin of `value`'s operation on `args`, which have `strides`, in a tile of `width` lanes.
pub fn find_twin(
    b: &mut Builder,
    value: Value,
    args: &[Value],
    strides: &[i64],
    width: u16,
) -> Option<Twin> {
    use BinaryOp::*;
    let moving = strides.iter().position(|&stride| stride != 0)?;
    let only_one_moves = strides[moving + 1..].iter().all(|&stride| stride == 0);
    let run = Run {
        value: args[moving],
        stride: strides[moving],
        span: strides[moving].checked_mul(i64::from(width) - 1)?,
    };
    let bits = b.bits(b.ty(run.value));
    if !only_one_moves || run.span.unsigned_abs() >> (bits - 2) != 0 {
        return None;
    }
    if let (Op::Select, &[condition, if_true, _]) = (b.op(value), args) {
        let guard = if run.value == if_true {
            condition
        } else {
            b.not(condition)
        };
        return Some(Twin {
            value: run.value,
            guard,
            is_likely: false,
        });
    }
    if !b.ty(run.value).is_int() {
        return None;
    }
    let other = args[args.len() - 1 - moving];
    match *b.op(value) {
        Op::Cast(op @ (CastOp::SignExtend | CastOp::ZeroExtend | CastOp::ExtendNonNegative)) => {
            run.extend(b, Sign::of(op != CastOp::ZeroExtend), b.ty(value))
        }
        Op::Binary(op @ (SMin | SMax | UMin | UMax), _) => {
            let sign = Sign::of(matches!(op, SMin | SMax));
            let (low, high) = run.bounds(b);
            let is_inside = match op {
                SMin | UMin => b.compare(sign.at_most(), high, other),
                _ => b.compare(sign.at_most(), other, low),
            };
            Some(run.twin(b, sign, run.value, is_inside, true))
        }
        Op::Binary(op @ (UDiv | SDiv | URem | SRem), _) if moving == 0 => {
            run.divide(b, other, matches!(op, URem | SRem))
        }
        Op::Binary(LShr | AShr, _) if moving == 0 => {
            let shift = b
                .integer(other)
                .filter(|shift| (1..i64::from(bits) - 1).contains(shift))?;
            let divisor = b.int(b.ty(value), 1 << shift);
            run.divide(b, divisor, false)
        }
        Op::Binary(op @ (And | Or | Xor), _) => run.bitwise(b, op, other, width),
        Op::CompareInts(predicate) => Some(run.compare(b, predicate, other, moving == 0)),
        _ => None,
    }
}

impl Run {
    fn first(self, b: &mut Builder) -> Value {
        b.pseudo(Pseudo::FirstLane, b.ty(self.value), &[self.value])
    }

    /// The least and the greatest value in the row, if it does not wrap.
    fn bounds(self, b: &mut Builder) -> (Value, Value) {
        let first = self.first(b);
        let last = b.with(BinaryOp::Add, first, self.span);
        if self.stride > 0 {
            (first, last)
        } else {
            (last, first)
        }
    }

    /// `start`, advancing from lane to lane as this run does.
    fn starting_at(self, b: &mut Builder, start: Value) -> Value {
        let lane = b.pseudo(Pseudo::Lane, b.ty(start), &[]);
        let advance = b.with(BinaryOp::Mul, lane, self.stride);
        b.add(start, advance)
    }

    /// A twin that needs `guard`, and the run not to wrap.
    fn twin(
        self,
        b: &mut Builder,
        sign: Sign,
        value: Value,
        guard: Value,
        is_likely: bool,
    ) -> Twin {
        let (low, high) = self.bounds(b);
        let is_ordered = b.compare(sign.at_most(), low, high);
        let guard = b.and(guard, is_ordered);
        Twin {
            value,
            guard,
            is_likely,
        }
    }

    /// The loops over work-items see to it that an id of 32 bits or more never wraps among the
    /// lanes that exist.
    fn is_id(self, b: &Builder) -> bool {
        let whole = match b.op(self.value) {
            Op::Cast(CastOp::Truncate) if b.ty(self.value) == Type::I32 => b.args(self.value)[0],
            _ => self.value,
        };
        matches!(b.op(whole), Op::Query(Query::GlobalId | Query::LocalId, _))
    }

    /// Ids seldom start anywhere but at a multiple of a tile's width.
    fn is_likely_aligned(self, b: &Builder) -> bool {
        let value = match b.op(self.value) {
            Op::Binary(BinaryOp::Shl, _) => b.args(self.value)[0],
            _ => self.value,
        };
        Run { value, ..self }.is_id(b)
    }

    fn extend(self, b: &mut Builder, sign: Sign, ty: Type) -> Option<Twin> {
        if b.bits(ty) > 64 {
            return None;
        }
        let first = self.first(b);
        let op = match sign {
            Sign::Signed => CastOp::SignExtend,
            Sign::Unsigned => CastOp::ZeroExtend,
        };
        let start = b.cast(op, first, ty);
        let (value, always) = (self.starting_at(b, start), b.truth(true));
        let is_likely = b.bits(b.ty(self.value)) >= 16;
        if self.is_id(b) {
            return Some(Twin {
                value,
                guard: always,
                is_likely,
            });
        }
        Some(self.twin(b, sign, value, always, is_likely))
    }

    /// The quotient is uniform and the remainder strided, between two multiples of the divisor.
    fn divide(self, b: &mut Builder, divisor: Value, wants_remainder: bool) -> Option<Twin> {
        let known = b.integer(divisor);
        if self.stride < 0 || known.is_some_and(|divisor| divisor <= self.span) {
            return None;
        }
        let first = self.first(b);
        let quotient = b.binary(BinaryOp::UDiv, first, divisor);
        let multiple = b.mul(quotient, divisor);
        let remainder = b.sub(first, multiple);
        let end = b.with(BinaryOp::Add, remainder, self.span);
        // With nothing negative, signed and unsigned division agree.
        let is_positive = b.compare_with(IntPredicate::Sge, first, 0);
        let stays = b.compare(IntPredicate::Slt, end, divisor);
        let guard = b.and(is_positive, stays);
        let value = if wants_remainder {
            self.starting_at(b, remainder)
        } else {
            quotient
        };
        let period = self.span + self.stride;
        let is_likely = known.is_some_and(|known| known % period == 0 || known >= 8 * period);
        Some(self.twin(b, Sign::Signed, value, guard, is_likely))
    }

    /// A run that starts at a multiple of its length changes only its low bits. An operation that
    /// keeps those is strided, and one that clears them is uniform.
    fn bitwise(self, b: &mut Builder, op: BinaryOp, other: Value, width: u16) -> Option<Twin> {
        let ty = b.ty(other);
        let known = b.integer(other);
        if let (BinaryOp::And, Some(mask)) = (op, known)
            && mask > 0
            && (mask as u64 + 1).is_power_of_two()
            && zero_extend(-1, b.bits(ty)) / 2 > mask as u64
        {
            let divisor = b.int(ty, mask + 1);
            return self.divide(b, divisor, true);
        }
        if self.stride < 0 || !(self.stride as u64).is_power_of_two() {
            return None;
        }
        let changing = self.stride * (i64::from(width) - 1);
        let clears = op == BinaryOp::And && known.is_some_and(|mask| mask & changing == 0);
        let wanted = if op == BinaryOp::And && !clears {
            changing
        } else {
            0
        };
        let first = self.first(b);
        let own = b.with(BinaryOp::And, first, changing);
        let theirs = b.with(BinaryOp::And, other, changing);
        let is_aligned = b.compare_with(IntPredicate::Eq, own, 0);
        let is_harmless = b.compare_with(IntPredicate::Eq, theirs, wanted);
        let guard = b.and(is_aligned, is_harmless);
        let start = b.binary(op, first, other);
        (b.integer(guard) != Some(0)).then(|| Twin {
            value: if clears {
                start
            } else {
                self.starting_at(b, start)
            },
            guard,
            is_likely: known.is_some() && self.is_likely_aligned(b),
        })
    }

    /// A comparison is uniform if the run is all on one side.
    fn compare(
        self,
        b: &mut Builder,
        predicate: IntPredicate,
        other: Value,
        is_left: bool,
    ) -> Twin {
        use IntPredicate::*;
        let (low, high) = self.bounds(b);
        if matches!(predicate, Eq | Ne) {
            let distance = b.sub(other, low);
            return Twin {
                value: b.truth(predicate == Ne),
                guard: b.compare_with(Ugt, distance, self.span.abs()),
                is_likely: true,
            };
        }
        let [at_low, at_high] = [low, high].map(|own| match is_left {
            true => b.compare(predicate, own, other),
            false => b.compare(predicate, other, own),
        });
        let agree = b.compare(Eq, at_low, at_high);
        let sign = Sign::of(matches!(predicate, Slt | Sle | Sgt | Sge));
        self.twin(b, sign, at_low, agree, true)
    }
}
