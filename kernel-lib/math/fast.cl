// The float functions that trade accuracy for speed: native_, half_ and fast_, and the __relaxed_
// ones that stand in for their namesakes under -cl-fast-relaxed-math.

#define REAL_BITS 32
#include "angle.h"
#include "real.h"

#ifdef HAS_GPU_APPROXIMATIONS

#define DEFINE_NATIVE(name, instruction)                 \
    BUILTIN float native_##name(float x) {               \
        return APPROXIMATE(instruction ".approx.ftz", x); \
    }

DEFINE_NATIVE(recip, "rcp")
DEFINE_NATIVE(sqrt, "sqrt")
DEFINE_NATIVE(rsqrt, "rsqrt")
DEFINE_NATIVE(exp2, "ex2")
DEFINE_NATIVE(log2, "lg2")
DEFINE_NATIVE(sin, "sin")
DEFINE_NATIVE(cos, "cos")

// It stands in for sqrt, unless the program asks for correct rounding.
BUILTIN float __approximate_sqrt(float x) {
    return APPROXIMATE("sqrt.approx", x);
}

BUILTIN float native_divide(float x, float y) {
    return x * native_recip(y);
}

BUILTIN float native_tan(float x) {
    return native_divide(native_sin(x), native_cos(x));
}

#endif

// The rough functions have relative errors below 10^-4 over the whole domain of their half_ forms,
// which a GPU's instructions have not.

HELPER float rough_log2(float x) {
    decomposed parts = decompose(x);
    float f = parts.mantissa - 1;
    return mul_add(rough_log2_polynomial(f), f, parts.exponent);
}

HELPER float rough_sin_of_rest(float rest) {
    float square = rest * rest;
    return rest * mul_add(square, rough_sin_polynomial(square), 1);
}

HELPER float rough_sin(float x) {
    return rough_sin_of_rest(angle_with_same_sine(x));
}

HELPER float rough_cos(float x) {
    return rough_sin_of_rest(angle_whose_sine_is_cosine(x));
}

HELPER float rough_tan_of(quadrant angle) {
    float square = angle.rest * angle.rest;
    float below = rough_tan_denominator(square);
    float above = angle.rest * mul_add(square, rough_tan_numerator(square), below);
    bool reciprocal = angle.odd != 0;
    return flip_sign((reciprocal ? below : above) / (reciprocal ? above : below), angle.odd);
}

#ifndef HAS_GPU_APPROXIMATIONS

// Programs expect these to be all but exact, and where there is a divider it is about as fast as an
// estimate made that good.
#if defined(CROSSCL_ARCH_ARM) && defined(CROSSCL_FEATURE_neon)
BUILTIN float native_recip(float x) {
    float refined = moderate_reciprocal(x);
    // Refining turns the right estimates for zero and infinity into NaN.
    return isnan(refined) ? __crosscl_reciprocal_estimate_f32(x) : refined;
}

BUILTIN float native_divide(float x, float y) {
    return x * native_recip(y);
}
#else
BUILTIN float native_recip(float x) {
    return 1 / x;
}

BUILTIN float native_divide(float x, float y) {
    return x / y;
}
#endif

BUILTIN float native_rsqrt(float x) {
#if defined(HAS_AVX512)
    return __crosscl_rsqrt_estimate_f32(x);
#elif defined(CROSSCL_ARCH_X86_64) || defined(CROSSCL_FEATURE_neon)
    float estimate = __crosscl_rsqrt_estimate_f32(x);
    float step = mul_add(-0.5f * estimate, x * estimate, 1.5f);
    // The estimates for zero, infinity and flushed denormals must stand, though the step is not finite.
    return magnitude(step) < 2 ? estimate * step : estimate;
#else
    return rsqrt(x);
#endif
}

BUILTIN float native_sqrt(float x) {
#if defined(CROSSCL_ARCH_ARM) && defined(CROSSCL_FEATURE_neon)
    return x == 0 || x == INFINITY ? x : x * rsqrt(x);
#else
    return sqrt(x);
#endif
}

BUILTIN float native_exp2(float x) {
    octaves parts = split_power_of_two(x);
    return scale(mul_add(rough_exp2_polynomial(parts.rest), parts.rest, 1), parts.whole);
}

