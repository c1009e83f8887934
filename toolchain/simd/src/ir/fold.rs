//! Local simplifications: constants, identities, and moving constant terms to the end of a sum.
//!
//! The last lets the rows and vectors of a tile, whose addresses differ by constants, share one
//! computation. Floating-point operations are never touched.

use super::{
    BinaryOp, Builder, CastOp, IntPredicate, NoWrap, Op, Type, Value, sign_extend, zero_extend,
};

pub fn fold(b: &mut Builder, op: &Op, ty: Type, args: &[Value]) -> Option<Value> {
    if let Some(constants) = lane_by_lane(b, op, ty, args) {
        return Some(constants);
    }
    match (op, args) {
        (Op::Permute, &[vector, picks]) => {
            let picks = lanes(b, picks)?.into_iter();
            Some(b.pick(
                vector,
                picks.map(|pick| pick.rem_euclid(ty.lanes.into()) as i32),
            ))
        }
        (&Op::Binary(op, no_wrap), &[left, right]) if ty.is_int() && b.bits(ty) <= 64 => {
            binary(b, op, no_wrap, left, right)
        }
        (&Op::CompareInts(predicate), &[left, right]) => {
            let (left, right) = (b.integer(left)?, b.integer(right)?);
            Some(b.int(ty, holds(predicate, left, right).into()))
        }
        (&Op::Cast(op), &[value]) => cast(b, op, value, ty),
        (Op::Select, &[condition, if_true, if_false]) => select(b, condition, if_true, if_false),
        (Op::Offset, &[pointer, bytes]) if !ty.is_vector() => offset(b, pointer, bytes),
        (Op::Freeze, &[value]) if b.op(value).is_leaf() => Some(value),
        (Op::Splat, &[value]) => match *b.op(value) {
            _ if !ty.is_vector() => Some(value),
            ref op @ (Op::Constant(_) | Op::Undef) => Some(b.function.leaf(op.clone(), ty)),
            _ => None,
        },
        (Op::Extract, &[vector, lane]) => match b.op(vector).clone() {
            op @ (Op::Constant(_) | Op::Undef) => Some(b.leaf(op, ty)),
            Op::Constants(lanes) => {
                let bits = *lanes.get(b.integer(lane)? as usize)?;
                Some(b.leaf(Op::Constant(bits), ty))
            }
            Op::Splat => Some(b.args(vector)[0]),
            _ => None,
        },
        (Op::Shuffle(picks), &[first, second]) => shuffle(b, picks, [first, second]),
        (Op::Any | Op::All, &[mask]) => {
            let known = b.integer(mask)?;
            Some(b.truth(known != 0))
        }
        _ => None,
    }
}

/// The sign-extended lanes of a constant vector of integers.
fn lanes(b: &Builder, value: Value) -> Option<Vec<i64>> {
    let ty = b.ty(value);
    match b.op(value) {
        Op::Constants(lanes) if ty.is_int() => Some(
            lanes
                .iter()
                .map(|&bits| sign_extend(bits as i64, b.bits(ty)))
                .collect(),
        ),
        _ => Some(vec![b.integer(value)?; ty.lanes.into()]),
    }
}

fn lane_by_lane(b: &mut Builder, op: &Op, ty: Type, args: &[Value]) -> Option<Value> {
    let is_foldable = ty.is_vector() && ty.is_int() && b.bits(ty) <= 64;
    (is_foldable
        && args
            .iter()
            .all(|&arg| b.op(arg).is_leaf() && b.ty(arg).lanes == ty.lanes))
    .then_some(())?;
    let args = args
        .iter()
        .map(|&arg| lanes(b, arg))
        .collect::<Option<Vec<_>>>()?;
    let results = (0..usize::from(ty.lanes)).map(|lane| match *op {
        Op::Binary(op, _) => evaluate(op, args[0][lane], args[1][lane], b.bits(ty)),
        Op::CompareInts(predicate) => Some(holds(predicate, args[0][lane], args[1][lane]).into()),
        Op::Select => Some(args[if args[0][lane] != 0 { 1 } else { 2 }][lane]),
        _ => None,
    });
    let results: Vec<i64> = results.collect::<Option<_>>()?;
    Some(b.ints(ty.element(), results))
}

/// Sign extension keeps the unsigned order too, so both operands come sign-extended.
pub fn holds(predicate: IntPredicate, left: i64, right: i64) -> bool {
    match predicate {
        IntPredicate::Eq => left == right,
        IntPredicate::Ne => left != right,
        IntPredicate::Ult => (left as u64) < right as u64,
        IntPredicate::Ule => left as u64 <= right as u64,
        IntPredicate::Ugt => left as u64 > right as u64,
        IntPredicate::Uge => left as u64 >= right as u64,
        IntPredicate::Slt => left < right,
        IntPredicate::Sle => left <= right,
        IntPredicate::Sgt => left > right,
        IntPredicate::Sge => left >= right,
    }
}

