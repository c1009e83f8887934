//! The math functions, against MPFR and the specification's bounds.

use std::cmp::Ordering;

use fastrand::Rng;
use rug::Float;
use rug::ops::Pow;

use super::Coverage::{EveryKind, EveryTarget, Extremes};
use super::expectation::Expected::{self, Anything, Bits, Near, NearOrSmall, Nearest};
use super::reference;
use super::samples::{self, Row};
use super::scalar::{DOUBLE, FLOAT, HALF, INT, REALS, Scalar};
use super::table::{Table, check, check_with_options};

type Unary = fn(Float) -> Float;
type Binary = fn(Float, &Float) -> Float;

/// Each with its bound in units in the last place; 0 is for correct rounding.
const UNARY: &[(&str, f64, Unary)] = &[
    ("acos", 4.0, Float::acos),
    ("acosh", 4.0, Float::acosh),
    ("acospi", 5.0, Float::acos_pi),
    ("asin", 4.0, Float::asin),
    ("asinh", 4.0, Float::asinh),
    ("asinpi", 5.0, Float::asin_pi),
    ("atan", 5.0, Float::atan),
    ("atanh", 5.0, Float::atanh),
    ("atanpi", 5.0, Float::atan_pi),
    ("cbrt", 2.0, Float::cbrt),
    ("ceil", 0.0, Float::ceil),
    ("cos", 4.0, Float::cos),
    ("cosh", 4.0, Float::cosh),
    ("cospi", 4.0, Float::cos_pi),
    ("erf", 16.0, Float::erf),
    ("erfc", 16.0, Float::erfc),
    ("exp", 3.0, Float::exp),
    ("exp10", 3.0, Float::exp10),
    ("exp2", 3.0, Float::exp2),
    ("expm1", 3.0, Float::exp_m1),
    ("fabs", 0.0, Float::abs),
    ("floor", 0.0, Float::floor),
    ("log", 3.0, Float::ln),
    ("log10", 3.0, Float::log10),
    ("log1p", 2.0, Float::ln_1p),
    ("log2", 3.0, Float::log2),
    ("logb", 0.0, reference::logb),
    ("rint", 0.0, Float::round_even),
    ("round", 0.0, Float::round),
    ("rsqrt", 2.0, reference::rsqrt),
    ("sin", 4.0, Float::sin),
    ("sinh", 4.0, Float::sinh),
    ("sinpi", 4.0, Float::sin_pi),
    ("tan", 5.0, Float::tan),
    ("tanh", 5.0, Float::tanh),
    ("tanpi", 6.0, Float::tan_pi),
    ("tgamma", 16.0, Float::gamma),
    ("trunc", 0.0, Float::trunc),
];

const BINARY: &[(&str, f64, Binary)] = &[
    ("atan2", 6.0, Float::atan2),
    ("atan2pi", 6.0, Float::atan2_pi),
    ("fdim", 0.0, reference::fdim),
    ("fmod", 0.0, |x, y| x % y),
    ("hypot", 4.0, Float::hypot),
    ("remainder", 0.0, Float::remainder),
];

/// The specification fixes the results for zeros and infinities that can be represented.
fn within(bound: f64, arguments: &[Float], result: Float) -> Expected {
    let special = arguments.iter().all(|argument| !argument.is_normal());
    match bound == 0.0 || (special && result == result.to_f32()) {
        true => Nearest(result),
        false => Near(result),
    }
}

fn unary(ty: Scalar, expression: &str, bound: f64, function: impl Fn(Float) -> Float) -> Table {
    let mut table = Table::new(&[ty]);
    table.bounded(expression, ty, bound, |row| {
        let x = ty.exact(row[0]);
        within(bound, std::slice::from_ref(&x), function(x.clone()))
    });
    table
}

