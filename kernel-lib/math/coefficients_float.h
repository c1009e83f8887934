// Written by tools/coefficients.py. Change that script, not this file.

#define PI (0x1.921fb6p+1f)
#define PI_LOW (-0x1.777a5cp-24f)
#define INVERSE_PI (0x1.45f306p-2f)
#define DEGREES_PER_RADIAN (0x1.ca5dc2p+5f)
#define RADIANS_PER_DEGREE (0x1.1df46ap-6f)
#define LN_2 (0x1.62e43p-1f)
#define LN_ROOT_TWO_PI (0x1.d67f1cp-1f)
#define LOG2_E (0x1.715476p+0f)
#define LOG2_E_MINUS_1 (0x1.c551dap-2f)
#define LOG2_10 (0x1.a934fp+1f)
#define LOG10_E (0x1.bcb7b2p-2f)
#define LOG10_2 (0x1.344136p-2f)
#define CBRT_2 (0x1.428a3p+0f)
#define INVERSE_CBRT_2 (0x1.965feap-1f)

// Constants as sums. Leading pieces are short where their multiples must be exact.
#define LN_2_PIECE_1 (0x1.62e4p-1f)
#define LN_2_PIECE_2 (0x1.7f7d1cp-20f)
#define LN_2_FULL_PIECE_1 (0x1.62e43p-1f)
#define LN_2_FULL_PIECE_2 (-0x1.05c61p-29f)
#define LOG2_E_PIECE_1 (0x1.715476p+0f)
#define LOG2_E_PIECE_2 (0x1.4ae0cp-26f)
#define LOG10_2_PIECE_1 (0x1.3442p-2f)
#define LOG10_2_PIECE_2 (-0x1.95ec1p-19f)
#define TWO_THIRDS_PIECE_1 (0x1.555556p-1f)
#define TWO_THIRDS_PIECE_2 (-0x1.555556p-26f)
#ifdef CROSSCL_HAS_FMA
#define PI_PIECE_1 (0x1.921fb6p+1f)
#define PI_PIECE_2 (-0x1.777a5cp-24f)
#define PI_PIECE_3 (-0x1.ee59dap-49f)
#else
#define PI_PIECE_1 (0x1.922p+1f)
#define PI_PIECE_2 (-0x1.2aep-17f)
#define PI_PIECE_3 (-0x1.deap-30f)
#define PI_PIECE_4 (0x1.184698p-43f)
#endif

// The bits of 1 / (2 pi), after a word of zeros before the point.
static constant ulong turns_per_radian[] = {
    0x0000000000000000,
    0x28be60db9391054a,
    0x7f09d5f47d4d3770,
    0x36d8a5664f10e410,
    0x7f9458eaf7aef158,
    0x6dc91b8e909374b8,
};
#define PI_TIMES_2_TO_62 0xc90fdaa22168c235UL

// (exp(x) - 1) / x.
// On [-0.347, 0.347] it adds a relative error of 1.5 * 2^-24.
HELPER real exp_polynomial(real x) {
    real sum = 0x1.0fa468p-7f;
    sum = mul_add(sum, x, 0x1.573ba8p-5f);
    sum = mul_add(sum, x, 0x1.555a7ap-3f);
    sum = mul_add(sum, x, 0x1.fffdc2p-2f);
    sum = mul_add(sum, x, 0x1.fffff6p-1f);
    return sum;
}

// (exp2(x) - 1) / x.
// On [-0.5, 0.5] it adds a relative error of 1.6 * 2^-24.
HELPER real exp2_polynomial(real x) {
    real sum = 0x1.5bf8c2p-10f;
    sum = mul_add(sum, x, 0x1.3cea66p-7f);
    sum = mul_add(sum, x, 0x1.c6b6a2p-5f);
    sum = mul_add(sum, x, 0x1.ebf9bcp-3f);
    sum = mul_add(sum, x, 0x1.62e42ap-1f);
    return sum;
}