fn evaluate(op: BinaryOp, left: i64, right: i64, bits: u16) -> Option<i64> {
    let (unsigned_left, unsigned_right) = (zero_extend(left, bits), zero_extend(right, bits));
    let shift = (unsigned_right < u64::from(bits)).then_some(unsigned_right);
    Some(match op {
        BinaryOp::Add => left.wrapping_add(right),
        BinaryOp::Sub => left.wrapping_sub(right),
        BinaryOp::Mul => left.wrapping_mul(right),
        BinaryOp::UDiv => unsigned_left.checked_div(unsigned_right)? as i64,
        BinaryOp::URem => unsigned_left.checked_rem(unsigned_right)? as i64,
        BinaryOp::SDiv => left.checked_div(right)?,
        BinaryOp::SRem => left.checked_rem(right)?,
        BinaryOp::Shl => left << shift?,
        BinaryOp::LShr => (unsigned_left >> shift?) as i64,
        BinaryOp::AShr => left >> shift?,
        BinaryOp::And => left & right,
        BinaryOp::Or => left | right,
        BinaryOp::Xor => left ^ right,
        BinaryOp::SMin => left.min(right),
        BinaryOp::SMax => left.max(right),
        BinaryOp::UMin => unsigned_left.min(unsigned_right) as i64,
        BinaryOp::UMax => unsigned_left.max(unsigned_right) as i64,
        BinaryOp::FAdd | BinaryOp::FSub | BinaryOp::FMul | BinaryOp::FDiv => return None,
    })
}

/// `value` as something plus a constant. Sums that promise not to wrap are left whole, so that
/// the promise is not lost.
fn plus_constant(b: &Builder, value: Value) -> Option<(Value, i64)> {
    let plain_sum = *b.op(value) == Op::Binary(BinaryOp::Add, NoWrap::default());
    let &[rest, constant] = b.args(value) else {
        return None;
    };
    let constant = b.integer(constant)?;
    (plain_sum && !b.ty(value).is_vector()).then_some((rest, constant))
}

fn binary(
    b: &mut Builder,
    op: BinaryOp,
    no_wrap: NoWrap,
    left: Value,
    right: Value,
) -> Option<Value> {
    use BinaryOp::*;
    let ty = b.ty(left);
    let bits = b.bits(ty);
    let commutes = matches!(op, Add | Mul | And | Or | Xor | SMin | SMax | UMin | UMax);
    match (b.integer(left), b.integer(right), op) {
        (Some(left), Some(right), _) => Some(b.int(ty, evaluate(op, left, right, bits)?)),
        (Some(_), None, _) if commutes => Some(b.emit(Op::Binary(op, no_wrap), ty, &[right, left])),
        (_, Some(0), Add | Sub | Or | Xor | Shl | LShr | AShr | UMax) => Some(left),
        (_, Some(1), Mul | UDiv | SDiv) | (_, Some(-1), And) => Some(left),
        (_, Some(0), Mul | And | UMin) | (_, Some(-1), Or) => Some(right),
        (_, _, And | Or | SMin | SMax | UMin | UMax) if left == right => Some(left),
        (_, _, Sub | Xor) if left == right => Some(b.zero(ty)),
        (_, Some(-1), Xor) if matches!(b.op(left), Op::Binary(Xor, _)) => {
            (b.args(left)[1] == right).then(|| b.args(left)[0])
        }
        _ if no_wrap != NoWrap::default() || ty.is_vector() => None,
        (_, Some(constant), Sub) => Some(b.with(Add, left, constant.wrapping_neg())),
        (_, Some(constant), Add) => {
            let (rest, inner) = plus_constant(b, left)?;
            Some(b.with(Add, rest, inner.wrapping_add(constant)))
        }
        (_, Some(factor), Mul | Shl) => {
            let (rest, inner) = plus_constant(b, left)?;
            let constant = evaluate(op, inner, factor, bits)?;
            let scaled = b.binary(op, rest, right);
            Some(b.with(Add, scaled, constant))
        }
        (_, None, Add | Sub) => {
            let (sum, constant) = if let Some((rest, constant)) = plus_constant(b, left) {
                (b.binary(op, rest, right), constant)
            } else {
                let (rest, constant) = plus_constant(b, right)?;
                (b.binary(op, left, rest), evaluate(op, 0, constant, bits)?)
            };
            Some(b.with(Add, sum, constant))
        }
        _ => None,
    }
}

