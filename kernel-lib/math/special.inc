// The error and gamma functions.

BUILTIN real erf(real x) {
    real a = at_most(magnitude(x), BY_PRECISION(4, 6));
    return with_sign_of(moderate_expm1(a * erf_polynomial(a)), x);
}

BUILTIN real erfc(real x) {
    real a = at_most(magnitude(x), BY_PRECISION(10.1f, 27.3));
    extended power = exact_product(a, -a);
    octaves parts = in_octaves(power.high);
    real factor = erfc_numerator(a) / erfc_denominator(a);
    real tail = scale(exp_of_rest(parts.rest + power.low) * factor, parts.whole);
    return x < 0 ? 2 - tail : tail;
}

HELPER extended extended_log(real x) {
    precise_logarithm parts = precise_log(x);
    extended sum = ordered_sum(parts.exponent * LN_2_PIECE_1, parts.of_mantissa.high);
    real low = parts.of_mantissa.low + mul_add(parts.exponent, LN_2_PIECE_2, sum.low);
    return ordered_sum(sum.high, low);
}

BUILTIN real tgamma(real x) {
    // Stirling's formula with a correction gives gamma(y) = mantissa * 2^whole from 1 upward. Past
    // the limit, the result has overflowed, or underflowed if x is negative.
    real a = at_most(magnitude(x), BY_PRECISION(50, 200));
    real y = a < 1 ? a + 1 : a;
    extended product = extended_product(extended_log(y), y - R(0.5));
    extended power = ordered_sum(product.high, -y);
    octaves parts = in_octaves(power.high);
    real inverse = moderate_reciprocal(y);
    real correction = gamma_numerator(inverse) / gamma_denominator(inverse);
    real mantissa = exp_of_rest(parts.rest + (power.low + product.low)) * correction;

    real result = scale(mantissa, parts.whole) / (a < 1 ? x : 1);
    if (x < 0) {
        // Euler's reflection formula: gamma(x) * gamma(1 - x) = pi / sin(pi x).
        real sine = sinpi(x);
        real reflected = PI / (sine * (a < 1 ? mantissa : mantissa * a));
        result = sine == 0 ? REAL_NAN : scale(reflected, -parts.whole);
    }
    return result;
}

BUILTIN real lgamma_r(real x, private int *sign) {
    real a = magnitude(x);
    real logarithm = log(a);

    // Factoring out the zeros at 1 and 2 keeps the relative error small near them.
    real t = a < 1 ? a : a - 1;
    real small = t * (t - 1) * (lgamma_numerator(t) / lgamma_denominator(t));
    // Subtracting zero would keep the -0 that 1 gives.
    small += a < 1 ? -logarithm : 0;

    real inverse = 1 / a;
    real series = mul_add(inverse, stirling_polynomial(inverse * inverse), LN_ROOT_TWO_PI - R(0.5));
    real large = mul_add(a - R(0.5), logarithm - 1, series);

    real result = a < 8 ? small : large;
    *sign = x == 0 && signbit(x) ? -1 : 1;
    if (x < 0) {
        real sine = sinpi(x);
        real reflected = -log(magnitude(sine) * INVERSE_PI) - logarithm - result;
        reflected = a < NEGLIGIBLE ? -logarithm : reflected;
        bool pole = !islessgreater(sine, R(0.0));
        result = pole ? REAL_INFINITY : reflected;
        *sign = sine < 0 ? -1 : 1;
    }
    return result;
}

EACH_SHARED_SPACE(DEFINE_SECOND_RESULT, lgamma_r, int)

BUILTIN real lgamma(real x) {
    int sign;
    return lgamma_r(x, &sign);
}
