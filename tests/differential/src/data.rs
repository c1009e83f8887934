//! Random numbers of each type, for literals, arguments and buffers.

use fastrand::Rng;

use crate::case::Contents;
use crate::types::Scalar;

/// A leaf that is often small, or at the edge of its type.
pub fn random_leaf(random: &mut Rng, scalar: Scalar, contents: Contents) -> u64 {
    if contents == Contents::Small {
        return scalar.integer_leaf(random.i128(0..16));
    }
    if scalar.is_float() {
        let specials = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, -0.0];
        return scalar.float_leaf(match random.u8(..8) {
            0 if contents == Contents::Any => specials[random.usize(..specials.len())],
            0..=2 => f64::from(random.i8(-40..40)) / 4.0,
            _ => (random.f64() - 0.5) * 100.0,
        });
    }
    let (least, greatest) = scalar.limits();
    scalar.integer_leaf(match random.u8(..16) {
        0 => least + random.i128(0..2),
        1 => greatest - random.i128(0..2),
        2 => (1 << random.u32(..scalar.bits())) - random.i128(0..2),
        3..=7 => random.i128(0..20),
        8..=10 => random.i128(-200..200),
        _ => random.i128(..),
    })
}

/// What a buffer holds at `position` before the launch, which needs no knowledge of its size.
pub fn buffer_leaf(buffer: usize, position: i64, scalar: Scalar, contents: Contents) -> u64 {
    let mut random = Rng::with_seed(((buffer as u64) << 40).wrapping_add_signed(position));
    random_leaf(&mut random.fork(), scalar, contents)
}
