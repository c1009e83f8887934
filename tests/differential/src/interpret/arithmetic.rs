//! What OpenCL C's operators and functions give for one lane.

use super::Problem;
use crate::expression::{Builtin, Comparison, Operator};
use crate::types::Scalar;

type Lane = Result<u64, Problem>;

/// Applies `operator` to two values of type `scalar`, in a vector of `lanes`.
pub fn operator(operator: Operator, scalar: Scalar, lanes: usize, [a, b]: [u64; 2]) -> Lane {
    if scalar.is_float() {
        // A double holds more than twice a float's digits, so rounding twice does no harm.
        let (a, b) = (scalar.to_float(a), scalar.to_float(b));
        let result = match operator {
            Operator::Add => a + b,
            Operator::Subtract => a - b,
            Operator::Multiply => a * b,
            Operator::Divide => a / b,
            _ => unreachable!("{operator:?} of floats"),
        };
        return float_result(scalar, result);
    }
    let promotes = lanes == 1 && scalar.bits() < 32;
    let working = if promotes { Scalar::Int } else { scalar };
    let (least, greatest) = working.limits();
    let (a, b) = (scalar.to_integer(a), scalar.to_integer(b));
    let divides = matches!(operator, Operator::Divide | Operator::Remainder);
    if divides && (b == 0 || (a == least && b == -1)) {
        return Err(Problem::Undefined);
    }
    let exact = integer_operator(operator, working, a, b);
    let overflows = working.is_signed() && !(least..=greatest).contains(&exact);
    if overflows && operator != Operator::ShiftLeft {
        return Err(Problem::Overflow);
    }
    Ok(scalar.integer_leaf(exact))
}

pub fn wrapping(operator: Operator, scalar: Scalar, [a, b]: [u64; 2]) -> u64 {
    scalar.integer_leaf(integer_operator(operator, scalar, a.into(), b.into()))
}

fn integer_operator(operator: Operator, working: Scalar, a: i128, b: i128) -> i128 {
    let shift = b as u32 % working.bits();
    match operator {
        Operator::Add => a + b,
        Operator::Subtract => a - b,
        Operator::Multiply => a.wrapping_mul(b),
        Operator::Divide => a / b,
        Operator::Remainder => a % b,
        Operator::BitAnd => a & b,
        Operator::BitOr => a | b,
        Operator::BitXor => a ^ b,
        Operator::ShiftLeft => a << shift,
        Operator::ShiftRight => a >> shift,
    }
}

/// Refuses results in or near the denormal range, which a device may flush to zero.
fn float_result(scalar: Scalar, value: f64) -> Lane {
    let least_normal = match scalar {
        Scalar::Float => f64::from(f32::MIN_POSITIVE),
        _ => f64::MIN_POSITIVE,
    };
    if value != 0.0 && value.abs() < 2.0 * least_normal {
        return Err(Problem::Undefined);
    }
    Ok(scalar.float_leaf(value))
}

pub fn compare(comparison: Comparison, scalar: Scalar, [a, b]: [u64; 2]) -> bool {
    fn holds<T: PartialOrd>(comparison: Comparison, a: T, b: T) -> bool {
        match comparison {
            Comparison::Equal => a == b,
            Comparison::NotEqual => a != b,
            Comparison::Less => a < b,
            Comparison::LessOrEqual => a <= b,
            Comparison::Greater => a > b,
            Comparison::GreaterOrEqual => a >= b,
        }
    }
    if scalar.is_float() {
        holds(comparison, scalar.to_float(a), scalar.to_float(b))
    } else {
        holds(comparison, scalar.to_integer(a), scalar.to_integer(b))
    }
}

