// Logarithms. Each is exponent * log(2) + log(1 + f), where f = mantissa - 1 is exact.

// log(1 + f) = f + factor * cofactor, which is left for the caller to fuse.
typedef struct {
    real factor, cofactor;
} log_tail;

HELPER log_tail log_beyond_first_term(real f) {
#if REAL_BITS == 32
    return (log_tail){f * f, log_polynomial(f)};
#else
    // With s = f / (2 + f), log(1 + f) is an odd series 2s + ..., and 2s = f - s * f.
    real s = f / (2 + f);
    real square = s * s;
    return (log_tail){s, mul_add(square, log_ratio_polynomial(square), -f)};
#endif
}

HELPER real log_near_one(real f) {
    log_tail tail = log_beyond_first_term(f);
    return mul_add(tail.factor, tail.cofactor, f);
}

BUILTIN real log(real x) {
    decomposed parts = decompose(x);
    return mul_add(parts.exponent, LN_2, log_near_one(parts.mantissa - 1));
}

BUILTIN real log2(real x) {
    decomposed parts = decompose(x);
    real f = parts.mantissa - 1;
    log_tail tail = log_beyond_first_term(f);
    // Where the exponent and f cancel, their sum is exact.
    real small_terms = mul_add(tail.factor * LOG2_E, tail.cofactor, f * LOG2_E_MINUS_1);
    return (parts.exponent + f) + small_terms;
}

BUILTIN real log10(real x) {
    decomposed parts = decompose(x);
    real f = parts.mantissa - 1;
    log_tail tail = log_beyond_first_term(f);
    real of_mantissa = mul_add(f, LOG10_E, tail.factor * LOG10_E * tail.cofactor);
    return mul_add(parts.exponent, LOG10_2, of_mantissa);
}

// log1p, except that -0 gives +0.
HELPER real log_of_one_plus(real x) {
    decomposed parts = decompose(1 + x);
    // Rounding 1 + x lost bits of x, so form f from x itself, unless the 1 is negligible.
    real shrink = power_of_two(-parts.exponent);
    real f = magnitude(parts.exponent) < 60 ? mul_add(x, shrink, shrink - 1) : parts.mantissa - 1;
    log_tail tail = log_beyond_first_term(f);
    real small_terms = mul_add(tail.factor, tail.cofactor, parts.exponent * LN_2_PIECE_2);
    return mul_add(parts.exponent, LN_2_PIECE_1, f + small_terms);
}

BUILTIN real log1p(real x) {
    return with_sign_of(log_of_one_plus(x), x);
}

// log(x) = exponent * log(2) + of_mantissa. The latter has as many extra bits as an exponent has,
// since an exponential will magnify its error that much. Its low part is small, not negligible.
typedef struct {
    real exponent;
    extended of_mantissa;
} precise_logarithm;

HELPER precise_logarithm precise_log(real x) {
    decomposed parts = decompose(x);
    real f = parts.mantissa - 1;
    real inverse = moderate_reciprocal(parts.mantissa + 1);
    // s + s_low = f / (2 + f), and the logarithm of the mantissa is 2s + 2s^3/3 + ...
    real s = f * inverse;
    real twice_s = s + s;
    real s_low = residual(f - twice_s, s, f) * inverse;
#if REAL_BITS == 32
    real square = s * s;
    real low = mul_add(s * square, log_ratio_polynomial(square), s_low * mul_add(square, 2, 2));
    return (precise_logarithm){parts.exponent, {twice_s, low}};
#else
    extended square = exact_product(s, s);
    extended cube = extended_product(square, s);
    real z = square.high;
    real high = mul_add(cube.high, TWO_THIRDS_PIECE_1, twice_s);
    real low = residual(twice_s - high, cube.high, -TWO_THIRDS_PIECE_1);
    low = mul_add(cube.low, TWO_THIRDS_PIECE_1, low);
    low = mul_add(s_low, mul_add(mul_add(z, 2, 2), z, 2), low);
    real later_terms = mul_add(z, log_ratio_tail_polynomial(z), TWO_THIRDS_PIECE_2);
    return (precise_logarithm){parts.exponent, {high, mul_add(cube.high, later_terms, low)}};
#endif
}
