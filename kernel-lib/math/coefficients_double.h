// Written by tools/coefficients.py. Change that script, not this file.

#define PI (0x1.921fb54442d18p+1)
#define PI_LOW (0x1.1a62633145c07p-53)
#define INVERSE_PI (0x1.45f306dc9c883p-2)
#define DEGREES_PER_RADIAN (0x1.ca5dc1a63c1f8p+5)
#define RADIANS_PER_DEGREE (0x1.1df46a2529d39p-6)
#define LN_2 (0x1.62e42fefa39efp-1)
#define LN_ROOT_TWO_PI (0x1.d67f1c864beb5p-1)
#define LOG2_E (0x1.71547652b82fep+0)
#define LOG2_E_MINUS_1 (0x1.c551d94ae0bf8p-2)
#define LOG2_10 (0x1.a934f0979a371p+1)
#define LOG10_E (0x1.bcb7b1526e50ep-2)
#define LOG10_2 (0x1.34413509f79ffp-2)
#define CBRT_2 (0x1.428a2f98d728bp+0)
#define INVERSE_CBRT_2 (0x1.965fea53d6e3dp-1)

// Constants as sums. Leading pieces are short where their multiples must be exact.
#define LN_2_PIECE_1 (0x1.62e42fefa38p-1)
#define LN_2_PIECE_2 (0x1.ef35793c7673p-45)
#define LN_2_FULL_PIECE_1 (0x1.62e42fefa39efp-1)
#define LN_2_FULL_PIECE_2 (0x1.abc9e3b39803fp-56)
#define LOG2_E_PIECE_1 (0x1.71547652b82fep+0)
#define LOG2_E_PIECE_2 (0x1.777d0ffda0d24p-56)
#define LOG10_2_PIECE_1 (0x1.34413509f78p-2)
#define LOG10_2_PIECE_2 (0x1.fef311f12b358p-46)
#define TWO_THIRDS_PIECE_1 (0x1.5555555555555p-1)
#define TWO_THIRDS_PIECE_2 (0x1.5555555555555p-55)
#ifdef CROSSCL_HAS_FMA
#define PI_PIECE_1 (0x1.921fb54442d18p+1)
#define PI_PIECE_2 (0x1.1a62633145c07p-53)
#define PI_PIECE_3 (-0x1.f1976b7ed8fbcp-109)
#else
#define PI_PIECE_1 (0x1.921fb548p+1)
#define PI_PIECE_2 (-0x1.de973dc8p-30)
#define PI_PIECE_3 (-0x1.9d9cceb8p-61)
#define PI_PIECE_4 (-0x1.1fc8f8cbb5bf7p-92)
#endif

// The bits of 1 / (2 pi), after a word of zeros before the point.
static constant ulong turns_per_radian[] = {
    0x0000000000000000,
    0x28be60db9391054a,
    0x7f09d5f47d4d3770,
    0x36d8a5664f10e410,
    0x7f9458eaf7aef158,
    0x6dc91b8e909374b8,
    0x01924bba82746487,
    0x3f877ac72c4a69cf,
    0xba208d7d4baed121,
    0x3a671c09ad17df90,
    0x4e64758e60d4ce7d,
    0x272117e2ef7e4a0e,
    0xc7fe25fff7816603,
    0xfbcbc462d6829b47,
    0xdb4d9fb3c9f2c26d,
    0xd3d18fd9a797fa8b,
    0x5d49eeb1faf97c5e,
    0xcf41ce7de294a4ba,
    0x9afed7ec47e35742,
    0x1580cc11bf1edaea,
};
#define PI_TIMES_2_TO_62 0xc90fdaa22168c235UL