fn cast(b: &mut Builder, op: CastOp, value: Value, ty: Type) -> Option<Value> {
    use CastOp::*;
    let from = b.ty(value);
    if from == ty {
        return Some(value);
    }
    let (from_bits, bits) = (b.bits(from), b.bits(ty));
    match (op, b.op(value).clone()) {
        (Truncate | Bits, Op::Undef) => Some(b.undef(ty)),
        (Bits, Op::Constant(constant)) if from.lanes == ty.lanes || constant == 0 => {
            Some(b.leaf(Op::Constant(constant), ty))
        }
        (Truncate | ZeroExtend | ExtendNonNegative, Op::Constant(constant)) => {
            Some(b.leaf(Op::Constant(zero_extend(constant as i64, bits)), ty))
        }
        (SignExtend, Op::Constant(constant)) if bits <= 64 => {
            Some(b.int(ty, sign_extend(constant as i64, from_bits)))
        }
        (Bits, Op::Cast(Bits)) | (Truncate, Op::Cast(Truncate)) => {
            Some(b.cast(op, b.args(value)[0], ty))
        }
        (Truncate, Op::Cast(inner @ (ZeroExtend | SignExtend | ExtendNonNegative))) => {
            Some(b.resize(inner, b.args(value)[0], ty.element()))
        }
        (Truncate, _) => {
            let (rest, constant) = plus_constant(b, value)?;
            let rest = b.cast(Truncate, rest, ty);
            Some(b.with(BinaryOp::Add, rest, constant))
        }
        _ => None,
    }
}

fn select(b: &mut Builder, condition: Value, if_true: Value, if_false: Value) -> Option<Value> {
    if let Some(known) = b.integer(condition) {
        return Some(if known != 0 { if_true } else { if_false });
    }
    if if_true == if_false || *b.op(if_false) == Op::Undef {
        return Some(if_true);
    }
    if *b.op(if_true) == Op::Undef {
        return Some(if_false);
    }
    if b.ty(if_true) != b.ty(condition) {
        return None;
    }
    match (b.integer(if_true), b.integer(if_false)) {
        (Some(-1), _) => Some(b.or(condition, if_false)),
        (_, Some(0)) => Some(b.and(condition, if_true)),
        _ => None,
    }
}

fn offset(b: &mut Builder, pointer: Value, bytes: Value) -> Option<Value> {
    if b.integer(bytes) == Some(0) {
        return Some(pointer);
    }
    if b.ty(bytes) != b.function.word {
        return None;
    }
    if let Some((rest, constant)) = plus_constant(b, bytes) {
        let pointer = b.offset(pointer, rest);
        return Some(b.offset_by(pointer, constant));
    }
    let (&Op::Offset, &[base, inner]) = (b.op(pointer), b.args(pointer)) else {
        return None;
    };
    let inner = b.integer(inner)?;
    Some(match b.integer(bytes) {
        Some(outer) => b.offset_by(base, inner.wrapping_add(outer)),
        None => {
            let moved = b.offset(base, bytes);
            b.offset_by(moved, inner)
        }
    })
}

/// Sees through shuffles that move nothing, that move equal lanes, or that join the halves of a vector.
fn shuffle(b: &mut Builder, picks: &[i32], sources: [Value; 2]) -> Option<Value> {
    let [first, second] = sources;
    let (lanes, count) = (i32::from(b.ty(first).lanes), picks.len() as u16);
    let takes_first_only = first == second || picks.iter().all(|&pick| pick < lanes);
    let is_in_order = picks.iter().copied().eq(0..i32::from(count));
    match b.op(first).clone() {
        _ if is_in_order && i32::from(count) == lanes => Some(first),
        op @ (Op::Constant(_) | Op::Undef) if takes_first_only => {
            let ty = b.ty(first).with_lanes(count);
            Some(b.leaf(op, ty))
        }
        Op::Constants(bits) if takes_first_only => {
            let picked = picks
                .iter()
                .map(|&pick| bits[pick.rem_euclid(lanes) as usize]);
            let ty = b.ty(first).with_lanes(count);
            Some(b.leaf(Op::Constants(picked.collect()), ty))
        }
        Op::Splat if takes_first_only => Some(b.splat(b.args(first)[0], count)),
        Op::Shuffle(low) if is_in_order && i32::from(count) == 2 * lanes => {
            let Op::Shuffle(high) = b.op(second).clone() else {
                return None;
            };
            let &[left, right] = b.args(first) else {
                return None;
            };
            let joined = low.iter().chain(&*high).copied();
            (b.args(second) == [left, right]).then(|| b.shuffle(left, right, joined))
        }
        _ => None,
    }
}
