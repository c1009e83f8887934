// Integer division for 32-bit ARM. The compiler has already replaced divisors that would trap.

#include "support.h"

#ifdef CROSSCL_ARCH_ARM

// Each of these gives the quotient and the remainder, which ARM returns in successive registers.

static BUILTIN ulong2 divide_by_bits(ulong rest, ulong divisor) {
    ulong quotient = 0;
    for (int bit = (int)clz(divisor) - (int)clz(rest); bit >= 0; bit--) {
        ulong step = divisor << bit;
        bool fits = step <= rest;
        rest -= fits ? step : 0;
        quotient = quotient << 1 | fits;
    }
    return (ulong2)(quotient, rest);
}

HELPER uint2 divide(uint dividend, uint divisor) {
#ifdef cl_khr_fp64
    // A double has enough bits that rounding never carries the quotient up to the next integer.
    uint quotient = (double)dividend / (double)divisor;
#else
    uint quotient = divide_by_bits(dividend, divisor).x;
#endif
    return (uint2)(quotient, dividend - quotient * divisor);
}

HELPER ulong2 divide(ulong dividend, ulong divisor) {
    if ((dividend | divisor) > UINT_MAX) {
        return divide_by_bits(dividend, divisor);
    }
    uint2 narrow = divide((uint)dividend, (uint)divisor);
    return (ulong2)(narrow.x, narrow.y);
}

#define DEFINE_SIGNED_DIVISION(type)                                                \
    HELPER u##type##2 divide(type dividend, type divisor) {                         \
        u##type##2 magnitudes = divide(abs(dividend), abs(divisor));                \
        u##type quotient = (dividend ^ divisor) < 0 ? -magnitudes.x : magnitudes.x; \
        return (u##type##2)(quotient, dividend < 0 ? -magnitudes.y : magnitudes.y); \
    }

DEFINE_SIGNED_DIVISION(int)
DEFINE_SIGNED_DIVISION(long)

uint SUPPORT(aeabi_uidiv)(uint dividend, uint divisor) {
    return divide(dividend, divisor).x;
}

uint SUPPORT(aeabi_idiv)(int dividend, int divisor) {
    return divide(dividend, divisor).x;
}

uint2 SUPPORT(aeabi_uidivmod)(uint dividend, uint divisor) {
    return divide(dividend, divisor);
}

uint2 SUPPORT(aeabi_idivmod)(int dividend, int divisor) {
    return divide(dividend, divisor);
}

ulong2 SUPPORT(aeabi_uldivmod)(ulong dividend, ulong divisor) {
    return divide(dividend, divisor);
}

ulong2 SUPPORT(aeabi_ldivmod)(long dividend, long divisor) {
    return divide(dividend, divisor);
}

#endif