fn binary(mut table: Table, types: [Scalar; 2], name: &str, bound: f64, function: Binary) -> Table {
    table.bounded(&format!("{name}(x, y)"), types[0], bound, |row| {
        let arguments = [types[0].exact(row[0]), types[1].exact(row[1])];
        within(
            bound,
            &arguments,
            function(arguments[0].clone(), &arguments[1]),
        )
    });
    table
}

/// Adds bases with exponents that just fit, where an error in the logarithm counts most.
fn power_table(types @ [ty, exponent_type]: [Scalar; 2]) -> Table {
    let mut rng = Rng::with_seed(2);
    let demanding = |_| {
        // Just below 0.75, the exponent and the mantissa's logarithm cancel most.
        let base = match rng.u8(..4) {
            0 => ty.encode(0.75 - rng.f64() / 32.0),
            _ => samples::random(ty, &mut rng),
        };
        let octaves = f64::from(ty.overflow_exponent()) * (2.0 * rng.f64() - 1.0);
        let exponent = octaves / ty.real(base).abs().log2();
        match exponent_type {
            INT => vec![base, INT.saturate(exponent as i128)],
            _ => vec![base, ty.encode(exponent)],
        }
    };
    let mut rows = samples::rows(&types);
    rows.extend((0..samples::count()).map(demanding));
    Table::with_rows(&types, rows)
}

fn functions_of(ty: Scalar) -> Vec<Table> {
    let mut tables = Vec::new();
    for &(name, bound, function) in UNARY {
        tables.push(unary(ty, &format!("{name}(x)"), bound, function));
    }
    tables.push(unary(
        ty,
        "sqrt(x)",
        if ty == FLOAT { 3.0 } else { 0.0 },
        Float::sqrt,
    ));
    for &(name, bound, function) in BINARY {
        tables.push(binary(
            Table::new(&[ty, ty]),
            [ty, ty],
            name,
            bound,
            function,
        ));
    }
    let powers: [(&str, Scalar, Binary); 4] = [
        ("pow", ty, |x, y| x.pow(y)),
        ("powr", ty, reference::powr),
        ("pown", INT, |x, n| x.pow(n)),
        ("rootn", INT, |x, n| reference::rootn(x, n.to_f64() as i32)),
    ];
    for (name, second, function) in powers {
        tables.push(binary(
            power_table([ty, second]),
            [ty, second],
            name,
            16.0,
            function,
        ));
    }
    let ldexp: Binary = |x, n| x << (n.to_f64() as i32).clamp(-9999, 9999);
    tables.push(binary(
        Table::new(&[ty, INT]),
        [ty, INT],
        "ldexp",
        0.0,
        ldexp,
    ));
    tables.extend([log_gamma(ty), parts(ty), pairs(ty), fused(ty)]);
    tables
}

/// The specification has no bound. This one is ours, and absolute near the negative zeros.
fn log_gamma(ty: Scalar) -> Table {
    let mut table = Table::new(&[ty]);
    table.bounded("lgamma(x)", ty, 24.0, |row| match ty.exact(row[0]) {
        x if x < 0 => NearOrSmall(reference::lgamma(x)),
        x => Near(reference::lgamma(x)),
    });
    table.exact(
        "({ int sign; lgamma_r(x, &sign); sign; })",
        INT,
        |row| match ty.exact(row[0]).ln_abs_gamma() {
            (value, sign) if value.is_finite() => Bits(INT.wrap(sign as i128)),
            _ => Anything,
        },
    );
    table
}

