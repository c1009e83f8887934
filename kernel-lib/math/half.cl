// Every builtin on halves. A float holds any half exactly and has thirteen more bits, so most are
// their float namesakes, rounded. Halves are never denormal as floats, so flushing does no harm.

#define REAL_BITS 32
#include "real.h"

#define WIDE(x) ((float)(x))
#define HALF_SIGN 0x8000

// Defining one overload of a name hides Clang's others, so each macro declares the one that it calls.
#define WIDE_half float
#define WIDE_int int

#define DEFINE_UNARY(result, name, function) \
    BUILTIN WIDE_##result function(float);   \
    BUILTIN result name(half x) {            \
        return function(WIDE(x));            \
    }

#define DEFINE_BINARY(result, name)          \
    BUILTIN WIDE_##result name(float, float); \
    BUILTIN result name(half x, half y) {    \
        return name(WIDE(x), WIDE(y));       \
    }

#define UNARY(name) DEFINE_UNARY(half, name, name)
#define BINARY(name) DEFINE_BINARY(half, name)

#define TERNARY(name)                            \
    BUILTIN float name(float, float, float);     \
    BUILTIN half name(half a, half b, half c) {  \
        return name(WIDE(a), WIDE(b), WIDE(c));  \
    }

#define WITH_INTEGER(name)                   \
    BUILTIN float name(float, int);          \
    BUILTIN half name(half x, int n) {       \
        return name(WIDE(x), n);             \
    }

// The half_ functions on floats err by about a fifth of a half's last place.
#define ROUGH(name) DEFINE_UNARY(half, name, half_##name)

ROUGH(exp) ROUGH(exp2) ROUGH(exp10) ROUGH(log) ROUGH(log2) ROUGH(log10)
ROUGH(cos) ROUGH(rsqrt)

// These lose the sign of zero.
#define ROUGH_ODD(name)                                 \
    BUILTIN half name(half x) {                         \
        float result = half_##name(WIDE(x));            \
        return WIDE(x) == 0 ? WIDE(x) : result;         \
    }

ROUGH_ODD(sin) ROUGH_ODD(tan)

UNARY(acos) UNARY(acosh) UNARY(acospi) UNARY(asin) UNARY(asinh) UNARY(asinpi)
UNARY(atan) UNARY(atanh) UNARY(atanpi) UNARY(cosh) UNARY(cospi) UNARY(sinh) UNARY(sinpi)
UNARY(tanh) UNARY(tanpi) UNARY(expm1) UNARY(log1p) UNARY(logb) UNARY(sqrt) UNARY(cbrt)
UNARY(erf) UNARY(erfc) UNARY(lgamma) UNARY(tgamma)
UNARY(ceil) UNARY(floor) UNARY(rint) UNARY(round) UNARY(trunc)
UNARY(degrees) UNARY(radians) UNARY(sign) UNARY(length) UNARY(normalize)

BINARY(atan2) BINARY(atan2pi) BINARY(hypot) BINARY(pow) BINARY(powr) BINARY(fmod) BINARY(remainder)
BINARY(fdim) BINARY(fmin) BINARY(fmax) BINARY(minmag) BINARY(maxmag) BINARY(min) BINARY(max)
BINARY(step) BINARY(dot) BINARY(distance)

TERNARY(mad) TERNARY(clamp) TERNARY(mix) TERNARY(smoothstep)
WITH_INTEGER(ldexp) WITH_INTEGER(pown) WITH_INTEGER(rootn)

#define TEST(name) DEFINE_UNARY(int, name, name)
#define COMPARISON(name) DEFINE_BINARY(int, name)

TEST(ilogb) TEST(isnan) TEST(isinf) TEST(isfinite)
COMPARISON(isequal) COMPARISON(isnotequal) COMPARISON(islessgreater)
COMPARISON(isgreater) COMPARISON(isgreaterequal) COMPARISON(isless) COMPARISON(islessequal)
COMPARISON(isordered) COMPARISON(isunordered)

// Those that depend on the format.

BUILTIN int isnormal(half x) {
    return (magnitude(WIDE(x)) >= WIDE(HALF_MIN)) & isfinite(x);
}

