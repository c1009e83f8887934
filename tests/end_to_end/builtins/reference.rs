//! The math functions that MPFR lacks, or defines otherwise than OpenCL does.

use rug::Float;
use rug::float::Special;
use rug::ops::Pow;

use super::scalar::PRECISION;

/// Enough bits to hold any sum of products of doubles.
const EXACT: u32 = 4400;

fn nan() -> Float {
    Float::with_val(PRECISION, Special::Nan)
}

pub fn rsqrt(x: Float) -> Float {
    // MPFR's own gives +infinity for -0.
    x.sqrt().recip()
}

pub fn lgamma(x: Float) -> Float {
    x.ln_abs_gamma().0
}

pub fn logb(x: Float) -> Float {
    match x.get_exp() {
        Some(exponent) => Float::with_val(PRECISION, exponent - 1),
        None => x.abs().log2(),
    }
}

pub fn powr(x: Float, y: &Float) -> Float {
    let indeterminate = (!x.is_normal() && y.is_zero()) || (x == 1 && y.is_infinite());
    if x < 0 || x.is_nan() || y.is_nan() || indeterminate {
        return nan();
    }
    x.abs().pow(y)
}

pub fn rootn(x: Float, n: i32) -> Float {
    if n == 0 || (x < 0 && n % 2 == 0) {
        return nan();
    }
    let root = (x.clone().abs().ln() / n).exp();
    if n % 2 == 0 { root } else { root.copysign(&x) }
}

pub fn fdim(x: Float, y: &Float) -> Float {
    Float::with_val(EXACT, x).positive_diff(y)
}

pub fn fma(x: &Float, y: &Float, z: &Float) -> Float {
    Float::with_val(EXACT, x.mul_add_ref(y, z))
}

/// `x - floor(x)`, kept below 1 for a type of this many digits.
pub fn fract(x: Float, digits: i32) -> Float {
    if x.is_zero() || x.is_infinite() {
        return Float::new(PRECISION).copysign(&x);
    }
    let fraction = Float::with_val(EXACT, &x) - x.floor();
    let limit: Float = 1 - (Float::with_val(PRECISION, 1) >> digits);
    if fraction > limit { limit } else { fraction }
}

/// The last seven bits of the quotient that goes with `remainder`, with its sign.
pub fn quotient_bits(x: &Float, y: &Float) -> Option<i32> {
    let whole = (Float::with_val(EXACT, x) - x.clone().remainder(y)) / y;
    (whole % 128u32).to_i32_saturating()
}

pub fn length(elements: &[Float]) -> Float {
    Float::with_val(PRECISION, Float::dot(elements.iter().zip(elements))).sqrt()
}

/// The first element of the normalised vector.
pub fn direction(elements: &[Float]) -> Float {
    if elements.iter().any(Float::is_nan) {
        return nan();
    }
    if elements.iter().all(Float::is_zero) {
        return elements[0].clone();
    }
    if elements.iter().any(Float::is_infinite) {
        let unit = |x: &Float| Float::with_val(PRECISION, u8::from(x.is_infinite())).copysign(x);
        return direction(&elements.iter().map(unit).collect::<Vec<_>>());
    }
    elements[0].clone() / length(elements)
}
