//! Relational and common functions, and the ways in which vector overloads differ from scalar ones.

use super::Coverage::Extremes;
use super::expectation::Expected::{Anything, Bits, Nearest};
use super::scalar::{INT, REALS, Scalar, UINT};
use super::table::{Table, check};

fn relations_of(ty: Scalar) -> Table {
    let mut table = Table::new(&[ty; 2]);
    let smallest_normal = ty.real(1 << (ty.digits() - 1));
    let mut add = |name: &str, arguments: &str, holds: &dyn Fn(f64, f64) -> bool| {
        let truth = |row: &[u64]| i128::from(holds(ty.real(row[0]), ty.real(row[1])));
        table.exact(&format!("{name}({arguments})"), INT, |row| {
            Bits(INT.wrap(truth(row)))
        });
        let vectors = arguments.replace('x', &format!("({}3)(0, x, 1)", ty.name));
        let vectors = vectors.replace('y', &format!("({}3)(2, y, 1)", ty.name));
        table.exact(&format!("{name}({vectors}).y"), INT, |row| {
            Bits(INT.wrap(-truth(row)))
        });
    };
    add("isequal", "x, y", &|x, y| x == y);
    add("isnotequal", "x, y", &|x, y| x != y);
    add("isgreater", "x, y", &|x, y| x > y);
    add("isgreaterequal", "x, y", &|x, y| x >= y);
    add("isless", "x, y", &|x, y| x < y);
    add("islessequal", "x, y", &|x, y| x <= y);
    add("islessgreater", "x, y", &|x, y| {
        x.partial_cmp(&y).is_some_and(|order| order.is_ne())
    });
    add("isordered", "x, y", &|x, y| x.partial_cmp(&y).is_some());
    add("isunordered", "x, y", &|x, y| x.partial_cmp(&y).is_none());
    add("isfinite", "x", &|x, _| x.is_finite());
    add("isinf", "x", &|x, _| x.is_infinite());
    add("isnan", "x", &|x, _| x.is_nan());
    add("isnormal", "x", &|x, _| {
        x.is_finite() && x.abs() >= smallest_normal
    });
    table.exact("signbit(x)", INT, |row| Bits(row[0] >> (ty.bits - 1)));
    table
}

/// On small whole numbers, every one of these is exact.
fn arithmetic_of(ty: Scalar) -> Table {
    let number = |index: u32| ty.encode(f64::from(index % 9) - 4.0);
    let rows = (0..9 * 9 * 9).map(|index| [index, index / 9, index / 81].map(number).to_vec());
    let mut table = Table::with_rows(&[ty; 3], rows.collect());
    let mut add = |expression: &str, function: &dyn Fn(f64, f64, f64) -> f64| {
        // Adding zero hides the sign of a zero.
        let expression = format!("{} + 0", expression.replace('T', ty.name));
        table.exact(&expression, ty, |row| {
            let [x, y, z] = [0, 1, 2].map(|at| ty.real(row[at]));
            Nearest(ty.exact(ty.encode(function(x, y, z) + 0.0)))
        });
    };
    add("clamp((T2)(0, x), min(y, z), max(y, z)).y", &|x, y, z| {
        x.clamp(y.min(z), y.max(z))
    });
    add("mix((T4)x, (T4)y, z / 4).w", &|x, y, z| {
        x + (y - x) * z / 4.0
    });
    add("step(x, (T2)(z, y)).y", &|x, y, _| f64::from(y >= x));
    add("smoothstep(y, y + 4, x)", &|x, y, _| {
        let t = ((x - y) / 4.0).clamp(0.0, 1.0);
        t * t * (3.0 - 2.0 * t)
    });
    add("sign(x)", &|x, _, _| x.clamp(-1.0, 1.0));
    add("mad(x, y, z)", &|x, y, z| x * y + z);
    add("rint(degrees(x))", &|x, _, _| x.to_degrees().round());
    add("rint(radians(100 * x))", &|x, _, _| {
        (100.0 * x).to_radians().round()
    });
    add("dot((T4)(x, y, z, 2), (T4)(3, 5, x, y))", &|x, y, z| {
        3.0 * x + 7.0 * y + z * x
    });
    add(
        "dot(cross((T3)(x, y, z), (T3)(1, 2, 3)), (T3)(1, 32, 1024))",
        &|x, y, z| (3.0 * y - 2.0 * z) + 32.0 * (z - 3.0 * x) + 1024.0 * (2.0 * x - y),
    );
    add(
        "rint(distance((T2)(3 * x, y), (T2)(0, y + 4 * x)))",
        &|x, _, _| 5.0 * x.abs(),
    );
    add("rint(fast_length((float2)(3 * x, 4 * x)))", &|x, _, _| {
        5.0 * x.abs()
    });
    add(
        "rint(5 * fast_normalize((float2)(3 * x, 4 * x)).y)",
        &|x, _, _| 4.0 * x.clamp(-1.0, 1.0),
    );
    add(
        "({ T3 whole; fract((T3)(x, y, z / 2), &whole); whole.z; })",
        &|_, _, z| (z / 2.0).floor(),
    );
    table
}

fn selections() -> Table {
    let mut table = Table::new(&[UINT; 3]);
    let negative = |bits: u64| bits >> 31 == 1;
    table.exact("select((uint2)x, (uint2)y, (int2)(0, z)).y", UINT, |row| {
        Bits(if negative(row[2]) { row[1] } else { row[0] })
    });
    table.exact("any((int3)(x, y, z))", INT, |row| {
        Bits(row.iter().any(|&bits| negative(bits)).into())
    });
    table.exact("all((int8)(-1, x, -2, -3, y, -4, -5, z))", INT, |row| {
        Bits(row.iter().all(|&bits| negative(bits)).into())
    });
    table.exact(
        "shuffle((uint4)(x, 7, y, 9), (uint8)(0, 0, 0, 0, 0, z, 0, 0)).s5",
        UINT,
        |row| Bits([row[0], 7, row[1], 9][row[2] as usize % 4]),
    );
    table.exact(
        "shuffle2((uchar2)(x, 7), (uchar2)(y, 9), (uchar16)z).sb",
        UINT,
        |row| Bits([row[0], 7, row[1], 9][row[2] as usize % 4] & 0xff),
    );
    table.exact("isnan(nan(x))", INT, |_| Bits(1));
    table.exact(
        "convert_uchar3_sat_rte((float3)(0, 0.5f + x, 0)).y",
        UINT,
        |row| match row[0] {
            small @ 0..255 => Bits(small + small % 2),
            _ => Anything,
        },
    );
    table
}

#[test]
fn relational_common_and_vector_functions_are_exact() {
    let mut tables = vec![selections()];
    tables.extend(REALS.map(relations_of));
    tables.extend(REALS.map(arithmetic_of));
    check(Extremes, &tables);
}