// (exp10(x) - 1) / x.
// On [-0.1506, 0.1506] it adds a relative error of 0.057 * 2^-24.
HELPER real exp10_polynomial(real x) {
    real sum = 0x1.a2cfa8p-3f;
    sum = mul_add(sum, x, 0x1.156bbep-1f);
    sum = mul_add(sum, x, 0x1.2bddcep+0f);
    sum = mul_add(sum, x, 0x1.046f9ap+1f);
    sum = mul_add(sum, x, 0x1.535246p+1f);
    sum = mul_add(sum, x, 0x1.26bb1cp+1f);
    return sum;
}

// (exp2(x) - 1) / x.
// On [-0.5, 0.5] it adds a relative error of 47 * 2^-24.
HELPER real rough_exp2_polynomial(real x) {
    real sum = 0x1.3a034cp-7f;
    sum = mul_add(sum, x, 0x1.c9fc78p-5f);
    sum = mul_add(sum, x, 0x1.ec0376p-3f);
    sum = mul_add(sum, x, 0x1.62e12cp-1f);
    return sum;
}

// (expm1(x) - x) / x^2.
// On [-0.347, 0.347] it adds a relative error of 0.23 * 2^-24.
HELPER real expm1_polynomial(real x) {
    real sum = 0x1.6b71a8p-10f;
    sum = mul_add(sum, x, 0x1.1227c2p-7f);
    sum = mul_add(sum, x, 0x1.555718p-5f);
    sum = mul_add(sum, x, 0x1.5554bp-3f);
    sum = mul_add(sum, x, 0x1.fffffep-2f);
    return sum;
}

// (log1p(x) - x) / x^2.
// On [-0.25, 0.5] it adds a relative error of 0.47 * 2^-24.
HELPER real log_polynomial(real x) {
    real sum = 0x1.bbfa16p-5f;
    sum = mul_add(sum, x, -0x1.ee822ap-4f);
    sum = mul_add(sum, x, 0x1.32dee8p-3f);
    sum = mul_add(sum, x, -0x1.58831cp-3f);
    sum = mul_add(sum, x, 0x1.9920fep-3f);
    sum = mul_add(sum, x, -0x1.ffdde6p-3f);
    sum = mul_add(sum, x, 0x1.5555e8p-2f);
    sum = mul_add(sum, x, -0x1.000014p-1f);
    return sum;
}

// log2(1 + x) / x.
// On [-0.25, 0.5] it adds a relative error of 1.3e+02 * 2^-24.
HELPER real rough_log2_polynomial(real x) {
    real sum = -0x1.37ace2p-3f;
    sum = mul_add(sum, x, 0x1.2e2f68p-2f);
    sum = mul_add(sum, x, -0x1.7a647cp-2f);
    sum = mul_add(sum, x, 0x1.eccd0cp-2f);
    sum = mul_add(sum, x, -0x1.713d54p-1f);
    sum = mul_add(sum, x, 0x1.715438p+0f);
    return sum;
}

// (log((1 + s) / (1 - s)) - 2s) / s^3, where x = s^2.
// On [0, 0.04] it adds a relative error of 0.00045 * 2^-24.
HELPER real log_ratio_polynomial(real x) {
    real sum = 0x1.ee097p-3f;
    sum = mul_add(sum, x, 0x1.23e474p-2f);
    sum = mul_add(sum, x, 0x1.999bfep-2f);
    sum = mul_add(sum, x, 0x1.555554p-1f);
    return sum;
}

// (sin(r) - r) / r^3, where x = r^2.
// On [0, 2.624] it adds a relative error of 0.15 * 2^-24.
HELPER real sin_polynomial(real x) {
    real sum = 0x1.5ca868p-19f;
    sum = mul_add(sum, x, -0x1.9f5d06p-13f);
    sum = mul_add(sum, x, 0x1.110e7ap-7f);
    sum = mul_add(sum, x, -0x1.55554ap-3f);
    return sum;
}

