// Geometric functions, and hypot.

BUILTIN real dot(real a, real b) {
    return a * b;
}

BUILTIN real dot(real2 a, real2 b) {
    return mul_add(a.y, b.y, a.x * b.x);
}

BUILTIN real dot(real3 a, real3 b) {
    return mul_add(a.z, b.z, dot(a.xy, b.xy));
}

BUILTIN real dot(real4 a, real4 b) {
    return mul_add(a.w, b.w, dot(a.xyz, b.xyz));
}

// Not fused, so that the product of a vector with itself is exactly zero.
BUILTIN real3 cross(real3 a, real3 b) {
    return a.yzx * b.zxy - a.zxy * b.yzx;
}

BUILTIN real4 cross(real4 a, real4 b) {
    return (real4)(cross(a.xyz, b.xyz), 0);
}

// Whether a sum of squares has neither overflowed nor lost anything to underflow.
HELPER bool is_safe_sum(real squares) {
    return (squares >= 4 * ALL_INTEGERS * SMALLEST_NORMAL) & (squares < REAL_INFINITY);
}

// The factor for the elements that makes an unsafe sum of squares safe.
HELPER real rescue_factor(real squares) {
    return squares < 1 ? BY_PRECISION(0x1p100f, 0x1p600) : BY_PRECISION(0x1p-70f, 0x1p-600);
}

// Where a vector has infinite elements, they alone decide its direction.
#define DIRECTION_OF_INFINITY(index, v) with_sign_of(isinf(v[index]) ? 1 : v[index] * 0, v[index])

#define DEFINE_GEOMETRY(width)                                                            \
    HELPER real rescued_length(real##width v) {                                           \
        real factor = rescue_factor(dot(v, v));                                           \
        return sqrt(dot(v * factor, v * factor)) / factor;                                \
    }                                                                                     \
    BUILTIN real length(real##width v) {                                                  \
        real squares = dot(v, v);                                                         \
        real result = sqrt(squares);                                                      \
        return RARELY(!is_safe_sum(squares)) ? rescued_length(v) : result;                \
    }                                                                                     \
    BUILTIN real distance(real##width a, real##width b) {                                 \
        return length(a - b);                                                             \
    }                                                                                     \
    HELPER real##width rescued_direction(real##width v) {                                 \
        real factor = rescue_factor(dot(v, v));                                           \
        if (isinf(dot(v * factor, v * factor))) {                                         \
            v = (real##width)(ELEMENTS(width, DIRECTION_OF_INFINITY, v));                 \
            factor = 1;                                                                   \
        }                                                                                 \
        /* A zero vector stays as it is. */                                               \
        real inverse = rsqrt(at_least(dot(v * factor, v * factor), SMALLEST_NORMAL));     \
        /* Shrinking comes last, or small elements would underflow too soon. */           \
        return v * at_least(factor, 1) * inverse * at_most(factor, 1);                    \
    }                                                                                     \
    BUILTIN real##width normalize(real##width v) {                                        \
        real squares = dot(v, v);                                                         \
        real##width result = v * rsqrt(squares);                                          \
        return RARELY(!is_safe_sum(squares)) ? rescued_direction(v) : result;             \
    }

DEFINE_GEOMETRY(2)
DEFINE_GEOMETRY(3)
DEFINE_GEOMETRY(4)

BUILTIN real length(real x) {
    return magnitude(x);
}

BUILTIN real distance(real a, real b) {
    return magnitude(a - b);
}

BUILTIN real normalize(real x) {
    return isnan(x) ? x : sign(x);
}

BUILTIN real hypot(real x, real y) {
    real2 v = {x, y};
    real squares = dot(v, v);
    real result = sqrt(squares);
    if (RARELY(!is_safe_sum(squares))) {
        result = rescued_length(v);
        // An infinity wins even against a NaN.
        result = isinf(x) | isinf(y) ? REAL_INFINITY : result;
    }
    return result;
}
