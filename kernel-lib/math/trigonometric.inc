// Sine, cosine and tangent. Sine and cosine share one polynomial, over a half turn around zero.

#include "angle.h"
#include "wide_multiply.h"

// Rounding could carry the peak past 1, of which asin or sqrt(1 - s * s) would make NaN.
HELPER real sin_of_rest(real rest) {
    real square = rest * rest;
    return within(mul_add(rest * square, sin_polynomial(square), rest), 1);
}

// tan(rest), or its reciprocal, for a rest of up to an eighth of a turn.
HELPER real tan_of_rest(real rest, bool reciprocal) {
    real square = rest * rest;
    real below = tan_denominator(square);
    real above = mul_add(rest, below, rest * square * tan_numerator(square));
    return (reciprocal ? below : above) / (reciprocal ? above : below);
}

// An angle as a 128-bit fraction of a turn.
typedef struct {
    ulong high, low;
} turns;

HELPER ulong turns_per_radian_from(int bit) {
    int shift = bit % 64;
    return turns_per_radian[bit / 64] << shift | turns_per_radian[bit / 64 + 1] >> 1 >> (63 - shift);
}

// Payne and Hanek's reduction of a large, finite, positive x. Earlier bits of 1 / (2 pi) give whole
// turns, and later ones too little to matter.
HELPER turns in_turns(real x) {
    ulong mantissa = (to_bits(x) & MANTISSA_MASK) + MANTISSA_MASK + 1;
    int bit = (to_bits(x) >> MANTISSA_BITS) - EXPONENT_BIAS - MANTISSA_BITS + 64;
    ulong first = turns_per_radian_from(bit);
    ulong second = turns_per_radian_from(bit + 64);
    ulong third = turns_per_radian_from(bit + 128);
    ulong low = mantissa * second + multiply_high(mantissa, third);
    ulong carry = low < mantissa * second;
    return (turns){mantissa * first + multiply_high(mantissa, second) + carry, low};
}

// An angle's distance in radians from the nearest multiple of 2^-bits turns.
HELPER real radians_from_nearest(turns angle, int bits) {
    ulong high = angle.high << bits | angle.low >> (64 - bits);
    ulong low = angle.low << bits;
    ulong negative = (long)high >> 63;
    high ^= negative;
    low ^= negative;
    // No real is so near a multiple that the high word is zero.
    int zeros = __builtin_clzg(high, 63);
    ulong leading = high << zeros | low >> 1 >> (63 - zeros);
    long fixed = multiply_high(leading, PI_TIMES_2_TO_62) >> 1;
    real distance = (real)fixed * power_of_two_for_int(-60 - bits - zeros);
    return negative ? -distance : distance;
}

// The sine of a positive x plus some quarter turns.
SLOW_PATH real sin_of_large(real x, int quarters) {
    if (!isfinite(x)) {
        return REAL_NAN;
    }
    turns angle = in_turns(x);
    angle.high += (ulong)quarters << 62;
    real result = sin_of_rest(radians_from_nearest(angle, 1));
    bool far_side = (angle.high + (1UL << 62)) >> 63;
    return far_side ? -result : result;
}

SLOW_PATH real tan_of_large(real x) {
    if (!isfinite(x)) {
        return REAL_NAN;
    }
    turns angle = in_turns(x);
    bool odd = (angle.high + (1UL << 61)) >> 62 & 1;
    real result = tan_of_rest(radians_from_nearest(angle, 2), odd);
    return odd ? -result : result;
}

BUILTIN real sin(real x) {
    real result = sin_of_rest(angle_with_same_sine(magnitude(x)));
    if (RARELY(magnitude(x) > LARGE_ANGLE)) {
        result = sin_of_large(magnitude(x), 0);
    }
    return flip_sign(result, to_bits(x));
}

BUILTIN real cos(real x) {
    real result = sin_of_rest(angle_whose_sine_is_cosine(x));
    if (RARELY(magnitude(x) > LARGE_ANGLE)) {
        result = sin_of_large(magnitude(x), 1);
    }
    return result;
}

BUILTIN real sincos(real x, private real *cosine) {
    *cosine = cos(x);
    return sin(x);
}

EACH_SHARED_SPACE(DEFINE_SECOND_RESULT, sincos, real)

BUILTIN real tan(real x) {
    quadrant angle = in_quadrants(magnitude(x));
    real result = flip_sign(tan_of_rest(angle.rest, angle.odd != 0), angle.odd);
    if (RARELY(magnitude(x) > LARGE_ANGLE)) {
        result = tan_of_large(magnitude(x));
    }
    return flip_sign(result, to_bits(x));
}

// x modulo 2, in [-1, 1]. It is exact.
HELPER real within_one_turn(real x) {
    return mul_add(rint(x / 2), -2, x);
}

BUILTIN real sinpi(real x) {
    real reduced = within_one_turn(x);
    real folded = at_most(magnitude(reduced), 1 - magnitude(reduced));
    return with_sign_of(sin_of_rest(folded * PI), folded == 0 ? x : reduced);
}

BUILTIN real cospi(real x) {
    return sin_of_rest((R(0.5) - magnitude(within_one_turn(x))) * PI);
}

BUILTIN real tanpi(real x) {
    // Ties go to even, which gives each pole the sign that the specification asks for.
    real reduced = x - rint(x);
    bool steep = magnitude(reduced) > R(0.25);
    real folded = steep ? R(0.5) - magnitude(reduced) : magnitude(reduced);
    real sign_of_zero = within_one_turn(x) == 0 ? x : -x;
    return with_sign_of(tan_of_rest(folded * PI, steep), reduced == 0 ? sign_of_zero : reduced);
}
