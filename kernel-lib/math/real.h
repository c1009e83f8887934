// The type `real`, which REAL_BITS makes float or double, and the arithmetic that the math
// functions are built from.
//
// The compiler vectorises this scalar code across work-items. So a common path has no tables and no
// branches, and stays in its own precision; everything else is behind RARELY. It has to be right
// with and without FMA, and whether or not denormal floats are flushed.

#pragma once

#include "builtin.h"

#if REAL_BITS == 32
#define REAL float
#define R(literal) literal##f
#define BY_PRECISION(for_float, for_double) (for_float)
#define PRIMITIVE_FOR_REAL(name) __crosscl_##name##_f32
#else
#define REAL double
#define R(literal) literal
#define BY_PRECISION(for_float, for_double) (for_double)
#define PRIMITIVE_FOR_REAL(name) __crosscl_##name##_f64
#endif

typedef REAL real;
typedef JOIN(REAL, 2) real2;
typedef JOIN(REAL, 3) real3;
typedef JOIN(REAL, 4) real4;
typedef UNSIGNED(REAL) word;
typedef SIGNED(REAL) signed_word;

#define MANTISSA_BITS BY_PRECISION(23, 52)
#define EXPONENT_BIAS BY_PRECISION(127, 1023)
#define MANTISSA_MASK (((word)1 << MANTISSA_BITS) - 1)
#define SIGN_BIT ((word)1 << (REAL_BITS - 1))
#define SMALLEST_NORMAL BY_PRECISION(FLT_MIN, DBL_MIN)
#define REAL_INFINITY ((real)INFINITY)
#define REAL_NAN ((real)NAN)
// From here up, every real is an integer.
#define ALL_INTEGERS BY_PRECISION(0x1p23f, 0x1p52)
// Adding this rounds a small value to an integer, and leaves that in the sum's low bits.
#define ROUNDER BY_PRECISION(0x1.8p23f, 0x1.8p52)
// Beyond these, 2^x and e^x have overflowed or are zero.
#define EXP2_LIMIT BY_PRECISION(152.0f, 1077.0)
#define EXP_LIMIT BY_PRECISION(105.0f, 746.0)

#if REAL_BITS == 32 && !defined(CROSSCL_HAS_DENORMALS)
#define MAY_FLUSH
#endif
#if REAL_BITS == 32 && defined(CROSSCL_ARCH_NVPTX64)
#define HAS_GPU_APPROXIMATIONS
#endif

HELPER word to_bits(real x) {
    return AS(word, x);
}

HELPER real from_bits(word bits) {
    return AS(real, bits);
}

HELPER real magnitude(real x) {
    return __builtin_elementwise_abs(x);
}

HELPER real with_sign_of(real x, real sign) {
    return __builtin_elementwise_copysign(x, sign);
}

// x, negated if the top bit of `bits` is set.
HELPER real flip_sign(real x, word bits) {
    return from_bits(to_bits(x) ^ (bits & SIGN_BIT));
}

// These three keep a NaN.
HELPER real at_most(real x, real limit) {
    return x > limit ? limit : x;
}

HELPER real at_least(real x, real limit) {
    return x < limit ? limit : x;
}

HELPER real within(real x, real limit) {
    return at_most(at_least(x, -limit), limit);
}

// a * b + c, fused where that is an instruction.
HELPER real mul_add(real a, real b, real c) {
#ifdef CROSSCL_HAS_FMA
    return __builtin_elementwise_fma(a, b, c);
#else
    return a * b + c;
#endif
}

#if REAL_BITS == 32
#include "coefficients_float.h"
#else
#include "coefficients_double.h"
#endif

// The integer nearest to a * b, which must be well below ALL_INTEGERS.
HELPER real nearest_to_product(real a, real b) {
    return mul_add(a, b, ROUNDER) - ROUNDER;
}

// 2^n, for a whole n that makes it a normal number.
HELPER real power_of_two(real n) {
    return from_bits(to_bits(n + (ROUNDER + EXPONENT_BIAS)) << MANTISSA_BITS);
}

// x * 2^n, for a whole n of up to twice the normal range, overflowing and underflowing properly.
HELPER real scale(real x, real n) {
#ifdef HAS_AVX512
    return PRIMITIVE_FOR_REAL(scale)(x, n);
#else
    word both = to_bits(n + (ROUNDER + 2 * EXPONENT_BIAS));
    word first = both >> 1;
    return x * from_bits(first << MANTISSA_BITS) * from_bits((both - first) << MANTISSA_BITS);
#endif
}

// The nearest integer to x, or else one that `scale` takes and that has the same effect.
HELPER real nearest_for_scale(real x) {
#ifdef HAS_AVX512
    return __builtin_elementwise_roundeven(x);
#else
    return (within(x, EXP2_LIMIT) + ROUNDER) - ROUNDER;
#endif
}

// An exponential's argument, as the result's power of two and a small rest.
typedef struct {
    real whole, rest;
} octaves;

// x = whole + rest.
HELPER octaves split_power_of_two(real x) {
    real whole = nearest_for_scale(x);
#ifdef HAS_AVX512
    // An infinity leaves a rest of NaN, which the scaling instruction then ignores.
    return (octaves){whole, x - whole};
#else
    return (octaves){whole, within(x, EXP2_LIMIT) - whole};
#endif
}