/// The functions that take a real apart.
fn parts(ty: Scalar) -> Table {
    let mut table = Table::new(&[ty]);
    let second = |function: &str, of: &str| format!("({{ {of} s; {function}(x, &s); s; }})");
    let first = |function: &str, of: &str| format!("({{ {of} s; {function}(x, &s); }})");
    let x = |row: &[u64]| ty.exact(row[0]);

    table.exact(&first("fract", ty.name), ty, |row| {
        Nearest(reference::fract(x(row), ty.digits()))
    });
    table.exact(&second("fract", ty.name), ty, |row| Nearest(x(row).floor()));
    table.exact(&first("modf", ty.name), ty, |row| Nearest(x(row).fract()));
    table.exact(&second("modf", ty.name), ty, |row| Nearest(x(row).trunc()));
    let exponent = |row: &[u64]| x(row).get_exp().unwrap_or(0);
    table.exact(&first("frexp", "int"), ty, |row| {
        Nearest(x(row) >> exponent(row))
    });
    table.exact(&second("frexp", "int"), INT, |row| {
        Bits(INT.wrap(exponent(row).into()))
    });
    table.exact("ilogb(x)", INT, |row| {
        let exponent = reference::logb(x(row)).to_i32_saturating();
        Bits(INT.wrap(exponent.unwrap_or(i32::MAX).into()))
    });
    table.bounded(&first("sincos", ty.name), ty, 4.0, |row| Near(x(row).sin()));
    table.bounded(&second("sincos", ty.name), ty, 4.0, |row| {
        Near(x(row).cos())
    });
    table
}

/// The functions of two reals whose results are exact.
fn pairs(ty: Scalar) -> Table {
    let mut table = Table::new(&[ty, ty]);
    let mut choice = |expression: &str, choose: &dyn Fn(f64, f64) -> f64| {
        table.exact(expression, ty, |row| {
            match (ty.real(row[0]), ty.real(row[1])) {
                (0.0, 0.0) => Anything,
                (x, y) => Nearest(DOUBLE.exact(choose(x, y).to_bits())),
            }
        });
    };
    choice("fmin(x, y)", &f64::min);
    choice("fmax(x, y)", &f64::max);
    let by_magnitude = |x: f64, y: f64, wanted| match x.abs().partial_cmp(&y.abs()) {
        Some(order) if order.is_ne() => Some(if order == wanted { x } else { y }),
        _ => None,
    };
    choice("minmag(x, y)", &|x, y| {
        by_magnitude(x, y, Ordering::Less).unwrap_or(x.min(y))
    });
    choice("maxmag(x, y)", &|x, y| {
        by_magnitude(x, y, Ordering::Greater).unwrap_or(x.max(y))
    });
    choice("copysign(x, y)", &f64::copysign);
    choice("nextafter(x, y)", &|x, y| match (x.partial_cmp(&y), ty) {
        (None, _) => f64::NAN,
        (Some(Ordering::Equal), _) => y,
        (_, HALF) if x == 0.0 => HALF.real(1).copysign(y),
        (_, HALF) if (x < y) == (x > 0.0) => HALF.real(HALF.encode(x) + 1),
        (_, HALF) => HALF.real(HALF.encode(x) - 1),
        (_, FLOAT) if x < y => (x as f32).next_up().into(),
        (_, FLOAT) => (x as f32).next_down().into(),
        _ if x < y => x.next_up(),
        _ => x.next_down(),
    });
    table.exact("({ int q; remquo(x, y, &q); q; })", INT, |row| {
        let bits = reference::quotient_bits(&ty.exact(row[0]), &ty.exact(row[1]));
        Bits(INT.wrap(bits.unwrap_or(0).into()))
    });
    table
}

/// `fma`, with rows that cancel and rows whose result is denormal.
fn fused(ty: Scalar) -> Table {
    let mut rows = samples::rows(&[ty; 3]);
    let tiny = ty.real(1 << (ty.digits() - 1));
    let derived = |row: &Row| {
        let [x, y, z] = [0, 1, 2].map(|at| ty.real(row[at]));
        [[x, y, -x * y], [x, tiny * y / x, tiny * z]].map(|row| row.map(|v| ty.encode(v)).to_vec())
    };
    rows.extend(rows.iter().flat_map(derived).collect::<Vec<_>>());
    let mut table = Table::with_rows(&[ty; 3], rows);
    table.exact("fma(x, y, z)", ty, |row| {
        let [x, y, z] = [0, 1, 2].map(|at| ty.exact(row[at]));
        Nearest(reference::fma(&x, &y, &z))
    });
    table
}

