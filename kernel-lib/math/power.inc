// Powers, as 2^(y * log2(x)) with the product in extended precision.

HELPER real rounded_log2(precise_logarithm of_x) {
    return mul_add(of_x.of_mantissa.high + of_x.of_mantissa.low, LOG2_E, of_x.exponent);
}

// x^y * 2^nudge, for a tiny nudge. It is NaN where y * log2(x) is, and needs no other special cases.
HELPER real raise(precise_logarithm of_x, real y, real nudge) {
    real estimate = y * rounded_log2(of_x);
    real whole = nearest_for_scale(estimate);

    // The whole part cancels against the two large products, so neither may be rounded before.
    extended of_exponent = exact_product(y, of_x.exponent);
    extended factor = extended_product((extended){LOG2_E_PIECE_1, LOG2_E_PIECE_2}, y);
    real large = residual(of_exponent.high - whole, -factor.high, of_x.of_mantissa.high);
    real small = mul_add(factor.low, of_x.of_mantissa.high, of_exponent.low + nudge);
    real rest = large + mul_add(factor.high, of_x.of_mantissa.low, small);

    // The rest is wild only where the result is 0, 1 or infinity, which the whole part decides.
    real result = scale(exp2_of_rest(magnitude(rest) < 1 ? rest : 0), whole);
#ifdef HAS_AVX512
    return result;
#else
    return isnan(estimate) ? estimate : result;
#endif
}

// Adding this, unlike +0, folds away.
#define NO_NUDGE R(-0.0)

BUILTIN real powr(real x, real y) {
    return raise(precise_log(x), y, NO_NUDGE);
}

BUILTIN real pow(real x, real y) {
    real result = powr(magnitude(x), y);
    // One comparison finds both a negative base and a NaN.
    if (RARELY(((to_bits(x) & SIGN_BIT) | to_bits(result)) > to_bits(REAL_INFINITY))) {
        bool whole = rint(y) == y;
        bool odd = whole & (rint(y / 2) != y / 2);
        result = ((y == 0) | (magnitude(x) == 1)) ? 1 : result;
        result = odd ? with_sign_of(result, x) : result;
        result = ((x < 0) & isfinite(x) & !whole) ? REAL_NAN : result;
    }
    // Programs often square this way, and with a constant y the rest then folds away.
    return y == 2 ? x * x : result;
}

BUILTIN real pown(real x, int n) {
    precise_logarithm of_x = precise_log(magnitude(x));
    real y = n;
    real lost_from_n = ((real)(n & ~0xff) - y) + (n & 0xff);
    real nudge = BY_PRECISION(lost_from_n * rounded_log2(of_x), NO_NUDGE);
    real result = raise(of_x, y, nudge);
    result = flip_sign(result, to_bits(x) & (word)n << (REAL_BITS - 1));
    result = n == 0 ? 1 : result;
    return n == 2 ? x * x : result;
}

BUILTIN real rootn(real x, int n) {
    precise_logarithm of_x = precise_log(magnitude(x));
    real degree = n;
    real y = moderate_reciprocal(degree);
    real lost_from_y = residual(1, y, degree) * y;
    real result = raise(of_x, y, lost_from_y * rounded_log2(of_x));
    real even_root = ((x < 0) | (n == 0)) ? REAL_NAN : result;
    return n & 1 ? with_sign_of(result, x) : even_root;
}