// (exp(x) - 1) / x.
// On [-0.347, 0.347] it adds a relative error of 0.036 * 2^-53.
HELPER real exp_polynomial(real x) {
    real square = x * x;
    real odd = 0x1.28af91d674c15p-22;
    odd = mul_add(odd, square, 0x1.a019977c0664bp-16);
    odd = mul_add(odd, square, 0x1.6c16c18541da8p-10);
    odd = mul_add(odd, square, 0x1.5555555550261p-5);
    odd = mul_add(odd, square, 0x1.000000000000bp-1);
    real even = 0x1.adefaf3856597p-26;
    even = mul_add(even, square, 0x1.71dedd5ae00e9p-19);
    even = mul_add(even, square, 0x1.a01a014b3fa3fp-13);
    even = mul_add(even, square, 0x1.11111111217a5p-7);
    even = mul_add(even, square, 0x1.5555555555514p-3);
    return mul_add(mul_add(even, x, odd), x, 0x1p+0);
}

// (exp2(x) - 1) / x.
// On [-0.5, 0.5] it adds a relative error of 0.047 * 2^-53.
HELPER real exp2_polynomial(real x) {
    real square = x * x;
    real odd = 0x1.e61af3c37ca76p-28;
    odd = mul_add(odd, square, 0x1.62bfc7d7de95ap-20);
    odd = mul_add(odd, square, 0x1.4309130ebe982p-13);
    odd = mul_add(odd, square, 0x1.3b2ab6fba01b2p-7);
    odd = mul_add(odd, square, 0x1.ebfbdff82c5a4p-3);
    real even = 0x1.e9558d0a3ee14p-32;
    even = mul_add(even, square, 0x1.b525354c35388p-24);
    even = mul_add(even, square, 0x1.ffcbfc5e69463p-17);
    even = mul_add(even, square, 0x1.5d87fe78a0012p-10);
    even = mul_add(even, square, 0x1.c6b08d704a127p-5);
    return mul_add(mul_add(even, x, odd), x, 0x1.62e42fefa39efp-1);
}

// (exp10(x) - 1) / x.
// On [-0.1506, 0.1506] it adds a relative error of 0.051 * 2^-53.
HELPER real exp10_polynomial(real x) {
    real square = x * x;
    real odd = 0x1.2f741e689b613p-10;
    odd = mul_add(odd, square, 0x1.41165ead373d4p-6);
    odd = mul_add(odd, square, 0x1.a7ed70a1ad915p-3);
    odd = mul_add(odd, square, 0x1.2bd7609fd504ap+0);
    odd = mul_add(odd, square, 0x1.53524c73cea77p+1);
    real even = 0x1.f74b191186253p-13;
    even = mul_add(even, square, 0x1.4899eee28e0a2p-8);
    even = mul_add(even, square, 0x1.16e4dee6914c3p-4);
    even = mul_add(even, square, 0x1.1429ffd220f28p-1);
    even = mul_add(even, square, 0x1.0470591de2b44p+1);
    return mul_add(mul_add(even, x, odd), x, 0x1.26bb1bbb55516p+1);
}

// (expm1(x) - x) / x^2.
// On [-0.347, 0.347] it adds a relative error of 0.17 * 2^-53.
HELPER real expm1_polynomial(real x) {
    real square = x * x;
    real odd = 0x1.ae86ec27d0ba6p-26;
    odd = mul_add(odd, square, 0x1.71de7787bbdd9p-19);
    odd = mul_add(odd, square, 0x1.a01a017c1c83p-13);
    odd = mul_add(odd, square, 0x1.1111111117c13p-7);
    odd = mul_add(odd, square, 0x1.555555555553ep-3);
    real even = 0x1.28a2d86f4057fp-22;
    even = mul_add(even, square, 0x1.a019a6621e7dep-16);
    even = mul_add(even, square, 0x1.6c16c17f3fc42p-10);
    even = mul_add(even, square, 0x1.55555555520e3p-5);
    return mul_add(mul_add(even, x, odd), x, 0x1.0000000000005p-1);
}

