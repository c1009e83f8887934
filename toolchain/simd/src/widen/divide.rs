//! Integer division that never traps, whatever the lanes that are off hold, and that stays in vectors.

use crate::Machine;
use crate::ir::{BinaryOp, Builder, CastOp, IntPredicate, Intrinsic, Op, Type, Value};

pub fn is_division(op: BinaryOp) -> bool {
    use BinaryOp::*;
    matches!(op, UDiv | SDiv | URem | SRem)
}

pub fn divide(
    b: &mut Builder,
    op: BinaryOp,
    left: Value,
    right: Value,
    machine: &Machine,
) -> Value {
    let is_signed = matches!(op, BinaryOp::SDiv | BinaryOp::SRem);
    let ty = b.ty(left);
    // LLVM turns these into multiplications.
    if b.integer(right)
        .is_some_and(|divisor| divisor != 0 && divisor != -1)
    {
        return b.binary(op, left, right);
    }
    let quotient = match b.bits(ty) {
        32 if ty.is_vector() && *b.op(right) == Op::Splat => {
            by_uniform(b, left, b.args(right)[0], is_signed)
        }
        8 | 16 | 32 if ty.is_vector() && machine.has_vector_doubles => {
            in_floats(b, left, right, is_signed)
        }
        _ => {
            let right = safe_divisor(b, left, right, is_signed);
            return b.binary(op, left, right);
        }
    };
    if matches!(op, BinaryOp::UDiv | BinaryOp::SDiv) {
        return quotient;
    }
    let multiple = b.mul(quotient, right);
    b.sub(left, multiple)
}

/// `right`, or 1 where the division would trap.
fn safe_divisor(b: &mut Builder, left: Value, right: Value, is_signed: bool) -> Value {
    if !is_signed {
        return b.with(BinaryOp::UMax, right, 1);
    }
    let ty = b.ty(left);
    let one = b.int(ty, 1);
    let least = b.with(BinaryOp::Shl, one, i64::from(b.bits(ty)) - 1);
    let is_zero = b.compare_with(IntPredicate::Eq, right, 0);
    let is_least = b.compare(IntPredicate::Eq, left, least);
    let is_minus_one = b.compare_with(IntPredicate::Eq, right, -1);
    let overflows = b.and(is_least, is_minus_one);
    let traps = b.or(is_zero, overflows);
    b.select(traps, one, right)
}

/// A float with more bits than the integers never rounds a quotient up to a
/// whole number that the exact one is below.
fn in_floats(b: &mut Builder, left: Value, right: Value, is_signed: bool) -> Value {
    let ty = b.ty(left);
    let right = safe_divisor(b, left, right, is_signed);
    let float = Type::float(if b.bits(ty) < 32 { 32 } else { 64 }).with_lanes(ty.lanes);
    let (to, from) = match is_signed {
        true => (CastOp::SignedToFloat, CastOp::FloatToSigned),
        false => (CastOp::UnsignedToFloat, CastOp::FloatToUnsigned),
    };
    let [left, right] = [left, right].map(|operand| b.cast(to, operand, float));
    let quotient = b.binary(BinaryOp::FDiv, left, right);
    b.cast(from, quotient, ty)
}

/// Granlund and Montgomery's multiplication by a reciprocal, which is worked out on scalars and so moves
/// out of loops.
fn by_uniform(b: &mut Builder, left: Value, divisor: Value, is_signed: bool) -> Value {
    let lanes = b.ty(left).lanes;
    let magnitude = |b: &mut Builder, value| match is_signed {
        true => b.intrinsic(Intrinsic::Abs, &[value]),
        false => value,
    };
    let (dividend, size) = (magnitude(b, left), magnitude(b, divisor));
    let size = b.with(BinaryOp::UMax, size, 1);

    // With l = ceil(log2(d)), the multiplier is ceil(2^32 * (2^l - d) / d). For a power of two that is 0,
    // where the paper has 1: LLVM can turn the high half of a vector times 1 into poison.
    let below = b.with(BinaryOp::Sub, size, 1);
    let zeros = b.intrinsic(Intrinsic::LeadingZeros, &[below]);
    let width = b.int(Type::I32, 32);
    let log = b.sub(width, zeros);
    let [wide_size, wide_log] = [size, log].map(|v| b.cast(CastOp::ZeroExtend, v, Type::I64));
    let one = b.int(Type::I64, 1);
    let power = b.binary(BinaryOp::Shl, one, wide_log);
    let excess = b.sub(power, wide_size);
    let scaled = b.with(BinaryOp::Shl, excess, 32);
    let wide_below = b.cast(CastOp::ZeroExtend, below, Type::I64);
    let raised = b.add(scaled, wide_below);
    let multiplier = b.binary(BinaryOp::UDiv, raised, wide_size);
    let multiplier = b.cast(CastOp::Truncate, multiplier, Type::I32);
    let first_shift = b.with(BinaryOp::UMin, log, 1);
    let second_shift = b.sub(log, first_shift);
    let [multiplier, first_shift, second_shift] =
        [multiplier, first_shift, second_shift].map(|scalar| b.splat(scalar, lanes));

    let wide = Type::I64.with_lanes(lanes);
    let [wide_dividend, multiplier] =
        [dividend, multiplier].map(|v| b.cast(CastOp::ZeroExtend, v, wide));
    let product = b.mul(wide_dividend, multiplier);
    let high = b.with(BinaryOp::LShr, product, 32);
    let high = b.cast(CastOp::Truncate, high, b.ty(left));
    let rest = b.sub(dividend, high);
    let rest = b.binary(BinaryOp::LShr, rest, first_shift);
    let sum = b.add(high, rest);
    let quotient = b.binary(BinaryOp::LShr, sum, second_shift);
    if !is_signed {
        return quotient;
    }
    let divisors = b.splat(divisor, lanes);
    let signs = b.binary(BinaryOp::Xor, left, divisors);
    let negative = b.with(BinaryOp::AShr, signs, 31);
    let flipped = b.binary(BinaryOp::Xor, quotient, negative);
    b.sub(flipped, negative)
}
