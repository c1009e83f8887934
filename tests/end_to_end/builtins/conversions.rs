//! Conversions in every rounding mode, and half-precision storage.

use rug::Float;
use rug::float::Round;

use super::Coverage::{EveryTarget, Extremes};
use super::expectation::Expected::{Anything, Bits, Nearest};
use super::samples;
use super::scalar::{DOUBLE, FLOAT, HALF, INTEGERS, Kind, REALS, Scalar, USHORT, whole};
use super::table::{Table, check};

const MODES: [(&str, Round); 4] = [
    ("_rte", Round::Nearest),
    ("_rtz", Round::Zero),
    ("_rtp", Round::Up),
    ("_rtn", Round::Down),
];

/// Each suffix with its mode, where no suffix means `usual`.
fn modes(usual: Round) -> impl Iterator<Item = (&'static str, Round)> {
    [("", usual)].into_iter().chain(MODES)
}

fn integer(x: Float, mode: Round) -> Option<i128> {
    let rounded = whole(x, mode);
    // A rounded real still fits a double, and the cast saturates.
    (!rounded.is_nan()).then(|| rounded.to_f64() as i128)
}

fn conversions_from(from: Scalar) -> Table {
    let mut table = Table::new(&[from]);
    for to in INTEGERS {
        // Between integers the mode changes nothing, so the default stands for all.
        let count = if from.kind == Kind::Real {
            MODES.len() + 1
        } else {
            1
        };
        for (suffix, mode) in modes(Round::Zero).take(count) {
            let value = |row: &[u64]| match from.kind {
                Kind::Real => integer(from.exact(row[0]), mode),
                _ => Some(from.integer(row[0])),
            };
            table.exact(&format!("convert_{}_sat{suffix}(x)", to.name), to, |row| {
                Bits(to.saturate(value(row).unwrap_or(0)))
            });
            let fits = |value: &i128| (to.smallest()..=to.largest()).contains(value);
            table.exact(&format!("convert_{}{suffix}(x)", to.name), to, |row| {
                let defined = value(row).filter(|value| from.kind != Kind::Real || fits(value));
                defined.map_or(Anything, |value| Bits(to.wrap(value)))
            });
        }
    }
    for to in REALS.into_iter().chain([HALF]) {
        for (suffix, mode) in modes(Round::Nearest) {
            table.exact(&format!("convert_{}{suffix}(x)", to.name), to, |row| {
                Nearest(Float::with_val(53, to.rounded(&from.exact(row[0]), mode)))
            });
        }
    }
    table
}

#[test]
fn conversions_round_and_saturate() {
    let types = INTEGERS.into_iter().chain(REALS).chain([HALF]);
    check(Extremes, &types.map(conversions_from).collect::<Vec<_>>());
}

const HALF_INFINITY: u64 = 0x7c00;
const HALF_SIGN: u64 = 0x8000;

/// The value of a half's magnitude, with infinity as the value after the largest.
fn half_magnitude(bits: u64) -> f64 {
    match (bits >> 10, bits & 0x3ff) {
        (0, mantissa) => mantissa as f64 * 2f64.powi(-24),
        (exponent, mantissa) => (mantissa + 1024) as f64 * 2f64.powi(exponent as i32 - 25),
    }
}

/// Rounds by searching `halves`, which lists every finite magnitude.
fn to_half(halves: &[f64], x: f64, mode: Round) -> u64 {
    let below = halves.partition_point(|&half| half <= x.abs()) as u64 - 1;
    let middle = f64::midpoint(half_magnitude(below), half_magnitude(below + 1));
    let inexact = half_magnitude(below) != x.abs();
    let away = match mode {
        _ if x.is_infinite() => true,
        Round::Nearest => x.abs() > middle || (x.abs() == middle && below % 2 == 1),
        Round::Up => inexact && x > 0.0,
        Round::Down => inexact && x < 0.0,
        _ => false,
    };
    below + u64::from(away) + if x.is_sign_negative() { HALF_SIGN } else { 0 }
}

fn half_stores(ty: Scalar) -> Table {
    let halves: Vec<f64> = (0..HALF_INFINITY).map(half_magnitude).collect();
    let mut rows = samples::rows(&[ty]);
    for bits in (0..HALF_INFINITY).rev().step_by(37) {
        let (half, next) = (half_magnitude(bits), half_magnitude(bits + 1));
        for value in [
            next,
            -next,
            f64::midpoint(half, next),
            -f64::midpoint(half, next),
        ] {
            rows.extend((0..3).map(|step| vec![ty.encode(value) + step - 1]));
        }
    }
    let mut table = Table::with_rows(&[ty], rows);
    for (suffix, mode) in modes(Round::Nearest) {
        // Any NaN will do, so they are all turned into one.
        let expression = format!(
            "({{ ushort h; vstore_half{suffix}(x, 0, (half *)&h); (h & 0x7fff) > 0x7c00 ? 0xffff : h; }})"
        );
        table.exact(&expression, USHORT, |row| match ty.real(row[0]) {
            x if x.is_nan() => Bits(0xffff),
            x => Bits(to_half(&halves, x, mode)),
        });
    }
    table
}

#[test]
fn halves_load_exactly_and_store_in_every_mode() {
    let every_half = (0..=0xffff).map(|bits| vec![bits]).collect();
    let mut loads = Table::with_rows(&[USHORT], every_half);
    loads.exact("vload_half(0, (half *)&x)", FLOAT, |row| {
        let magnitude = match row[0] & !HALF_SIGN {
            HALF_INFINITY => f64::INFINITY,
            bits if bits > HALF_INFINITY => f64::NAN,
            bits => half_magnitude(bits),
        };
        Nearest(Float::with_val(
            24,
            if row[0] < HALF_SIGN {
                magnitude
            } else {
                -magnitude
            },
        ))
    });
    check(
        EveryTarget,
        &[loads, half_stores(FLOAT), half_stores(DOUBLE)],
    );
}
