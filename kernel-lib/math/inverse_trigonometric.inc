// Inverse trigonometric functions. Each is written once for both units of angle.

typedef struct {
    real per_radian, right_angle, right_angle_low;
} angle_unit;

#define RADIANS ((angle_unit){1, PI / 2, PI_LOW / 2})
#define HALF_TURNS ((angle_unit){INVERSE_PI, R(0.5), 0})

// asin(a) in radians for a up to one half; beyond that, half of acos(a).
HELPER real folded_asin(real a) {
    bool beyond = a > R(0.5);
    real square = beyond ? mul_add(a, R(-0.5), R(0.5)) : a * a;
    real sine = beyond ? sqrt(square) : a;
    return mul_add(sine * square, asin_polynomial(square), sine);
}

HELPER real asin_in(angle_unit unit, real x) {
    real angle = folded_asin(magnitude(x)) * unit.per_radian;
    return with_sign_of(magnitude(x) > R(0.5) ? mul_add(angle, -2, unit.right_angle) : angle, x);
}

HELPER real acos_in(angle_unit unit, real x) {
    real angle = with_sign_of(folded_asin(magnitude(x)) * unit.per_radian, x);
    real near_end = mul_add(angle, 2, x < 0 ? 2 * unit.right_angle : 0);
    return magnitude(x) > R(0.5) ? near_end : unit.right_angle - angle;
}

// The angle of a point whose coordinates are not negative.
HELPER real first_quadrant_angle(angle_unit unit, real y, real x) {
    bool steep = y > x;
    real ratio = (steep ? x : y) / (steep ? y : x);
    real square = ratio * ratio;
    real angle = mul_add(ratio * square, atan_polynomial(square), ratio) * unit.per_radian;
    real complement = unit.right_angle - (angle - unit.right_angle_low);
    return steep ? complement : angle;
}

HELPER real atan_in(angle_unit unit, real x) {
    return with_sign_of(first_quadrant_angle(unit, magnitude(x), 1), x);
}

HELPER real atan2_in(angle_unit unit, real y, real x) {
    real angle = first_quadrant_angle(unit, magnitude(y), magnitude(x));
    // Two zeros, or two infinities, have no ratio.
    real diagonal = x == 0 ? 0 : unit.right_angle / 2;
    angle = magnitude(x) == magnitude(y) ? diagonal : angle;
    return with_sign_of(signbit(x) ? 2 * unit.right_angle - angle : angle, y);
}

#define DEFINE_IN_UNIT(suffix, unit)             \
    BUILTIN real asin##suffix(real x) {          \
        return asin_in(unit, x);                 \
    }                                            \
    BUILTIN real acos##suffix(real x) {          \
        return acos_in(unit, x);                 \
    }                                            \
    BUILTIN real atan##suffix(real x) {          \
        return atan_in(unit, x);                 \
    }                                            \
    BUILTIN real atan2##suffix(real y, real x) { \
        return atan2_in(unit, y, x);             \
    }

DEFINE_IN_UNIT(, RADIANS)
DEFINE_IN_UNIT(pi, HALF_TURNS)
