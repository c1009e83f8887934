//! What a result should be, and how far it is from that.

use rug::Float;
use rug::float::Round;

use super::scalar::{DOUBLE, Scalar};

pub enum Expected {
    /// The specification leaves it open.
    Anything,
    Bits(u64),
    /// The real nearest to this, with the same sign if it is zero.
    Nearest(Float),
    /// A real within the expression's bound of this, in units in the last place.
    Near(Float),
    /// The same, but the units are those of the larger of this and 1.
    NearOrSmall(Float),
}

impl Expected {
    /// The error of `got` in units in the last place; infinite if it is simply wrong.
    pub fn error(&self, ty: Scalar, got: u64, may_flush: bool) -> f64 {
        let verdict = |right: bool| if right { 0.0 } else { f64::INFINITY };
        let (wanted, smallest_exponent) = match self {
            Expected::Anything => return 0.0,
            Expected::Bits(bits) => return verdict(got == *bits),
            Expected::Nearest(wanted) | Expected::Near(wanted) => {
                (wanted, 3 - ty.overflow_exponent())
            }
            Expected::NearOrSmall(wanted) => (wanted, 1),
        };
        let got = ty.real(got);
        let nearest = ty.rounded(wanted, Round::Nearest);
        if wanted.is_nan() || got.is_nan() {
            return verdict(wanted.is_nan() && got.is_nan());
        }
        if may_flush && ty != DOUBLE && got == 0.0 && nearest.abs() <= f64::from(f32::MIN_POSITIVE)
        {
            return 0.0;
        }
        // MPFR calls every finite number but zero normal.
        if matches!(self, Expected::Nearest(_)) || !wanted.is_normal() {
            return verdict(got.to_bits() == nearest.to_bits());
        }
        if got.is_infinite() && got == nearest {
            return 0.0;
        }
        // Infinity counts as the value after the largest.
        let got = match got.is_infinite() {
            true => Float::with_val(53, got.signum()) << ty.overflow_exponent(),
            false => Float::with_val(53, got),
        };
        let exponent = wanted.get_exp().expect("it is finite and not zero");
        let unit = exponent.max(smallest_exponent) - ty.digits();
        (Float::with_val(53, wanted - &got) >> unit).to_f64().abs()
    }
}