#[test]
fn float_functions_are_within_their_bounds() {
    check(EveryTarget, &functions_of(FLOAT));
}

#[test]
fn double_functions_are_within_their_bounds() {
    check(EveryTarget, &functions_of(DOUBLE));
}

/// Programs' own tests, PyOpenCL's among them, expect more here than the specification does.
#[test]
fn steep_arc_tangents_are_within_about_one_unit() {
    let rows = (0..4096).map(|step| vec![FLOAT.encode(1.6 + f64::from(step) / 1000.0)]);
    let mut table = Table::with_rows(&[FLOAT], rows.collect());
    table.bounded("atan(x)", FLOAT, 1.2, |row| {
        Near(FLOAT.exact(row[0]).atan())
    });
    check(Extremes, &[table]);
}

#[test]
fn half_functions_are_within_their_bounds() {
    let mut tables = functions_of(HALF);
    let operators: [(&str, Binary); 4] = [
        ("x + y", |x, y| x + y),
        ("-(x - y)", |x, y| -(x - y)),
        ("x * y", |x, y| x * y),
        ("((half4)(1, y, x, 2) / (half4)y).z", |x, y| x / y),
    ];
    let mut table = Table::new(&[HALF, HALF]);
    for (expression, operator) in operators {
        table.exact(expression, HALF, |row| {
            Nearest(operator(HALF.exact(row[0]), &HALF.exact(row[1])))
        });
    }
    tables.push(table);
    check(EveryKind, &tables);
}

/// The bounds would allow a sine above 1, of which `asin` or `sqrt(1 - s * s)` then makes NaN.
#[test]
fn sines_reach_one_and_never_pass_it() {
    let tables = REALS.map(|ty| {
        let step = 2f64.powi(-ty.digits() / 2 - 10);
        let rows = (0..4096).map(|count| vec![ty.encode(f64::from(count) * step)]);
        let mut table = Table::with_rows(&[ty], rows.collect());
        let (pi, one) = (format!("({})M_PI", ty.name), ty.encode(1.0));
        for peak in [
            "cos(x)".into(),
            "cospi(x / 4)".into(),
            "sinpi(0.5f + x / 4)".into(),
            format!("sin({pi} / 2 - x)"),
            format!("-sin(x - {pi} / 2)"),
            format!("-cos({pi} + x)"),
        ] {
            table.exact(&format!("{peak} <= 1"), INT, |_| Bits(1));
            table.exact(&peak, ty, |row| match row[0] {
                0 => Bits(one),
                _ => Anything,
            });
        }
        table
    });
    check(EveryTarget, &tables);
}

