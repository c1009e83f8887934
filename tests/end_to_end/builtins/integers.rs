//! The integer functions, against arithmetic that cannot overflow.

use super::Coverage::Extremes;
use super::expectation::Expected::{Anything, Bits};
use super::scalar::{INTEGERS, Scalar};
use super::table::{Table, check, check_with_options};

/// The upper half of a product. Only two `ulong`s can overflow an `i128`.
fn high_product(ty: Scalar, x: i128, y: i128) -> i128 {
    match x.checked_mul(y) {
        Some(product) => product >> ty.bits,
        None => ((x as u128 * y as u128) >> ty.bits) as i128,
    }
}

fn functions_of(ty: Scalar) -> Table {
    let mut table = Table::new(&[ty; 3]);
    let mut add = |expression: &str, function: &dyn Fn(i128, i128, i128) -> i128| {
        table.exact(expression, ty, |row| {
            let [x, y, z] = [0, 1, 2].map(|at| ty.integer(row[at]));
            Bits(ty.wrap(function(x, y, z)))
        });
    };
    let saturated = |value: i128| value.clamp(ty.smallest(), ty.largest());
    let unused_bits = 64 - ty.bits;

    add("abs(x)", &|x, _, _| x.abs());
    add("abs_diff(x, y)", &|x, y, _| (x - y).abs());
    add("add_sat(x, y)", &|x, y, _| saturated(x + y));
    add("sub_sat(x, y)", &|x, y, _| saturated(x - y));
    add("hadd(x, y)", &|x, y, _| (x + y) >> 1);
    add("rhadd(x, y)", &|x, y, _| (x + y + 1) >> 1);
    add("clamp(x, min(y, z), max(y, z))", &|x, y, z| {
        x.clamp(y.min(z), y.max(z))
    });
    add("clz(x)", &|x, _, _| {
        (ty.wrap(x).leading_zeros() - unused_bits).into()
    });
    add("ctz(x)", &|x, _, _| x.trailing_zeros().min(ty.bits).into());
    add("popcount(x)", &|x, _, _| ty.wrap(x).count_ones().into());
    add("mul_hi(x, y)", &|x, y, _| high_product(ty, x, y));
    add("mad_hi(x, y, z)", &|x, y, z| high_product(ty, x, y) + z);
    add("mad_sat(x, y, z)", &|x, y, z| {
        saturated(x.saturating_mul(y).saturating_add(z))
    });
    add("rotate(x, y)", &|x, y, _| {
        let shifted = u128::from(ty.wrap(x)) << y.rem_euclid(ty.bits.into());
        (shifted | shifted >> ty.bits) as i128
    });
    add("bitselect(x, y, z)", &|x, y, z| (x & !z) | (y & z));
    add("select(x, y, z)", &|x, y, z| if z == 0 { x } else { y });
    if ty.bits == 32 {
        add("mad24(x >> 8, y >> 8, z)", &|x, y, z| {
            (x >> 8) * (y >> 8) + z
        });
    }
    if let Some(&wide) = INTEGERS
        .iter()
        .find(|wide| (wide.bits, wide.kind) == (2 * ty.bits, ty.kind))
    {
        let expression = format!("upsample(x, ({})y)", ty.unsigned().name);
        table.exact(&expression, wide, |row| Bits(row[0] << ty.bits | row[1]));
    }
    table
}

#[test]
fn integer_functions_are_exact() {
    let tables = INTEGERS.map(functions_of);
    check_with_options(Extremes, "-cl-std=CL3.0", &tables);
}

#[test]
fn division_by_zero_and_overflow_spare_the_other_lanes() {
    let tables = INTEGERS.map(|ty| {
        let mut table = Table::new(&[ty; 2]);
        for (expression, operation) in [
            ("x / y", i128::checked_div as fn(_, _) -> _),
            ("x % y", i128::checked_rem),
        ] {
            table.exact(expression, ty, |row| {
                let (x, y) = (ty.integer(row[0]), ty.integer(row[1]));
                match operation(x, y) {
                    Some(result) if (x, y) != (ty.smallest(), -1) => Bits(ty.wrap(result)),
                    _ => Anything,
                }
            });
        }
        table
    });
    check(Extremes, &tables);
}
