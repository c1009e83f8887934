// Multiply-add.

BUILTIN real mad(real a, real b, real c) {
    return mul_add(a, b, c);
}

#ifdef CROSSCL_HAS_FMA

BUILTIN real fma(real a, real b, real c) {
    return mul_add(a, b, c);
}

#else

// Two terms whose sum rounds as a * b + c does, if nothing overflows or underflows. This is Boldo
// and Melquiond's emulation.
HELPER extended fused_terms(real a, real b, real c) {
    extended product = exact_product(a, b);
    extended sum = exact_sum(product.high, c);
    return (extended){sum.high, sum_rounded_to_odd(sum.low, product.low)};
}

// Works on the mantissas, and applies the exponent afterwards.
SLOW_PATH real fma_of_extremes(real a, real b, real c) {
    if (is_zero_or_not_finite(a) || is_zero_or_not_finite(b)) {
        return a * b + c;
    }
    if (is_zero_or_not_finite(c)) {
        return c == 0 ? a * b : c;
    }
    int a_exponent, b_exponent, c_exponent;
    real a_mantissa = frexp(a, &a_exponent);
    real b_mantissa = frexp(b, &b_exponent);
    real c_mantissa = frexp(c, &c_exponent);
    int exponent = a_exponent + b_exponent;
    int gap = c_exponent - exponent;
    if (gap > MANTISSA_BITS + 4) {
        return c;
    }
    // Once c is below the product's last bit, only its sign matters.
    gap = __builtin_elementwise_max(gap, -2 * MANTISSA_BITS - 8);
    extended terms = fused_terms(a_mantissa, b_mantissa, c_mantissa * power_of_two_for_int(gap));
    extended sum = exact_sum(terms.high, terms.low);

    // A denormal result is rounded a second time, which goes wrong only from a false tie.
    real result = ldexp(sum.high, exponent);
    real dropped = magnitude(sum.high - ldexp(result, -exponent));
    real half_step = ldexp(R(1.0), -EXPONENT_BIAS - MANTISSA_BITS - exponent);
    if (sum.low != 0 && dropped != 0 && dropped == half_step) {
        return ldexp(nextafter(sum.high, with_sign_of(REAL_INFINITY, sum.low)), exponent);
    }
    return result;
}

BUILTIN real fma(real a, real b, real c) {
    // Above these, no part of an operand or of the product is denormal.
    const real safe_operand = 4 * ALL_INTEGERS * SMALLEST_NORMAL;
    const real safe_product = 4 * ALL_INTEGERS * safe_operand;
    extended terms = fused_terms(a, b, c);
    real result = terms.high + terms.low;
    bool safe = (magnitude(a * b) >= safe_product) & isfinite(2 * (a * b)) & isfinite(result);
#ifdef MAY_FLUSH
    safe &= at_most(magnitude(a), magnitude(b)) >= safe_operand;
    safe &= (magnitude(c) >= safe_operand) | (c == 0);
#endif
    if (RARELY(!safe)) {
        result = a * b + c;
        if ((a != 0) & (b != 0)) {
            result = fma_of_extremes(a, b, c);
        }
    }
    return result;
}

#endif