// (log((1 + s) / (1 - s)) - 2s) / s^3, where x = s^2.
// On [0, 0.04] it adds a relative error of 0.13 * 2^-53.
HELPER real log_ratio_polynomial(real x) {
    real sum = 0x1.3abdc7cfefba4p-3;
    sum = mul_add(sum, x, 0x1.3852e11a90c9dp-3);
    sum = mul_add(sum, x, 0x1.7474e25ce722bp-3);
    sum = mul_add(sum, x, 0x1.c71c016597dcdp-3);
    sum = mul_add(sum, x, 0x1.249249b222967p-2);
    sum = mul_add(sum, x, 0x1.99999998f0bdbp-2);
    sum = mul_add(sum, x, 0x1.5555555555776p-1);
    return sum;
}

// (log((1 + s) / (1 - s)) - 2s - 2s^3/3) / s^5, where x = s^2.
// On [0, 0.04] it adds a relative error of 0.0017 * 2^-53.
HELPER real log_ratio_tail_polynomial(real x) {
    real sum = 0x1.19d07d2634f59p-3;
    sum = mul_add(sum, x, 0x1.0e12dbd5cd6p-3);
    sum = mul_add(sum, x, 0x1.3b30f5f7be42ap-3);
    sum = mul_add(sum, x, 0x1.745c761d23b71p-3);
    sum = mul_add(sum, x, 0x1.c71c73b59c0a6p-3);
    sum = mul_add(sum, x, 0x1.2492492311bbap-2);
    sum = mul_add(sum, x, 0x1.999999999a7dp-2);
    return sum;
}

// (sin(r) - r) / r^3, where x = r^2.
// On [0, 2.468] it adds a relative error of 0.0026 * 2^-53.
HELPER real sin_polynomial(real x) {
    real sum = 0x1.883be5559efd6p-49;
    sum = mul_add(sum, x, -0x1.ae43daf1d7852p-41);
    sum = mul_add(sum, x, 0x1.6123ce4c50ffp-33);
    sum = mul_add(sum, x, -0x1.ae6454d95305p-26);
    sum = mul_add(sum, x, 0x1.71de3a52aaa7ep-19);
    sum = mul_add(sum, x, -0x1.a01a01a014eb5p-13);
    sum = mul_add(sum, x, 0x1.11111111110c9p-7);
    sum = mul_add(sum, x, -0x1.5555555555555p-3);
    return sum;
}

// (tan(r) - r) / r^3, where x = r^2.
// On [0, 0.6178] it adds a relative error of 0.0024 * 2^-53.
HELPER real tan_numerator(real x) {
    real sum = -0x1.31c9b71b49c52p-26;
    sum = mul_add(sum, x, 0x1.008962f8d469dp-12);
    sum = mul_add(sum, x, -0x1.5f3d0bc52fb92p-6);
    sum = mul_add(sum, x, 0x1.5555555555555p-2);
    return sum;
}

HELPER real tan_denominator(real x) {
    real sum = -0x1.0c3724e9e6f1bp-12;
    sum = mul_add(sum, x, 0x1.924dbea448558p-6);
    sum = mul_add(sum, x, -0x1.db750bce928dbp-2);
    sum = mul_add(sum, x, 0x1p+0);
    return sum;
}

// (asin(r) - r) / r^3, where x = r^2.
// On [0, 0.25] it adds a relative error of 0.13 * 2^-53.
HELPER real asin_polynomial(real x) {
    real square = x * x;
    real odd = 0x1.056bae863ad2p-5;
    odd = mul_add(odd, square, 0x1.3ff164840b21p-6);
    odd = mul_add(odd, square, 0x1.8ec2703eef6f5p-7);
    odd = mul_add(odd, square, 0x1.1c6be09d7f34cp-6);
    odd = mul_add(odd, square, 0x1.f1c72c3858c63p-6);
    odd = mul_add(odd, square, 0x1.333333336e7f4p-4);
    real even = -0x1.09ce0afaf245bp-6;
    even = mul_add(even, square, 0x1.abd423603f917p-8);
    even = mul_add(even, square, 0x1.c6fdd6b927e0ep-7);
    even = mul_add(even, square, 0x1.6e89f450c9961p-6);
    even = mul_add(even, square, 0x1.6db6db427bf5cp-5);
    return mul_add(mul_add(even, x, odd), x, 0x1.555555555539p-3);
}