// (sin(r) - r) / r^3, where x = r^2.
// On [0, 2.496] it adds a relative error of 19 * 2^-24.
HELPER real rough_sin_polynomial(real x) {
    real sum = -0x1.848a92p-13f;
    sum = mul_add(sum, x, 0x1.106d64p-7f);
    sum = mul_add(sum, x, -0x1.5550eap-3f);
    return sum;
}

// (tan(r) - r) / r^3, where x = r^2.
// On [0, 0.6889] it adds a relative error of 0.019 * 2^-24.
HELPER real tan_numerator(real x) {
    real sum = -0x1.194c04p-14f;
    sum = mul_add(sum, x, -0x1.cb4a64p-10f);
    sum = mul_add(sum, x, 0x1.555554p-2f);
    return sum;
}

HELPER real tan_denominator(real x) {
    real sum = -0x1.9efbaep-2f;
    sum = mul_add(sum, x, 0x1p+0f);
    return sum;
}

// (tan(r) - r) / r^3, where x = r^2.
// On [0, 0.6241] it adds a relative error of 1.3e+02 * 2^-24.
HELPER real rough_tan_numerator(real x) {
    real sum = 0x1.55362p-2f;
    return sum;
}

HELPER real rough_tan_denominator(real x) {
    real sum = -0x1.9b3fccp-2f;
    sum = mul_add(sum, x, 0x1p+0f);
    return sum;
}

// (asin(r) - r) / r^3, where x = r^2.
// On [0, 0.25] it adds a relative error of 0.081 * 2^-24.
HELPER real asin_polynomial(real x) {
    real sum = 0x1.5959aap-5f;
    sum = mul_add(sum, x, 0x1.8c415ap-6f);
    sum = mul_add(sum, x, 0x1.747b72p-5f);
    sum = mul_add(sum, x, 0x1.330206p-4f);
    sum = mul_add(sum, x, 0x1.5555c8p-3f);
    return sum;
}

// (atan(r) - r) / r^3, where x = r^2.
// On [0, 1] it adds a relative error of 0.28 * 2^-24.
HELPER real atan_polynomial(real x) {
    real sum = 0x1.7eb5b4p-9f;
    sum = mul_add(sum, x, -0x1.0c1de8p-6f);
    sum = mul_add(sum, x, 0x1.61f27p-5f);
    sum = mul_add(sum, x, -0x1.3551f4p-4f);
    sum = mul_add(sum, x, 0x1.b4defep-4f);
    sum = mul_add(sum, x, -0x1.230a98p-3f);
    sum = mul_add(sum, x, 0x1.9978ecp-3f);
    sum = mul_add(sum, x, -0x1.5554dcp-2f);
    return sum;
}

// (sinh(r) - r) / r^3, where x = r^2.
// On [0, 0.1204] it adds a relative error of 0.22 * 2^-24.
HELPER real sinh_polynomial(real x) {
    real sum = 0x1.1227c4p-7f;
    sum = mul_add(sum, x, 0x1.5554bp-3f);
    return sum;
}

// (cosh(r) - 1) / r^2, where x = r^2.
// On [0, 0.1204] it adds a relative error of 0.0017 * 2^-24.
HELPER real cosh_polynomial(real x) {
    real sum = 0x1.6d517p-10f;
    sum = mul_add(sum, x, 0x1.5554e4p-5f);
    sum = mul_add(sum, x, 0x1p-1f);
    return sum;
}

// 1 / cbrt(x).
// On [0.75, 1.5] it adds a relative error of 4.2e+03 * 2^-24.
HELPER real inverse_cbrt_polynomial(real x) {
    real sum = -0x1.0ac33p-3f;
    sum = mul_add(sum, x, 0x1.3e4accp-1f);
    sum = mul_add(sum, x, -0x1.3043f8p+0f);
    sum = mul_add(sum, x, 0x1.b270a8p+0f);
    return sum;
}

