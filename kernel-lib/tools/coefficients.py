"""Derives the constants and approximations of the math library.

Writes math/coefficients_float.h and math/coefficients_double.h, or with --check compares them.
"""

import argparse
import sys
from dataclasses import dataclass
from pathlib import Path

from minimax import Function, fit, rounded
from mpmath import mp, mpf

MATH = Path(__file__).resolve().parent.parent / "math"


@dataclass(frozen=True)
class Precision:
    name: str
    bits: int
    suffix: str
    # The bits of the largest integer that multiplies a piece of log(2), and of pi without FMA.
    exponent_bits: int
    quadrant_bits: int


FLOAT = Precision("float", 24, "f", exponent_bits=8, quadrant_bits=12)
DOUBLE = Precision("double", 53, "", exponent_bits=11, quadrant_bits=23)

Interval = tuple[float, float]
# The interval, then the number of terms in the numerator and in the denominator.
Shape = tuple[Interval, int, int]


@dataclass(frozen=True)
class Approximation:
    name: str
    formula: str
    function: Function
    # What turns an error in the approximation into the relative error of the builtin.
    weight: Function
    single: Shape | None
    double: Shape | None


def power_tail(
    name: str, base: mpf, limit: float, terms: tuple[int, int | None]
) -> Approximation:
    """(base^x - 1) / x."""
    interval = (-limit, limit)
    return Approximation(
        name,
        f"({name.removeprefix('rough_')}(x) - 1) / x",
        lambda x: mp.powm1(base, x) / x,
        lambda x: x / base**x,
        (interval, terms[0], 1),
        (interval, terms[1], 1) if terms[1] else None,
    )


def odd_tail(
    name: str, odd: Function, single: Shape | None, double: Shape | None
) -> Approximation:
    """What follows the first term of an odd function's series."""
    return Approximation(
        name,
        f"({name.removeprefix('rough_')}(r) - r) / r^3, where x = r^2",
        lambda x: (odd(mp.sqrt(x)) / mp.sqrt(x) - 1) / x,
        lambda x: x * mp.sqrt(x) / odd(mp.sqrt(x)),
        single,
        double,
    )


def raised_sin(x: mpf) -> mpf:
    """Half a float's unit too high at the peak, which then rounds to 1: cos(0) must be exact."""
    return mp.sin(x) + mp.ldexp((2 * x / mp.pi) ** 7, -25)


def log_ratio_tail(x: mpf) -> mpf:
    return 2 * (mp.atanh(mp.sqrt(x)) / mp.sqrt(x) - 1) / x


def scaled_erfc(x: mpf) -> mpf:
    return mp.erfc(x) * mp.exp(x * x)


def stirling_excess(x: mpf) -> mpf:
    return mp.loggamma(x) - (x - 0.5) * mp.log(x) + x


def middle_lgamma(x: mpf) -> mpf:
    return mp.loggamma(1 + x) / (x * (x - 1))


MANTISSA = (0.75, 1.5)
FRACTION = (-0.25, 0.5)
RATIO_SQUARED = (0, 0.04)
EXP_REMAINDER = (-0.347, 0.347)
EXP_REMAINDER_SQUARED = (0, 0.347**2)