// (atan(r) - r) / r^3, where x = r^2.
// On [0, 1] it adds a relative error of 0.26 * 2^-53.
HELPER real atan_polynomial(real x) {
    real square = x * x;
    real odd = 0x1.d3936c9051b0fp-13;
    odd = mul_add(odd, square, 0x1.f94f74cc06b8p-9);
    odd = mul_add(odd, square, 0x1.16234b344bb55p-6);
    odd = mul_add(odd, square, 0x1.17127e4e06954p-5);
    odd = mul_add(odd, square, 0x1.7ee31598e82afp-5);
    odd = mul_add(odd, square, 0x1.e17802e944f8ap-5);
    odd = mul_add(odd, square, 0x1.3b12b29f91577p-4);
    odd = mul_add(odd, square, 0x1.c71c709d99445p-4);
    odd = mul_add(odd, square, 0x1.999999998401fp-3);
    real even = -0x1.53c494fba4e74p-16;
    even = mul_add(even, square, -0x1.31146ff96c8d1p-10);
    even = mul_add(even, square, -0x1.2ce9f4f1266bcp-7);
    even = mul_add(even, square, -0x1.a71dc5e37b6dp-6);
    even = mul_add(even, square, -0x1.4f432d0ff64efp-5);
    even = mul_add(even, square, -0x1.ad326cea5b779p-5);
    even = mul_add(even, square, -0x1.11089b04634d4p-4);
    even = mul_add(even, square, -0x1.745d022998167p-4);
    even = mul_add(even, square, -0x1.2492491f9f668p-3);
    return mul_add(mul_add(even, x, odd), x, -0x1.555555555544bp-2);
}

// (sinh(r) - r) / r^3, where x = r^2.
// On [0, 0.1204] it adds a relative error of 0.0024 * 2^-53.
HELPER real sinh_polynomial(real x) {
    real sum = 0x1.af5f7ca28f4c1p-26;
    sum = mul_add(sum, x, 0x1.71ddf7e93a0fep-19);
    sum = mul_add(sum, x, 0x1.a01a01b00ee9bp-13);
    sum = mul_add(sum, x, 0x1.111111110f644p-7);
    sum = mul_add(sum, x, 0x1.5555555555559p-3);
    return sum;
}

// (cosh(r) - 1) / r^2, where x = r^2.
// On [0, 0.1204] it adds a relative error of 0.032 * 2^-53.
HELPER real cosh_polynomial(real x) {
    real sum = 0x1.28b13e27a7161p-22;
    sum = mul_add(sum, x, 0x1.a0199577ab093p-16);
    sum = mul_add(sum, x, 0x1.6c16c1861acbdp-10);
    sum = mul_add(sum, x, 0x1.555555554fdcdp-5);
    sum = mul_add(sum, x, 0x1.000000000000cp-1);
    return sum;
}

// 1 / cbrt(x).
// On [0.75, 1.5] it adds a relative error of 5.2e+10 * 2^-53.
HELPER real inverse_cbrt_polynomial(real x) {
    real sum = -0x1.433f5a0e33bbp-4;
    sum = mul_add(sum, x, 0x1.15ea82179d36dp-1);
    sum = mul_add(sum, x, -0x1.8f40da918f7cfp+0);
    sum = mul_add(sum, x, 0x1.377bd55db9fb6p+1);
    sum = mul_add(sum, x, -0x1.26268c97e4923p+1);
    sum = mul_add(sum, x, 0x1.f5d4e348fb794p+0);
    return sum;
}

