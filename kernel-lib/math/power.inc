// Powers, as exp(y * log(x)) in extended precision. The common path gives NaN for each special
// case that it cannot handle, so one test finds them all.

// Mends x^y where x is zero or infinite. It stays NaN if y is zero or NaN.
HELPER real mend_extreme_base(real result, real x, real y) {
    real limit = (x == 0) == (y < 0) ? REAL_INFINITY : 0;
    return ((x == 0) | isinf(x)) & islessgreater(y, R(0.0)) ? limit : result;
}

HELPER bool needs_mending(real result, real x) {
    return !(x > 0) | isnan(result);
}

BUILTIN real pow(real x, real y) {
    // Programs often square this way, and with a constant y the rest then folds away.
    if (RARELY(y == 2)) {
        return x * x;
    }
    real result = exp_of_extended(extended_product(extended_log(magnitude(x)), y));
    if (RARELY(needs_mending(result, x))) {
        bool whole = rint(y) == y;
        bool odd = whole & (rint(y / 2) != y / 2);
        result = mend_extreme_base(result, x, y);
        result = y == 0 || magnitude(x) == 1 ? 1 : result;
        result = odd ? with_sign_of(result, x) : result;
        result = x < 0 && isfinite(x) && !whole ? REAL_NAN : result;
    }
    return result;
}

BUILTIN real powr(real x, real y) {
    real result = exp_of_extended(extended_product(extended_log(x), y));
    if (RARELY(isnan(result))) {
        result = x < 0 ? REAL_NAN : mend_extreme_base(result, x, y);
        result = (x == 1) & isfinite(y) ? 1 : result;
    }
    return result;
}

BUILTIN real pown(real x, int n) {
    if (RARELY(n == 2)) {
        return x * x;
    }
    real y = n;
    extended logarithm = extended_log(magnitude(x));
    extended power = extended_product(logarithm, y);
#if REAL_BITS == 32
    real lost_from_n = ((real)(n & ~0xff) - y) + (n & 0xff);
    power.low = mul_add(logarithm.high, lost_from_n, power.low);
#endif
    real result = exp_of_extended(power);
    if (RARELY(isnan(result))) {
        result = n == 0 ? 1 : mend_extreme_base(result, x, y);
    }
    return n & 1 ? with_sign_of(result, x) : result;
}

BUILTIN real rootn(real x, int n) {
    real degree = n;
    real inverse = moderate_reciprocal(degree);
    extended logarithm = extended_log(magnitude(x));
    real high = logarithm.high * inverse;
    real low = (residual(logarithm.high, high, degree) + logarithm.low) * inverse;
    real result = exp_of_extended((extended){high, low});
    if (RARELY(isnan(result))) {
        result = mend_extreme_base(result, x, degree);
    }
    real even_root = x < 0 || n == 0 ? REAL_NAN : result;
    return n & 1 ? with_sign_of(result, x) : even_root;
}
