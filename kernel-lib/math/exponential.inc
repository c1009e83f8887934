// Exponentials. Each writes its result as 2^whole times a polynomial of a small rest.

// x = whole * log(2) + rest.
HELPER octaves in_octaves(real x) {
    real whole = nearest_to_product(x, LOG2_E);
    return (octaves){whole, mul_add(whole, -LN_2_PIECE_2, mul_add(whole, -LN_2_PIECE_1, x))};
}

HELPER real exp_of_rest(real rest) {
    return mul_add(exp_polynomial(rest), rest, 1);
}

HELPER real expm1_of_rest(real rest) {
    return mul_add(expm1_polynomial(rest), rest * rest, rest);
}

HELPER real exp2_of_rest(real rest) {
    return mul_add(exp2_polynomial(rest), rest, 1);
}

// For x whose exponential is a normal number.
HELPER real moderate_expm1(real x) {
    octaves parts = in_octaves(x);
    real power = power_of_two(parts.whole);
    return mul_add(power, expm1_of_rest(parts.rest), power - 1);
}

BUILTIN real exp(real x) {
#ifdef HAS_GPU_APPROXIMATIONS
    real power = x * LOG2_E;
    real rest = mul_add(power, -LN_2_FULL_PIECE_2, mul_add(power, -LN_2_FULL_PIECE_1, x));
    real estimate = APPROXIMATE("ex2.approx", power);
    // Where the correction is NaN, the estimate is already zero or infinite.
    return fmax(mul_add(estimate, rest, estimate), estimate * 0.5f);
#else
    octaves parts = in_octaves(within(x, EXP_LIMIT));
    return scale(exp_of_rest(parts.rest), parts.whole);
#endif
}

BUILTIN real exp2(real x) {
#ifdef HAS_GPU_APPROXIMATIONS
    return APPROXIMATE("ex2.approx", x);
#else
    octaves parts = split_power_of_two(x);
    return scale(exp2_of_rest(parts.rest), parts.whole);
#endif
}

BUILTIN real exp10(real x) {
    x = within(x, EXP2_LIMIT * LOG10_2);
    real whole = nearest_to_product(x, LOG2_10);
    real rest = mul_add(whole, -LOG10_2_PIECE_2, mul_add(whole, -LOG10_2_PIECE_1, x));
    return scale(mul_add(exp10_polynomial(rest), rest, 1), whole);
}

// Below this, x^2 is nothing beside x.
#define NEGLIGIBLE (R(0.25) / ALL_INTEGERS)

BUILTIN real expm1(real x) {
    octaves parts = in_octaves(at_most(at_least(x, -40), BY_PRECISION(89.0f, 710.0)));
    // The whole power would overflow just before the result does.
    real half_power = power_of_two(parts.whole - 1);
    real result = 2 * mul_add(half_power, expm1_of_rest(parts.rest), half_power - R(0.5));
    return magnitude(x) < NEGLIGIBLE ? x : result;
}
