// Rounding, fused multiply-add and half conversions, for programs that ask for them through Clang's
// own builtins. Where the instruction is missing, the OpenCL builtins work without it.

#include "support.h"

#ifndef CROSSCL_ARCH_NVPTX64

#define DEFINE_UNARY(name, builtin, type) \
    type SUPPORT(name)(type x) {          \
        return builtin(x);                \
    }

#define DEFINE_LIBM(type, suffix)                       \
    DEFINE_UNARY(floor##suffix, floor, type)            \
    DEFINE_UNARY(ceil##suffix, ceil, type)              \
    DEFINE_UNARY(trunc##suffix, trunc, type)            \
    DEFINE_UNARY(round##suffix, round, type)            \
    DEFINE_UNARY(roundeven##suffix, rint, type)         \
    type SUPPORT(fma##suffix)(type a, type b, type c) { \
        return fma(a, b, c);                            \
    }

DEFINE_LIBM(float, f)

// The compiler also copies these conversions into kernels, so they must not branch.

float SUPPORT(widen_half)(ushort bits) {
    return vload_half(0, (const half *)&bits);
}

#define DEFINE_NARROWING(type)                  \
    ushort SUPPORT(narrow_##type)(type x) {     \
        ushort bits;                            \
        vstore_half_rte(x, 0, (half *)&bits);   \
        return bits;                            \
    }

DEFINE_NARROWING(float)

#ifdef cl_khr_fp64
DEFINE_LIBM(double, )
DEFINE_NARROWING(double)
#endif

#ifdef CROSSCL_ARCH_ARM

float SUPPORT(gnu_h2f_ieee)(uint bits) {
    return SUPPORT(widen_half)(bits);
}

uint SUPPORT(gnu_f2h_ieee)(float x) {
    return SUPPORT(narrow_float)(x);
}

#ifdef cl_khr_fp64
uint SUPPORT(aeabi_d2h)(double x) {
    return SUPPORT(narrow_double)(x);
}
#endif

#else

float SUPPORT(extendhfsf2)(_Float16 x) {
    return SUPPORT(widen_half)(AS(ushort, x));
}

_Float16 SUPPORT(truncsfhf2)(float x) {
    return AS(_Float16, SUPPORT(narrow_float)(x));
}

#ifdef cl_khr_fp64
_Float16 SUPPORT(truncdfhf2)(double x) {
    return AS(_Float16, SUPPORT(narrow_double)(x));
}
#endif

#endif
#endif