/// The native_ forms have no bound in the specification, so this holds them to the half_ forms', and
/// lets their error be absolute where a GPU's is.
#[test]
fn fast_functions_have_eleven_bits() {
    const BOUND: f64 = 8192.0;
    let functions: [(&str, f32, Unary); 12] = [
        ("cos", 65536.0, Float::cos),
        ("sin", 65536.0, Float::sin),
        ("tan", 65536.0, Float::tan),
        ("exp", f32::INFINITY, Float::exp),
        ("exp2", f32::INFINITY, Float::exp2),
        ("exp10", f32::INFINITY, Float::exp10),
        ("log", f32::INFINITY, Float::ln),
        ("log2", f32::INFINITY, Float::log2),
        ("log10", f32::INFINITY, Float::log10),
        ("recip", f32::INFINITY, Float::recip),
        ("rsqrt", f32::INFINITY, reference::rsqrt),
        ("sqrt", f32::INFINITY, Float::sqrt),
    ];
    // All of them may flush denormals.
    let is_denormal =
        |value: &Float| value.is_normal() && *value.as_abs() < 2.0 * f32::MIN_POSITIVE;
    let mut table = Table::new(&[FLOAT]);
    for (name, limit, function) in functions {
        let defined = |row: &[u64], limit: f32| {
            let x = FLOAT.exact(row[0]);
            let result = function(x.clone());
            (*x.as_abs() <= limit && !is_denormal(&x) && !is_denormal(&result)).then_some(result)
        };
        let near = |result: Float| {
            if result.is_zero() {
                Anything
            } else {
                Near(result)
            }
        };
        table.bounded(&format!("half_{name}(x)"), FLOAT, BOUND, |row| {
            defined(row, limit).map_or(Anything, near)
        });
        let limit = if name == "tan" { 1.5 } else { 100.0 };
        table.bounded(&format!("native_{name}(x)"), FLOAT, BOUND, |row| {
            defined(row, limit)
                .filter(Float::is_normal)
                .map_or(Anything, NearOrSmall)
        });
    }
    for name in ["half_sin", "half_cos"] {
        let bounded = format!("!isfinite(x) || fabs({name}(x)) <= 1");
        table.exact(&bounded, INT, |_| Bits(1));
    }
    table.exact("!isfinite(x) || !isnan(half_tan(x))", INT, |_| Bits(1));
    let mut powers = power_table([FLOAT; 2]);
    powers.bounded("half_powr(x, y)", FLOAT, BOUND, |row| {
        let (x, y) = (FLOAT.exact(row[0]), FLOAT.exact(row[1]));
        let result = reference::powr(x.clone(), &y);
        if [&x, &y, &result].into_iter().any(is_denormal) {
            Anything
        } else {
            Near(result)
        }
    });
    check(EveryTarget, &[table, powers]);
}

#[test]
fn relaxed_functions_are_within_their_bounds() {
    let mut table = Table::new(&[FLOAT, FLOAT]);
    for (expression, function) in [("sin(x)", Float::sin as Unary), ("cos(x)", Float::cos)] {
        table.bounded(expression, FLOAT, 4096.0, |row| match FLOAT.exact(row[0]) {
            x if x.is_normal() && *x.as_abs() < 100 => NearOrSmall(function(x)),
            _ => Anything,
        });
    }
    table.bounded("pow(x, y)", FLOAT, 8192.0, |row| {
        let (x, y) = (FLOAT.exact(row[0]), FLOAT.exact(row[1]));
        let result = x.clone().pow(&y);
        let defined = x.is_normal() && y.is_finite() && result.to_f32().is_normal();
        if defined { Near(result) } else { Anything }
    });
    check_with_options(Extremes, "-cl-fast-relaxed-math", &[table]);
}

#[test]
fn geometric_functions_survive_huge_and_tiny_vectors() {
    let tables = REALS.map(|ty| {
        let mut rows = samples::rows(&[ty; 3]);
        // Beside an element whose square overflows, these have denormal shares.
        let huge = 2f64.powi(ty.overflow_exponent() / 2);
        let lopsided = |shift| vec![1.7 / huge / 2f64.powi(shift), 1.3 * huge, 1.0];
        let encode = |row: Vec<f64>| row.into_iter().map(|x| ty.encode(x)).collect();
        rows.extend((0..ty.digits()).map(lopsided).map(encode));
        let mut table = Table::with_rows(&[ty; 3], rows);
        let vector = |row: &[u64]| [0, 1, 2].map(|at| ty.exact(row[at]));
        let name = ty.name;
        table.bounded(&format!("length(({name}3)(x, y, z))"), ty, 4.25, |row| {
            Near(reference::length(&vector(row)))
        });
        table.bounded(
            &format!("normalize(({name}4)(x, y, 0, z)).x"),
            ty,
            6.0,
            |row| Near(reference::direction(&vector(row))),
        );
        table
    });
    check(Extremes, &tables);
}
