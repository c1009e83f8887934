"""The math functions that are timed, each with the ranges that its arguments are drawn from."""

from dataclasses import dataclass

Interval = tuple[float, float]

UNIT = (-1, 1)
SMALL = (-10, 10)
WIDE = (-1000, 1000)
POSITIVE = (0.01, 1000)


@dataclass(frozen=True)
class Function:
    """A call in terms of the reals x, y and z, the int n, and the second results r and q."""

    name: str
    call: str
    x: Interval
    y: Interval = SMALL

    @property
    def types(self) -> list[str]:
        return ["float"] if self.is_fast_form else ["float", "double"]

    @property
    def is_fast_form(self) -> bool:
        return self.name.startswith(("native_", "half_"))


def each(names: str, call: str, x: Interval, y: Interval = SMALL) -> list[Function]:
    return [Function(name, call.replace("F", name), x, y) for name in names.split()]


def fast_forms(prefix: str) -> list[Function]:
    def named(names: str) -> str:
        return " ".join(prefix + name for name in names.split())

    return [
        *each(named("cos sin tan exp exp2 exp10"), "F(x)", SMALL),
        *each(named("log log2 log10 recip rsqrt sqrt"), "F(x)", POSITIVE),
        *each(named("divide powr"), "F(x, y)", POSITIVE),
    ]


FUNCTIONS = [
    *each("acos acospi asin asinpi atanh", "F(x)", UNIT),
    *each(
        "asinh atan atanpi cos cospi sin sinpi tan tanpi cosh sinh tanh", "F(x)", SMALL
    ),
    *each("exp exp2 exp10 expm1", "F(x)", SMALL),
    *each("erf erfc", "F(x)", (-4, 4)),
    *each("lgamma tgamma", "F(x)", (0.01, 30)),
    *each("lgamma_r", "F(x, &q) + q", (0.01, 30)),
    *each("acosh", "F(x)", (1, 1000)),
    *each("log log2 log10 log1p rsqrt sqrt", "F(x)", POSITIVE),
    *each("cbrt ceil fabs floor ilogb logb rint round trunc", "F(x)", WIDE),
    *each(
        "atan2 atan2pi copysign fdim fmax fmin hypot maxmag minmag nextafter",
        "F(x, y)",
        SMALL,
    ),
    *each("fmod remainder", "F(x, y)", WIDE, (1, 10)),
    *each("remquo", "F(x, y, &q) + (q & 7)", WIDE, (1, 10)),
    *each("pow powr", "F(x, y)", POSITIVE),
    *each("ldexp pown rootn", "F(x, n)", POSITIVE),
    *each("fma mad", "F(x, y, z)", SMALL),
    *each("fract modf sincos", "F(x, &r) + r", SMALL),
    *each("frexp", "F(x, &q) + q", WIDE),
    *each("divide", "x / y", WIDE, (1, 10)),
    *fast_forms("native_"),
    *fast_forms("half_"),
]
