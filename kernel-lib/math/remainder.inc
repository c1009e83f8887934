// Exact remainders.

// a mod b for magnitudes, by long division of the mantissas.
SLOW_PATH real long_remainder(real a, real b) {
    if (!isfinite(a) || !(b > 0)) {
        return REAL_NAN;
    }
    if (a < b) {
        return a;
    }
    int a_exponent, b_exponent;
    ulong rest = (word)(frexp(a, &a_exponent) * (2 * ALL_INTEGERS));
    ulong divisor = (word)(frexp(b, &b_exponent) * (2 * ALL_INTEGERS));
    int remaining = a_exponent - b_exponent;
    do {
        int shift = __builtin_elementwise_min(remaining, 63 - MANTISSA_BITS);
        rest = (rest << shift) % divisor;
        remaining -= shift;
    } while (remaining > 0);
    return ldexp((real)(word)rest, b_exponent - MANTISSA_BITS - 1);
}

// remquo gives this many of the quotient's bits.
#define QUOTIENT_MODULUS 128

typedef struct {
    // Right modulo QUOTIENT_MODULUS.
    real quotient;
    real rest;
} division;

// Divides magnitudes, rounding down.
HELPER division divide_whole(real a, real b) {
    real quotient = (a / b + ROUNDER) - ROUNDER;
    real rest = residual(a, quotient, b);
    bool too_many = rest < 0;
    quotient = too_many ? quotient - 1 : quotient;
    rest = too_many ? rest + b : rest;
    // An overflow or a special operand has left a NaN or a negative rest.
    bool exact = (quotient < ALL_INTEGERS / 4) & (rest >= 0);
#ifdef MAY_FLUSH
    exact &= b >= 4 * ALL_INTEGERS * SMALLEST_NORMAL;
#endif
    if (RARELY(!exact)) {
        real wrapped = long_remainder(a, QUOTIENT_MODULUS * b);
        rest = long_remainder(wrapped, b);
        quotient = rint((wrapped - rest) / b);
    }
    return (division){quotient, rest};
}

BUILTIN real fmod(real x, real y) {
    return with_sign_of(divide_whole(magnitude(x), magnitude(y)).rest, x);
}

BUILTIN real remquo(real x, real y, private int *quotient) {
    real b = magnitude(y);
    division down = divide_whole(magnitude(x), b);
    int count = to_bits(down.quotient + ROUNDER);
    real shortfall = b - down.rest;
    bool up = (down.rest > shortfall) | ((down.rest == shortfall) & count);
    count = isnan(down.rest) ? 0 : (count + up) & (QUOTIENT_MODULUS - 1);
    *quotient = signbit(x) != signbit(y) ? -count : count;
    return flip_sign(up ? -shortfall : down.rest, to_bits(x));
}

#define DEFINE_REMQUO(space, ...)                              \
    BUILTIN real remquo(real x, real y, space int *quotient) { \
        int count;                                             \
        real rest = remquo(x, y, &count);                      \
        *quotient = count;                                     \
        return rest;                                           \
    }

EACH_SHARED_SPACE(DEFINE_REMQUO)

BUILTIN real remainder(real x, real y) {
    int quotient;
    return remquo(x, y, &quotient);
}