APPROXIMATIONS = [
    power_tail("exp", mp.e, 0.347, (5, 11)),
    power_tail("exp2", mpf(2), 0.5, (5, 11)),
    power_tail("exp10", mpf(10), 0.1506, (6, 11)),
    power_tail("rough_exp2", mpf(2), 0.5, (4, None)),
    Approximation(
        "expm1",
        "(expm1(x) - x) / x^2",
        lambda x: (mp.expm1(x) - x) / x**2,
        lambda x: x**2 / mp.expm1(x),
        (EXP_REMAINDER, 5, 1),
        (EXP_REMAINDER, 10, 1),
    ),
    Approximation(
        "log",
        "(log1p(x) - x) / x^2",
        lambda x: (mp.log1p(x) - x) / x**2,
        lambda x: x**2 / mp.log1p(x),
        (FRACTION, 8, 1),
        None,
    ),
    Approximation(
        "rough_log2",
        "log2(1 + x) / x",
        lambda x: mp.log1p(x) / (x * mp.ln2),
        lambda x: x * mp.ln2 / mp.log1p(x),
        (FRACTION, 6, 1),
        None,
    ),
    Approximation(
        "log_ratio",
        "(log((1 + s) / (1 - s)) - 2s) / s^3, where x = s^2",
        log_ratio_tail,
        lambda x: x / 2,
        (RATIO_SQUARED, 4, 1),
        (RATIO_SQUARED, 7, 1),
    ),
    Approximation(
        "log_ratio_tail",
        "(log((1 + s) / (1 - s)) - 2s - 2s^3/3) / s^5, where x = s^2",
        lambda x: (log_ratio_tail(x) - mpf(2) / 3) / x,
        lambda x: x**2 / 2,
        None,
        (RATIO_SQUARED, 7, 1),
    ),
    # Floats overshoot a quarter turn, because their count of turns is itself inexact.
    odd_tail("sin", raised_sin, ((0, 1.62**2), 4, 1), None),
    odd_tail("sin", mp.sin, None, ((0, 1.571**2), 8, 1)),
    odd_tail("rough_sin", mp.sin, ((0, 1.58**2), 3, 1), None),
    odd_tail("tan", mp.tan, ((0, 0.83**2), 3, 2), ((0, 0.786**2), 4, 4)),
    odd_tail("rough_tan", mp.tan, ((0, 0.79**2), 1, 2), None),
    odd_tail("asin", mp.asin, ((0, 0.25), 5, 1), ((0, 0.25), 12, 1)),
    odd_tail("atan", mp.atan, ((0, 1), 8, 1), ((0, 1), 19, 1)),
    odd_tail(
        "sinh", mp.sinh, (EXP_REMAINDER_SQUARED, 2, 1), (EXP_REMAINDER_SQUARED, 5, 1)
    ),
    Approximation(
        "cosh",
        "(cosh(r) - 1) / r^2, where x = r^2",
        lambda x: (mp.cosh(mp.sqrt(x)) - 1) / x,
        lambda x: x,
        (EXP_REMAINDER_SQUARED, 3, 1),
        (EXP_REMAINDER_SQUARED, 5, 1),
    ),
    Approximation(
        "inverse_cbrt",
        "1 / cbrt(x)",
        lambda x: 1 / mp.cbrt(x),
        mp.cbrt,
        (MANTISSA, 4, 1),
        (MANTISSA, 6, 1),
    ),
    Approximation(
        "erf",
        "log(erfc(x)) / x",
        lambda x: mp.log(mp.erfc(x)) / x,
        lambda x: x * mp.erfc(x) / mp.erf(x),
        ((0, 4), 8, 1),
        ((0, 6), 21, 1),
    ),
    Approximation(
        "erfc",
        "erfc(x) * exp(x^2)",
        scaled_erfc,
        lambda x: 1 / scaled_erfc(x),
        ((0, 10.1), 5, 6),
        ((0, 27.3), 10, 11),
    ),
    Approximation(
        "gamma",
        "gamma(y) / exp((y - 1/2) log(y) - y), where x = 1 / y",
        lambda x: mp.exp(stirling_excess(1 / x)),
        lambda x: mp.exp(-stirling_excess(1 / x)),
        ((0, 1), 4, 3),
        ((0, 1), 8, 8),
    ),
    Approximation(
        "lgamma",
        "lgamma(1 + x) / (x (x - 1))",
        middle_lgamma,
        lambda x: 1 / middle_lgamma(x),
        ((0, 7), 5, 5),
        ((0, 7), 10, 10),
    ),
    Approximation(
        "stirling",
        "y (lgamma(y) - (y - 1/2) log(y) + y - log(2 pi) / 2), where x = 1 / y^2",
        lambda x: (
            (stirling_excess(1 / mp.sqrt(x)) - mp.log(2 * mp.pi) / 2) / mp.sqrt(x)
        ),
        lambda x: mp.sqrt(x) / 8,
        ((0, 1 / 64), 2, 1),
        ((0, 1 / 64), 5, 1),
    ),
]


def literal(value: mpf, precision: Precision) -> str:
    mantissa, exponent = float(rounded(value, precision.bits)).hex().split("p")
    return f"{mantissa.rstrip('0').rstrip('.')}p{exponent}{precision.suffix}"


def pieces(value: mpf, widths: list[int]) -> list[mpf]:
    """Numbers of these widths whose sum is as near to `value` as can be."""
    found: list[mpf] = []
    for width in widths:
        found.append(rounded(value - mp.fsum(found), width))
    return found


def defines(constants: dict[str, mpf], precision: Precision) -> list[str]:
    return [
        f"#define {name} ({literal(value, precision)})"
        for name, value in constants.items()
    ]


def split(name: str, value: mpf, widths: list[int]) -> dict[str, mpf]:
    return {
        f"{name}_{index}": piece for index, piece in enumerate(pieces(value, widths), 1)
    }