pub fn convert(from: Scalar, to: Scalar, saturates: bool, leaf: u64) -> Lane {
    if from.is_float() && to.is_float() {
        return float_result(to, from.to_float(leaf));
    }
    let value = if from.is_float() {
        from.to_float(leaf) as i128
    } else {
        from.to_integer(leaf)
    };
    let (least, greatest) = to.limits();
    if saturates {
        return Ok(to.integer_leaf(value.clamp(least, greatest)));
    }
    if from.is_float() && (from.is_nan(leaf) || !(least..=greatest).contains(&value)) {
        return Err(Problem::Undefined);
    }
    Ok(to.integer_leaf(value))
}

/// Calls `builtin`. Operands beyond its arity are ignored.
pub fn builtin(builtin: Builtin, scalar: Scalar, operands: [u64; 3]) -> Lane {
    if builtin == Builtin::Select {
        let [no, yes, mask] = operands;
        let chosen = scalar.signed().to_integer(mask) < 0;
        Ok(if chosen { yes } else { no })
    } else if scalar.is_float() {
        float_builtin(builtin, scalar, operands.map(|leaf| scalar.to_float(leaf)))
    } else {
        integer_builtin(builtin, scalar, operands)
    }
}

fn float_builtin(builtin: Builtin, scalar: Scalar, [a, b, c]: [f64; 3]) -> Lane {
    let zeros_differ = a == b && a.to_bits() != b.to_bits();
    let result = match builtin {
        Builtin::Fmin | Builtin::Fmax if zeros_differ => return Err(Problem::Undefined),
        Builtin::Copysign if b.is_nan() => return Err(Problem::Undefined),
        Builtin::Fma if scalar == Scalar::Float => {
            f64::from((a as f32).mul_add(b as f32, c as f32))
        }
        Builtin::Fma => a.mul_add(b, c),
        Builtin::Ceil => a.ceil(),
        Builtin::Copysign => a.copysign(b),
        Builtin::Fabs => a.abs(),
        Builtin::Floor => a.floor(),
        Builtin::Fmax => a.max(b),
        Builtin::Fmin => a.min(b),
        Builtin::Rint => a.round_ties_even(),
        Builtin::Sqrt => a.sqrt(),
        Builtin::Trunc => a.trunc(),
        _ => unreachable!("{builtin:?} of floats"),
    };
    float_result(scalar, result)
}

fn integer_builtin(builtin: Builtin, scalar: Scalar, leaves: [u64; 3]) -> Lane {
    let [a, b, c] = leaves.map(|leaf| scalar.to_integer(leaf));
    let (least, greatest) = scalar.limits();
    let bits = scalar.bits();
    let fits_24_bits = |value| (least >> 8..=greatest >> 8).contains(&value);
    let result = match builtin {
        Builtin::Clamp if b > c => return Err(Problem::Undefined),
        Builtin::Mad24 if !fits_24_bits(a) || !fits_24_bits(b) => return Err(Problem::Undefined),
        Builtin::Mad24 if (a * b).max(a * b + c) > greatest || (a * b).min(a * b + c) < least => {
            return Err(Problem::Undefined);
        }
        Builtin::Abs => a.abs(),
        Builtin::AbsDiff => (a - b).abs(),
        Builtin::AddSat => (a + b).clamp(least, greatest),
        Builtin::Bitselect => (a & !c) | (b & c),
        Builtin::Clamp => a.clamp(b, c),
        Builtin::Clz => (leaves[0].leading_zeros() + bits - 64).into(),
        Builtin::Hadd => (a + b) >> 1,
        Builtin::Mad24 => a * b + c,
        Builtin::Max => a.max(b),
        Builtin::Min => a.min(b),
        Builtin::MulHi => a.wrapping_mul(b) >> bits,
        Builtin::Popcount => leaves[0].count_ones().into(),
        Builtin::Rhadd => (a + b + 1) >> 1,
        Builtin::Rotate => {
            let shifted = i128::from(leaves[0]) << (b as u32 % bits);
            shifted | shifted >> bits
        }
        Builtin::SubSat => (a - b).clamp(least, greatest),
        _ => unreachable!("{builtin:?} of integers"),
    };
    Ok(scalar.integer_leaf(result))
}