BUILTIN float native_log2(float x) {
    return rough_log2(x);
}

BUILTIN float native_sin(float x) {
    return rough_sin(x);
}

BUILTIN float native_cos(float x) {
    return rough_cos(x);
}

BUILTIN float native_tan(float x) {
    return rough_tan_of(in_quadrants(x));
}

#endif

#define DEFINE_UNARY(name, result) \
    BUILTIN float name(float x) {  \
        return result;             \
    }

DEFINE_UNARY(native_exp, native_exp2(x * LOG2_E))
DEFINE_UNARY(native_exp10, native_exp2(x * LOG2_10))
DEFINE_UNARY(native_log, native_log2(x) * LN_2)
DEFINE_UNARY(native_log10, native_log2(x) * LOG10_2)

BUILTIN float native_powr(float x, float y) {
    return native_exp2(y * native_log2(x));
}

DEFINE_UNARY(half_exp, native_exp(x))
DEFINE_UNARY(half_exp2, native_exp2(x))
DEFINE_UNARY(half_exp10, native_exp10(x))
DEFINE_UNARY(half_log, rough_log2(x) * LN_2)
DEFINE_UNARY(half_log2, rough_log2(x))
DEFINE_UNARY(half_log10, rough_log2(x) * LOG10_2)
DEFINE_UNARY(half_rsqrt, native_rsqrt(x))

// half_sin and its kin must be right up to 2^16, which the short reduction is only with FMA. Beyond
// that they need only stay in their range.
#ifdef CROSSCL_HAS_FMA
DEFINE_UNARY(half_sin, within(rough_sin(x), 1))
DEFINE_UNARY(half_cos, within(rough_cos(x), 1))

BUILTIN float half_tan(float x) {
    quadrant angle = in_quadrants(x);
    return rough_tan_of((quadrant){within(angle.rest, 1), angle.odd});
}
#else
DEFINE_UNARY(half_sin, sin(x))
DEFINE_UNARY(half_cos, cos(x))
DEFINE_UNARY(half_tan, tan(x))
#endif

#ifdef HAS_AVX512
DEFINE_UNARY(half_recip, __crosscl_reciprocal_estimate_f32(x))
DEFINE_UNARY(half_sqrt, __crosscl_reciprocal_estimate_f32(__crosscl_rsqrt_estimate_f32(x)))
#else
DEFINE_UNARY(half_recip, 1 / x)
DEFINE_UNARY(half_sqrt, native_sqrt(x))
#endif

// The reciprocal of a huge divisor is denormal, so an estimate would lose the quotient.
BUILTIN float half_divide(float x, float y) {
    return x / y;
}

BUILTIN float half_powr(float x, float y) {
    return native_exp2(y * log2(x));
}

DEFINE_UNARY(__relaxed_sin, native_sin(x))
DEFINE_UNARY(__relaxed_cos, native_cos(x))

BUILTIN float __relaxed_powr(float x, float y) {
    return exp2(y * log2(x));
}

BUILTIN float __relaxed_pow(float x, float y) {
    float result = __relaxed_powr(magnitude(x), y);
    result = y == 0 ? 1 : result;
    result = rint(y / 2) == y / 2 ? result : with_sign_of(result, x);
    return y == 2 ? x * x : result;
}

#define DEFINE_FAST_GEOMETRY(type)                                   \
    BUILTIN float fast_length(type v) {                              \
        return native_sqrt(dot(v, v));                               \
    }                                                                \
    BUILTIN float fast_distance(type a, type b) {                    \
        return fast_length(a - b);                                   \
    }                                                                \
    BUILTIN type fast_normalize(type v) {                            \
        /* A zero vector stays as it is. */                          \
        float squares = dot(v, v);                                   \
        return v * (squares < FLT_MIN ? 1 : native_rsqrt(squares));  \
    }

DEFINE_FAST_GEOMETRY(float)
DEFINE_FAST_GEOMETRY(float2)
DEFINE_FAST_GEOMETRY(float3)
DEFINE_FAST_GEOMETRY(float4)