def constants(precision: Precision) -> list[str]:
    full = precision.bits
    whole = {
        "PI": mp.pi,
        "PI_LOW": mp.pi - rounded(mp.pi, full),
        "INVERSE_PI": 1 / mp.pi,
        "DEGREES_PER_RADIAN": 180 / mp.pi,
        "RADIANS_PER_DEGREE": mp.pi / 180,
        "LN_2": mp.ln2,
        "LN_ROOT_TWO_PI": mp.log(2 * mp.pi) / 2,
        "LOG2_E": 1 / mp.ln2,
        "LOG2_E_MINUS_1": 1 / mp.ln2 - 1,
        "LOG2_10": mp.ln10 / mp.ln2,
        "LOG10_E": 1 / mp.ln10,
        "LOG10_2": mp.ln2 / mp.ln10,
        "CBRT_2": mp.cbrt(2),
        "INVERSE_CBRT_2": 1 / mp.cbrt(2),
    }
    exact_products = [full - precision.exponent_bits, full]
    in_pieces = (
        split("LN_2_PIECE", mp.ln2, exact_products)
        | split("LN_2_FULL_PIECE", mp.ln2, [full, full])
        | split("LOG2_E_PIECE", 1 / mp.ln2, [full, full])
        | split("LOG10_2_PIECE", mp.ln2 / mp.ln10, exact_products)
        | split("TWO_THIRDS_PIECE", mpf(2) / 3, [full, full])
    )
    short = full - precision.quadrant_bits
    return [
        *defines(whole, precision),
        "",
        "// Constants as sums. Leading pieces are short where their multiples must be exact.",
        *defines(in_pieces, precision),
        "#ifdef CROSSCL_HAS_FMA",
        *defines(split("PI_PIECE", mp.pi, [full] * 3), precision),
        "#else",
        *defines(split("PI_PIECE", mp.pi, [short] * 3 + [full]), precision),
        "#endif",
    ]


def turns_table(precision: Precision) -> list[str]:
    """Enough 64-bit words for a window of three to start at any exponent."""
    count = 2 ** (precision.exponent_bits - 1) // 64 + 4
    with mp.workprec(64 * count + 64):
        bits = int(mp.ldexp(1 / (2 * mp.pi), 64 * (count - 1)))
        pi_bits = int(mp.nint(mp.ldexp(mp.pi, 62)))
    words = [bits >> 64 * (count - 1 - index) & (2**64 - 1) for index in range(count)]
    return [
        "// The bits of 1 / (2 pi), after a word of zeros before the point.",
        "static constant ulong turns_per_radian[] = {",
        *(f"    {word:#018x}," for word in words),
        "};",
        f"#define PI_TIMES_2_TO_62 {pi_bits:#x}UL",
    ]


def horner(variable: str, coefficients: list[str], x: str) -> list[str]:
    steps = [
        f"    {variable} = mul_add({variable}, {x}, {term});"
        for term in coefficients[-2::-1]
    ]
    return [f"    real {variable} = {coefficients[-1]};", *steps]


def polynomial(name: str, coefficients: list[mpf], precision: Precision) -> list[str]:
    terms = [literal(value, precision) for value in coefficients]
    if len(terms) < 9:
        body = [*horner("sum", terms, "x"), "    return sum;"]
    else:
        # Two chains halve the latency. The constant term comes last, to keep the accuracy.
        body = [
            "    real square = x * x;",
            *horner("odd", terms[1::2], "square"),
            *horner("even", terms[2::2], "square"),
            f"    return mul_add(mul_add(even, x, odd), x, {terms[0]});",
        ]
    return [f"HELPER real {name}(real x) {{", *body, "}"]


def approximation(
    wanted: Approximation, shape: Shape, precision: Precision
) -> list[str]:
    interval, above, below = shape
    found = fit(
        wanted.function, wanted.weight, interval, (above, below), precision.bits
    )
    error = float(mp.ldexp(found.worst_error, precision.bits))
    span = f"[{interval[0]:.4g}, {interval[1]:.4g}]"
    comment = [
        f"// {wanted.formula}.",
        f"// On {span} it adds a relative error of {error:.2g} * 2^-{precision.bits}.",
    ]
    if below == 1:
        return comment + polynomial(
            f"{wanted.name}_polynomial", found.numerator, precision
        )
    numerator = polynomial(f"{wanted.name}_numerator", found.numerator, precision)
    denominator = polynomial(f"{wanted.name}_denominator", found.denominator, precision)
    return [*comment, *numerator, "", *denominator]


def header(precision: Precision) -> str:
    parts = [
        ["// Written by tools/coefficients.py. Change that script, not this file."],
        constants(precision),
        turns_table(precision),
    ]
    for wanted in APPROXIMATIONS:
        shape = wanted.single if precision is FLOAT else wanted.double
        if shape:
            parts.append(approximation(wanted, shape, precision))
    return "\n\n".join("\n".join(lines) for lines in parts) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--check", action="store_true", help="fail if a header is out of date"
    )
    check = parser.parse_args().check
    for precision in (FLOAT, DOUBLE):
        path = MATH / f"coefficients_{precision.name}.h"
        text = header(precision)
        if not check:
            path.write_text(text)
        elif path.read_text() != text:
            sys.exit(
                f"{path} is not what {Path(__file__).name} derives: run it without --check"
            )


if __name__ == "__main__":
    main()
