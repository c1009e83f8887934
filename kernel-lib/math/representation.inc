// Functions of a real's sign, exponent and mantissa.

BUILTIN real fabs(real x) {
    return magnitude(x);
}

BUILTIN real copysign(real x, real sign) {
    return with_sign_of(x, sign);
}

BUILTIN real nan(word payload) {
    word quiet = to_bits(REAL_INFINITY) | (word)1 << (MANTISSA_BITS - 1);
    return from_bits(quiet | (payload & MANTISSA_MASK));
}

BUILTIN real nextafter(real x, real toward) {
    word step = (x < toward) == (x > 0) ? 1 : -1;
    real next = x == 0 ? with_sign_of(from_bits(1), toward) : from_bits(to_bits(x) + step);
    next = x == toward ? toward : next;
    return isunordered(x, toward) ? REAL_NAN : next;
}

HELPER bool is_zero_or_not_finite(real x) {
    return (x == 0) | !isfinite(x);
}

BUILTIN real frexp(real x, private int *exponent) {
    bool denormal = magnitude(x) < SMALLEST_NORMAL;
    word bits = to_bits(denormal ? x * ALL_INTEGERS : x);
    int biased = (bits & ~SIGN_BIT) >> MANTISSA_BITS;
    int bias = EXPONENT_BIAS - 1 + (denormal ? MANTISSA_BITS : 0);
    real mantissa = from_bits((bits & (SIGN_BIT | MANTISSA_MASK)) | to_bits(R(0.5)));
    bool special = is_zero_or_not_finite(x);
    *exponent = special ? 0 : biased - bias;
    return special ? x : mantissa;
}

EACH_SHARED_SPACE(DEFINE_SECOND_RESULT, frexp, int)

BUILTIN real logb(real x) {
#ifdef HAS_AVX512
    return PRIMITIVE_FOR_REAL(exponent)(x);
#else
    int exponent;
    frexp(x, &exponent);
    real result = isfinite(x) ? exponent - 1 : magnitude(x);
    return x == 0 ? -REAL_INFINITY : result;
#endif
}

BUILTIN int ilogb(real x) {
    real exponent = logb(x);
    // FP_ILOGBNAN is also INT_MAX.
    int special = x == 0 ? FP_ILOGB0 : INT_MAX;
    return isfinite(exponent) ? (int)exponent : special;
}

HELPER int normal_exponent_near(int n) {
    return __builtin_elementwise_min(__builtin_elementwise_max(n, 1 - EXPONENT_BIAS), EXPONENT_BIAS);
}

HELPER real power_of_two_for_int(int n) {
    return from_bits((word)(n + EXPONENT_BIAS) << MANTISSA_BITS);
}

BUILTIN real ldexp(real x, int n) {
#ifdef HAS_AVX512
    return PRIMITIVE_FOR_REAL(scale)(x, n);
#else
    // The largest step comes last. If an earlier one rounds, the last then gives zero either way.
    int last = normal_exponent_near(n);
    if (RARELY(n != last)) {
        int middle = normal_exponent_near(n - last);
        int first = normal_exponent_near(n - last - middle);
        x = x * power_of_two_for_int(first) * power_of_two_for_int(middle);
    }
    return x * power_of_two_for_int(last);
#endif
}