// mantissa * 2^exponent, with the mantissa in [0.75, 1.5).
typedef struct {
    real mantissa, exponent;
} decomposed;

HELPER decomposed decompose_normal(real x) {
    word low_end = to_bits(R(0.75));
    word shifted = to_bits(x) + (to_bits(R(1.0)) - low_end);
    real exponent = from_bits(to_bits(ROUNDER) | shifted >> MANTISSA_BITS);
    real mantissa = from_bits((shifted & MANTISSA_MASK) + low_end);
    return (decomposed){mantissa, exponent - (ROUNDER + EXPONENT_BIAS)};
}

// The exponent is infinite for zero and infinity, and NaN for NaN and negative numbers, so that
// logarithms need no special cases.
HELPER decomposed decompose(real x) {
#ifdef HAS_AVX512
    real mantissa = PRIMITIVE_FOR_REAL(mantissa)(x);
    real exponent = PRIMITIVE_FOR_REAL(exponent)(x) - PRIMITIVE_FOR_REAL(exponent)(mantissa);
    // Only -0 gives a negative mantissa.
    return (decomposed){magnitude(mantissa), exponent};
#else
    decomposed parts = decompose_normal(x);
    if (RARELY(!((x >= SMALLEST_NORMAL) & (x < REAL_INFINITY)))) {
        parts = decompose_normal(x * ALL_INTEGERS);
        real exponent = x < REAL_INFINITY ? parts.exponent - MANTISSA_BITS : x;
        exponent = x == 0 ? -REAL_INFINITY : exponent;
        parts.exponent = x < 0 ? REAL_NAN : exponent;
    }
    return parts;
#endif
}

// A value to twice the precision, as a sum.
typedef struct {
    real high, low;
} extended;

// Exact if a is zero or its exponent is at least b's.
HELPER extended ordered_sum(real a, real b) {
    real high = a + b;
    return (extended){high, (a - high) + b};
}

HELPER extended exact_sum(real a, real b) {
    real high = a + b;
    real from_b = high - a;
    return (extended){high, (a - (high - from_b)) + (b - from_b)};
}

// a + b, rounded to whichever neighbour is odd if it is inexact. That keeps all that a later,
// coarser rounding needs to know.
HELPER real sum_rounded_to_odd(real a, real b) {
    extended sum = exact_sum(a, b);
    word opposite_signs = (to_bits(sum.high) ^ to_bits(sum.low)) >> (REAL_BITS - 1);
    return sum.low == 0 ? sum.high : from_bits((to_bits(sum.high) - opposite_signs) | 1);
}

// Two parts of half the precision each, whose products are exact.
HELPER extended split(real x) {
    const word unit = (word)1 << (MANTISSA_BITS / 2 + 1);
    real high = from_bits((to_bits(x) + unit / 2) & -unit);
    return (extended){high, x - high};
}

// Exact unless something overflows or underflows.
HELPER extended exact_product(real a, real b) {
    real high = a * b;
#ifdef CROSSCL_HAS_FMA
    return (extended){high, mul_add(a, b, -high)};
#else
    extended x = split(a), y = split(b);
    real low = (x.high * y.high - high) + x.high * y.low + x.low * y.high + x.low * y.low;
    return (extended){high, low};
#endif
}

// c - a * b with one rounding, where the two nearly cancel.
HELPER real residual(real c, real a, real b) {
#ifdef CROSSCL_HAS_FMA
    return mul_add(-a, b, c);
#else
    extended product = exact_product(a, b);
    return (c - product.high) - product.low;
#endif
}

HELPER extended extended_product(extended a, real b) {
    extended product = exact_product(a.high, b);
    return (extended){product.high, mul_add(a.low, b, product.low)};
}

#ifdef HAS_GPU_APPROXIMATIONS
// One PTX instruction. Clang's SPIR target has only the constraint for 32-bit registers.
#define APPROXIMATE(instruction, x)                                              \
    ({                                                                           \
        uint result;                                                             \
        __asm__(instruction ".f32 %0, %1;" : "=r"(result) : "r"(as_uint(x)));    \
        as_float(result);                                                        \
    })
#endif

// 1 / x to within about two units in the last place, for x far from both ends of the range.
HELPER real moderate_reciprocal(real x) {
#if defined(HAS_GPU_APPROXIMATIONS)
    return APPROXIMATE("rcp.approx.ftz", x);
#elif REAL_BITS == 32 && defined(CROSSCL_ARCH_ARM) && defined(CROSSCL_FEATURE_neon)
    // NEON cannot divide. Each of Newton's steps doubles the estimate's 8 bits.
    real estimate = __crosscl_reciprocal_estimate_f32(x);
    estimate = mul_add(mul_add(-x, estimate, 1), estimate, estimate);
    return mul_add(mul_add(-x, estimate, 1), estimate, estimate);
#else
    return 1 / x;
#endif
}

// Defines a builtin's overloads for a second result in shared memory, from the private one.
#define DEFINE_SECOND_RESULT(space, name, type)       \
    BUILTIN real name(real x, space type *second) {   \
        type value;                                   \
        real first = name(x, &value);                 \
        *second = value;                              \
        return first;                                 \
    }
