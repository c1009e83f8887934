// The upper halves of 64-bit products.

#pragma once

#include "builtin.h"

// Built from 32-bit products, which SIMD units have.
HELPER ulong multiply_high(ulong a, ulong b) {
    ulong a_low = (uint)a, a_high = a >> 32;
    ulong b_low = (uint)b, b_high = b >> 32;
    ulong first = a_high * b_low + (a_low * b_low >> 32);
    ulong second = a_low * b_high + (uint)first;
    return a_high * b_high + (first >> 32) + (second >> 32);
}

HELPER long multiply_high(long a, long b) {
    // Read as unsigned, a negative factor is 2^64 too large.
    ulong excess = (ulong)(a < 0 ? b : 0) + (ulong)(b < 0 ? a : 0);
    return multiply_high((ulong)a, (ulong)b) - excess;
}
