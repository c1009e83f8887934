//! Seeded arguments: the awkward values of each type, and random ones of every size.

use std::f64::consts::FRAC_PI_2;

use fastrand::Rng;

use super::scalar::{Kind, Scalar};

pub type Row = Vec<u64>;

/// How many random rows a table gets. `make test-builtins` asks for more.
pub fn count() -> usize {
    std::env::var("CROSSCL_TEST_SAMPLES").map_or(1500, |text| text.parse().expect("a number"))
}

/// Combinations of awkward values, then random rows.
pub fn rows(types: &[Scalar]) -> Vec<Row> {
    let mut rng = Rng::with_seed(1);
    let mut rows: Vec<Row> = vec![Vec::new()];
    for &ty in types {
        let values = awkward(ty);
        let extend = |row: &Row| -> Vec<Row> {
            let longer = |&value| [&row[..], &[value]].concat();
            values.iter().map(longer).collect()
        };
        rows = rows.iter().flat_map(extend).collect();
    }
    // Shuffled, so that special cases share their vectors with ordinary ones.
    rng.shuffle(&mut rows);
    rows.truncate(count().max(3000));
    rows.extend((0..count()).map(|_| types.iter().map(|&ty| random(ty, &mut rng)).collect()));
    rng.shuffle(&mut rows);
    // Sorted, so that whole vectors also take the common path alone.
    let ordinary = |index| types.iter().map(move |&ty| ordinary(ty, index)).collect();
    rows.extend((0..256).map(ordinary));
    rows
}

fn ordinary(ty: Scalar, index: u32) -> u64 {
    match ty.kind {
        Kind::Real => ty.encode(0.03 + f64::from(index) / 130.0),
        _ => (index / 4).into(),
    }
}

fn awkward(ty: Scalar) -> Vec<u64> {
    if ty.kind != Kind::Real {
        let (low, high) = (ty.smallest(), ty.largest());
        let values = [
            0,
            1,
            2,
            3,
            -1,
            -2,
            -3,
            low,
            low + 1,
            high,
            high - 1,
            high / 2 + 1,
        ];
        return values.map(|value| ty.wrap(value)).to_vec();
    }
    let all_integers = 2f64.powi(ty.digits() - 1);
    let values = [
        0.0,
        0.25,
        0.5,
        1.0,
        1.5,
        2.0,
        2.5,
        3.0,
        1e10,
        all_integers + 1.0,
    ];
    let [half, one, infinity, nan] = [0.5, 1.0, f64::INFINITY, f64::NAN].map(|x| ty.encode(x));
    let smallest_normal = 1 << (ty.digits() - 1);
    let largest = infinity - 1;
    let neighbours = [
        1,
        3,
        smallest_normal,
        half - 1,
        one - 1,
        one + 1,
        largest,
        infinity,
        nan,
    ];
    let magnitudes = values
        .map(|value| ty.encode(value))
        .into_iter()
        .chain(neighbours);
    magnitudes
        .flat_map(|bits| [bits, bits | 1 << (ty.bits - 1)])
        .collect()
}

pub fn random(ty: Scalar, rng: &mut Rng) -> u64 {
    let bits = ty.wrap(rng.u64(..).into());
    if ty.kind != Kind::Real {
        let shift = if rng.bool() { 0 } else { rng.u32(..ty.bits) };
        return ty.wrap(ty.integer(bits) >> shift);
    }
    let unit = 2.0 * rng.f64() - 1.0;
    let count = (rng.i64(..) >> rng.u32(34..64)) as f64;
    ty.encode(match rng.u8(..9) {
        // MPFR has no signalling NaNs, and the specification lets them act as quiet ones.
        0 if !ty.real(bits).is_nan() => return bits,
        1 => 4.0 * unit,
        2 => 40.0 * unit,
        3 => 1.1 * f64::from(ty.overflow_exponent()) * unit,
        4 => unit * 2f64.powi(rng.i32(-30..66)),
        5 => 1.0 + unit * 2f64.powi(-rng.i32(0..ty.digits())),
        6 => count * FRAC_PI_2,
        7 => count / 2.0,
        _ => unit,
    })
}
