// Hyperbolic functions and their inverses.

// (e^a + sign * e^-a) / 2, by the addition formulas, which need no division and cancel little.
HELPER real hyperbolic(real a, real sign) {
    octaves parts = in_octaves(at_most(a, BY_PRECISION(90.0f, 711.0)));
    real square = parts.rest * parts.rest;
    real sinh_of_rest = mul_add(parts.rest * square, sinh_polynomial(square), parts.rest);
    real cosh_beyond_one = square * cosh_polynomial(square);
    // The common factor 2^(whole - 1) is applied last.
    real falling = sign * power_of_two(-2 * at_most(parts.whole, 30));
    real rest = mul_add(1 - falling, sinh_of_rest, (1 + falling) * cosh_beyond_one);
    return scale((1 + falling) + rest, parts.whole - 1);
}

BUILTIN real sinh(real x) {
    return with_sign_of(hyperbolic(magnitude(x), -1), x);
}

BUILTIN real cosh(real x) {
    return hyperbolic(magnitude(x), 1);
}

BUILTIN real tanh(real x) {
    real growth = moderate_expm1(2 * at_most(magnitude(x), 20));
    return with_sign_of(growth / (growth + 2), x);
}

// Above this, both asinh(x) and acosh(x) are log(x) + log(2), and x^2 might overflow.
#define HYPERBOLA_IS_STRAIGHT ALL_INTEGERS

BUILTIN real asinh(real x) {
    real a = magnitude(x);
    bool straight = a > HYPERBOLA_IS_STRAIGHT;
    // sqrt(1 + a^2) - 1, without the cancellation.
    real rise = a * a / (1 + sqrt(mul_add(a, a, 1)));
    return with_sign_of(log_of_one_plus(straight ? a : a + rise) + (straight ? LN_2 : 0), x);
}

BUILTIN real acosh(real x) {
    bool straight = x > HYPERBOLA_IS_STRAIGHT;
    real excess = x < 1 ? REAL_NAN : x - 1;
    real rise = sqrt(mul_add(excess, excess, 2 * excess));
    return log_of_one_plus(straight ? x : excess + rise) + (straight ? LN_2 : 0);
}

BUILTIN real atanh(real x) {
    real a = magnitude(x);
    return with_sign_of(log_of_one_plus(2 * a / (1 - a)) / 2, x);
}