BUILTIN int signbit(half x) {
    return as_short(x) < 0;
}

BUILTIN half fabs(half x) {
    return __builtin_elementwise_abs(x);
}

BUILTIN half copysign(half x, half sign) {
    return __builtin_elementwise_copysign(x, sign);
}

BUILTIN half nan(ushort payload) {
    return as_half((ushort)(0x7e00 | (payload & 0x1ff)));
}

BUILTIN half nextafter(half x, half toward) {
    ushort stepped = as_ushort(x) + ((x < toward) == (x > 0) ? 1 : -1);
    ushort smallest = (as_ushort(toward) & HALF_SIGN) | 1;
    half next = x == toward ? toward : as_half((ushort)(x == 0 ? smallest : stepped));
    return isunordered(x, toward) ? nan((ushort)0) : next;
}

// The product is exact.
BUILTIN half fma(half a, half b, half c) {
    float product = WIDE(a) * WIDE(b);
    float sum = product + WIDE(c);
    return isfinite(sum) ? sum_rounded_to_odd(product, WIDE(c)) : sum;
}

// Those with a second result.

#define DEFINE_SECOND(space, name, type, wide_type)   \
    BUILTIN float name(float, private wide_type *); \
    BUILTIN half name(half x, space type *second) {   \
        wide_type value;                              \
        half first = name(WIDE(x), &value);           \
        *second = value;                              \
        return first;                                 \
    }

#define DEFINE_SECONDS(space, ...)                                   \
    DEFINE_SECOND(space, frexp, int, int)                            \
    DEFINE_SECOND(space, lgamma_r, int, int)                         \
    DEFINE_SECOND(space, modf, half, float)                          \
    BUILTIN half sincos(half x, space half *cosine) {                \
        *cosine = cos(x);                                            \
        return sin(x);                                               \
    }                                                                \
    BUILTIN float fract(float, private float *);                     \
    BUILTIN half fract(half x, space half *whole) {                  \
        float wide;                                                  \
        float fraction = fract(WIDE(x), &wide);                      \
        *whole = wide;                                               \
        return at_most(fraction, 0x1.ffcp-1f);                       \
    }                                                                \
    BUILTIN float remquo(float, float, space int *);                 \
    BUILTIN half remquo(half x, half y, space int *quotient) {       \
        return remquo(WIDE(x), WIDE(y), quotient);                   \
    }

EACH_WRITABLE_SPACE(DEFINE_SECONDS)

// No sum of the squares of halves overflows or underflows as a float.

#define WIDE_VECTOR(width, v) __builtin_convertvector(v, float##width)
#define NARROW_VECTOR(width, v) __builtin_convertvector(v, half##width)

#define DEFINE_GEOMETRY(width)                                            \
    BUILTIN float dot(float##width, float##width);                        \
    BUILTIN float##width normalize(float##width);                         \
    BUILTIN half dot(half##width a, half##width b) {                      \
        return dot(WIDE_VECTOR(width, a), WIDE_VECTOR(width, b));         \
    }                                                                     \
    BUILTIN half length(half##width v) {                                  \
        return fast_length(WIDE_VECTOR(width, v));                        \
    }                                                                     \
    BUILTIN half distance(half##width a, half##width b) {                 \
        return fast_length(WIDE_VECTOR(width, a) - WIDE_VECTOR(width, b)); \
    }                                                                     \
    BUILTIN half##width normalize(half##width v) {                        \
        return NARROW_VECTOR(width, normalize(WIDE_VECTOR(width, v)));    \
    }

#define DEFINE_CROSS(width)                                                              \
    BUILTIN float##width cross(float##width, float##width);                              \
    BUILTIN half##width cross(half##width a, half##width b) {                            \
        return NARROW_VECTOR(width, cross(WIDE_VECTOR(width, a), WIDE_VECTOR(width, b))); \
    }

DEFINE_GEOMETRY(2)
DEFINE_GEOMETRY(3)
DEFINE_GEOMETRY(4)
DEFINE_CROSS(3)
DEFINE_CROSS(4)