// log(erfc(x)) / x.
// On [0, 6] it adds a relative error of 2.3 * 2^-53.
HELPER real erf_polynomial(real x) {
    real square = x * x;
    real odd = -0x1.4a35fdce0dc9fp-38;
    odd = mul_add(odd, square, -0x1.570a0211bcd93p-30);
    odd = mul_add(odd, square, -0x1.2b096fe78cba6p-24);
    odd = mul_add(odd, square, -0x1.39196a5d99e3ep-20);
    odd = mul_add(odd, square, -0x1.1820023275c45p-18);
    odd = mul_add(odd, square, 0x1.e49205115191p-16);
    odd = mul_add(odd, square, -0x1.b54159a5fb3bep-16);
    odd = mul_add(odd, square, -0x1.bca73e3753d69p-10);
    odd = mul_add(odd, square, 0x1.3966857042cd2p-6);
    odd = mul_add(odd, square, -0x1.45f306dc9cbe9p-1);
    real even = 0x1.d3cd4fdc53ee1p-44;
    even = mul_add(even, square, 0x1.add80e4bd6a5fp-34);
    even = mul_add(even, square, 0x1.77d7fe9ec6602p-27);
    even = mul_add(even, square, 0x1.62a689a4938d2p-22);
    even = mul_add(even, square, 0x1.8839de7777761p-19);
    even = mul_add(even, square, -0x1.2828461e92825p-19);
    even = mul_add(even, square, -0x1.0c98c55d30a05p-14);
    even = mul_add(even, square, 0x1.356c9ed0e9331p-11);
    even = mul_add(even, square, 0x1.b6b761b85ef58p-13);
    even = mul_add(even, square, -0x1.a4f4e2a14f2dcp-4);
    return mul_add(mul_add(even, x, odd), x, -0x1.20dd750429b6cp+0);
}

// erfc(x) * exp(x^2).
// On [0, 27.3] it adds a relative error of 0.67 * 2^-53.
HELPER real erfc_numerator(real x) {
    real square = x * x;
    real odd = 0x1.05718a589836cp-14;
    odd = mul_add(odd, square, 0x1.6a252e3ab6292p-7);
    odd = mul_add(odd, square, 0x1.10ef7ec71bc66p-2);
    odd = mul_add(odd, square, 0x1.a256ad7a897b6p+0);
    odd = mul_add(odd, square, 0x1.1860a1d924b16p+1);
    real even = 0x1.36f8b0f45662p-10;
    even = mul_add(even, square, 0x1.0b1abfde05c11p-4);
    even = mul_add(even, square, 0x1.8f550d50c2518p-1);
    even = mul_add(even, square, 0x1.2fd3dc70dd20dp+1);
    return mul_add(mul_add(even, x, odd), x, 0x1p+0);
}

HELPER real erfc_denominator(real x) {
    real square = x * x;
    real odd = 0x1.13975d9c36b9cp-9;
    odd = mul_add(odd, square, 0x1.ddbc8af451cd9p-4);
    odd = mul_add(odd, square, 0x1.706cade3deccbp+0);
    odd = mul_add(odd, square, 0x1.35f763643b578p+2);
    odd = mul_add(odd, square, 0x1.a8cf5c5b398b7p+1);
    real even = 0x1.cf65858aaa50dp-14;
    even = mul_add(even, square, 0x1.41d91203a2387p-6);
    even = mul_add(even, square, 0x1.edbd103cff5e8p-2);
    even = mul_add(even, square, 0x1.8fbe0d5285071p+1);
    even = mul_add(even, square, 0x1.479650c3f349bp+2);
    return mul_add(mul_add(even, x, odd), x, 0x1p+0);
}

