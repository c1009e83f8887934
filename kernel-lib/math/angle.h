// Cody and Waite's reduction of angles of up to LARGE_ANGLE.

#pragma once

#include "real.h"

#ifdef CROSSCL_HAS_FMA
#define LARGE_ANGLE BY_PRECISION(0x1p20f, 0x1p40)
#else
#define LARGE_ANGLE BY_PRECISION(6400.0f, 0x1p23)
#endif

// x - count * pi, where count is a multiple of one half.
HELPER real minus_half_turns(real x, real count) {
    x = mul_add(count, -PI_PIECE_1, x);
    x = mul_add(count, -PI_PIECE_2, x);
    x = mul_add(count, -PI_PIECE_3, x);
#ifdef PI_PIECE_4
    x = mul_add(count, -PI_PIECE_4, x);
#endif
    return x;
}

// For an integer to which ROUNDER has been added.
HELPER word top_bit_if_odd(real rounded) {
    return to_bits(rounded) << (REAL_BITS - 1);
}

// This and the next give an angle within a quarter turn of zero.
HELPER real angle_with_same_sine(real x) {
    real count = mul_add(x, INVERSE_PI, ROUNDER);
    return flip_sign(minus_half_turns(x, count - ROUNDER), top_bit_if_odd(count));
}

HELPER real angle_whose_sine_is_cosine(real x) {
    real count = mul_add(x, INVERSE_PI, R(0.5)) + ROUNDER;
    return flip_sign(minus_half_turns(x, (count - ROUNDER) - R(0.5)), top_bit_if_odd(count));
}

// An angle within an eighth of a turn of zero, and in the top bit whether an odd number of quarter
// turns was taken off.
typedef struct {
    real rest;
    word odd;
} quadrant;

HELPER quadrant in_quadrants(real x) {
    real count = mul_add(x, 2 * INVERSE_PI, ROUNDER);
    real half_turns = mul_add(count, R(0.5), -ROUNDER / 2);
    return (quadrant){minus_half_turns(x, half_turns), top_bit_if_odd(count)};
}