// log(erfc(x)) / x.
// On [0, 4] it adds a relative error of 0.85 * 2^-24.
HELPER real erf_polynomial(real x) {
    real sum = -0x1.5297b4p-15f;
    sum = mul_add(sum, x, 0x1.8cc8ap-12f);
    sum = mul_add(sum, x, -0x1.46269ap-10f);
    sum = mul_add(sum, x, -0x1.c634ccp-13f);
    sum = mul_add(sum, x, 0x1.3cb2dp-6f);
    sum = mul_add(sum, x, -0x1.a523c8p-4f);
    sum = mul_add(sum, x, -0x1.45f28ap-1f);
    sum = mul_add(sum, x, -0x1.20dd76p+0f);
    return sum;
}

// erfc(x) * exp(x^2).
// On [0, 10.1] it adds a relative error of 0.18 * 2^-24.
HELPER real erfc_numerator(real x) {
    real sum = 0x1.0b0a1ep-5f;
    sum = mul_add(sum, x, 0x1.d3a668p-3f);
    sum = mul_add(sum, x, 0x1.75ae8p-1f);
    sum = mul_add(sum, x, 0x1.3ca01p+0f);
    sum = mul_add(sum, x, 0x1p+0f);
    return sum;
}

HELPER real erfc_denominator(real x) {
    real sum = 0x1.d94f34p-5f;
    sum = mul_add(sum, x, 0x1.9e78b6p-2f);
    sum = mul_add(sum, x, 0x1.52734ep+0f);
    sum = mul_add(sum, x, 0x1.3307e2p+1f);
    sum = mul_add(sum, x, 0x1.2ebec6p+1f);
    sum = mul_add(sum, x, 0x1p+0f);
    return sum;
}

// gamma(y) / exp((y - 1/2) log(y) - y), where x = 1 / y.
// On [0, 1] it adds a relative error of 0.83 * 2^-24.
HELPER real gamma_numerator(real x) {
    real sum = 0x1.b9e672p-6f;
    sum = mul_add(sum, x, 0x1.ca691ep-2f);
    sum = mul_add(sum, x, 0x1.c926dp-1f);
    sum = mul_add(sum, x, 0x1.40d932p+1f);
    return sum;
}

HELPER real gamma_denominator(real x) {
    real sum = 0x1.37ff2ep-3f;
    sum = mul_add(sum, x, 0x1.176c64p-2f);
    sum = mul_add(sum, x, 0x1p+0f);
    return sum;
}

// lgamma(1 + x) / (x (x - 1)).
// On [0, 7] it adds a relative error of 0.6 * 2^-24.
HELPER real lgamma_numerator(real x) {
    real sum = 0x1.d3c678p-15f;
    sum = mul_add(sum, x, 0x1.e4884ep-7f);
    sum = mul_add(sum, x, 0x1.b21ab8p-3f);
    sum = mul_add(sum, x, 0x1.625816p-1f);
    sum = mul_add(sum, x, 0x1.2788dp-1f);
    return sum;
}

HELPER real lgamma_denominator(real x) {
    real sum = 0x1.1f899ep-8f;
    sum = mul_add(sum, x, 0x1.f5c04p-4f);
    sum = mul_add(sum, x, 0x1.936a84p-1f);
    sum = mul_add(sum, x, 0x1.9fb698p+0f);
    sum = mul_add(sum, x, 0x1p+0f);
    return sum;
}

// y (lgamma(y) - (y - 1/2) log(y) + y - log(2 pi) / 2), where x = 1 / y^2.
// On [0, 0.01562] it adds a relative error of 0.0032 * 2^-24.
HELPER real stirling_polynomial(real x) {
    real sum = -0x1.6a1b44p-9f;
    sum = mul_add(sum, x, 0x1.555546p-4f);
    return sum;
}