// gamma(y) / exp((y - 1/2) log(y) - y), where x = 1 / y.
// On [0, 1] it adds a relative error of 2.2 * 2^-53.
HELPER real gamma_numerator(real x) {
    real sum = 0x1.78d48f1f536f4p-5;
    sum = mul_add(sum, x, 0x1.29a4e0a98af43p+0);
    sum = mul_add(sum, x, 0x1.efc456ce29225p+2);
    sum = mul_add(sum, x, 0x1.5540c8f65fffdp+4);
    sum = mul_add(sum, x, 0x1.e73ce8db4c818p+4);
    sum = mul_add(sum, x, 0x1.8aa288aa14p+4);
    sum = mul_add(sum, x, 0x1.60bb8f4eda35dp+3);
    sum = mul_add(sum, x, 0x1.40d931ff62707p+1);
    return sum;
}

HELPER real gamma_denominator(real x) {
    real sum = 0x1.e05e7d8abd0ffp-9;
    sum = mul_add(sum, x, 0x1.0d18a1ddff6dap-2);
    sum = mul_add(sum, x, 0x1.395a08053af61p+1);
    sum = mul_add(sum, x, 0x1.e2b1c42b3427bp+2);
    sum = mul_add(sum, x, 0x1.6b183852fc25ap+3);
    sum = mul_add(sum, x, 0x1.2f41ee14d56fp+3);
    sum = mul_add(sum, x, 0x1.141b4a910f6f7p+2);
    sum = mul_add(sum, x, 0x1p+0);
    return sum;
}

// lgamma(1 + x) / (x (x - 1)).
// On [0, 7] it adds a relative error of 0.34 * 2^-53.
HELPER real lgamma_numerator(real x) {
    real square = x * x;
    real odd = 0x1.de776e36aa4b9p-30;
    odd = mul_add(odd, square, 0x1.fd489a38bf2a1p-13);
    odd = mul_add(odd, square, 0x1.3b51407c69933p-4);
    odd = mul_add(odd, square, 0x1.57946116d38f5p+0);
    odd = mul_add(odd, square, 0x1.c9e9398de4538p+0);
    real even = 0x1.695b16fc670e7p-19;
    even = mul_add(even, square, 0x1.b26cef9cd1f65p-8);
    even = mul_add(even, square, 0x1.c459db3e51037p-2);
    even = mul_add(even, square, 0x1.17838f8e19e24p+1);
    return mul_add(mul_add(even, x, odd), x, 0x1.2788cfc6fb619p-1);
}

HELPER real lgamma_denominator(real x) {
    real square = x * x;
    real odd = 0x1.2a7be0d18153p-21;
    odd = mul_add(odd, square, 0x1.75902c9654b27p-9);
    odd = mul_add(odd, square, 0x1.6e39c48c4627cp-2);
    odd = mul_add(odd, square, 0x1.da39991e2a814p+1);
    odd = mul_add(odd, square, 0x1.c30a63eb1cd88p+1);
    real even = 0x1.3b0d9ea1cb9dcp-14;
    even = mul_add(even, square, 0x1.72e5c9659fb2dp-5);
    even = mul_add(even, square, 0x1.888061b74e5bap+0);
    even = mul_add(even, square, 0x1.40b5883d46aeap+2);
    return mul_add(mul_add(even, x, odd), x, 0x1p+0);
}

// y (lgamma(y) - (y - 1/2) log(y) + y - log(2 pi) / 2), where x = 1 / y^2.
// On [0, 0.01562] it adds a relative error of 0.21 * 2^-53.
HELPER real stirling_polynomial(real x) {
    real sum = 0x1.91c99dde0aa7fp-11;
    sum = mul_add(sum, x, -0x1.377a2dc5c1db6p-11);
    sum = mul_add(sum, x, 0x1.a018f9ac071d5p-11);
    sum = mul_add(sum, x, -0x1.6c16c13d79b25p-9);
    sum = mul_add(sum, x, 0x1.55555555550b7p-4);
    return sum;
}
