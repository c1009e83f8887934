// Comparisons and classification.

#define DEFINE_COMPARISON(name, condition) \
    BUILTIN int name(real x, real y) {     \
        return condition;                  \
    }

DEFINE_COMPARISON(isequal, x == y)
DEFINE_COMPARISON(isnotequal, x != y)
DEFINE_COMPARISON(isgreater, x > y)
DEFINE_COMPARISON(isgreaterequal, x >= y)
DEFINE_COMPARISON(isless, x < y)
DEFINE_COMPARISON(islessequal, x <= y)
DEFINE_COMPARISON(islessgreater, __builtin_islessgreater(x, y))
DEFINE_COMPARISON(isordered, !__builtin_isunordered(x, y))
DEFINE_COMPARISON(isunordered, __builtin_isunordered(x, y))

BUILTIN int isnan(real x) {
    return x != x;
}

BUILTIN int isinf(real x) {
    return magnitude(x) == REAL_INFINITY;
}

BUILTIN int isfinite(real x) {
    return magnitude(x) < REAL_INFINITY;
}

BUILTIN int isnormal(real x) {
    return (magnitude(x) >= SMALLEST_NORMAL) & isfinite(x);
}

BUILTIN int signbit(real x) {
    return (signed_word)to_bits(x) < 0;
}
