// Rounding to integers, and fractional parts.

#ifdef HAS_ROUNDING

BUILTIN real rint(real x) {
    return __builtin_elementwise_roundeven(x);
}

BUILTIN real trunc(real x) {
    return __builtin_elementwise_trunc(x);
}

BUILTIN real floor(real x) {
    return __builtin_elementwise_floor(x);
}

BUILTIN real ceil(real x) {
    return __builtin_elementwise_ceil(x);
}

#else

BUILTIN real rint(real x) {
    real rounder = magnitude(x) < ALL_INTEGERS ? ALL_INTEGERS : 0;
    return with_sign_of((magnitude(x) + rounder) - rounder, x);
}

BUILTIN real floor(real x) {
    real nearest = rint(x);
    return nearest - (nearest > x ? R(1.0) : 0);
}

BUILTIN real trunc(real x) {
    return with_sign_of(floor(magnitude(x)), x);
}

BUILTIN real ceil(real x) {
    return -floor(-x);
}

#endif

BUILTIN real round(real x) {
    // Adding a whole half would carry the value just below one half up to one.
    real almost_half = from_bits(to_bits(R(0.5)) - 1);
    return trunc(x + with_sign_of(almost_half, x));
}

BUILTIN real modf(real x, private real *whole) {
    *whole = trunc(x);
    return with_sign_of(isinf(x) ? 0 : x - *whole, x);
}

BUILTIN real fract(real x, private real *whole) {
    *whole = floor(x);
    real fraction = at_most(x - *whole, from_bits(to_bits(R(1.0)) - 1));
    return (x == 0) | isinf(x) ? with_sign_of(0, x) : fraction;
}

EACH_SHARED_SPACE(DEFINE_SECOND_RESULT, modf, real)
EACH_SHARED_SPACE(DEFINE_SECOND_RESULT, fract, real)
