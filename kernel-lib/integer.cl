// Integer functions.

#include "builtin.h"
#include "wide_multiply.h"

// Clang's element-wise builtins take their arguments without promoting them to int.
#define DEFINE_COMMON(type, ...)                                                         \
    BUILTIN type min(type x, type y) {                                                   \
        return __builtin_elementwise_min(x, y);                                          \
    }                                                                                    \
    BUILTIN type max(type x, type y) {                                                   \
        return __builtin_elementwise_max(x, y);                                          \
    }                                                                                    \
    BUILTIN type clamp(type x, type low, type high) {                                    \
        return __builtin_elementwise_min(__builtin_elementwise_max(x, low), high);       \
    }                                                                                    \
    BUILTIN UNSIGNED(type) abs(type x) {                                                 \
        return x < 0 ? -(UNSIGNED(type))x : x;                                           \
    }                                                                                    \
    BUILTIN UNSIGNED(type) abs_diff(type x, type y) {                                    \
        UNSIGNED(type) larger = __builtin_elementwise_max(x, y);                         \
        UNSIGNED(type) smaller = __builtin_elementwise_min(x, y);                        \
        return larger - smaller;                                                         \
    }                                                                                    \
    BUILTIN type add_sat(type x, type y) {                                               \
        return __builtin_elementwise_add_sat(x, y);                                      \
    }                                                                                    \
    BUILTIN type sub_sat(type x, type y) {                                               \
        return __builtin_elementwise_sub_sat(x, y);                                      \
    }                                                                                    \
    BUILTIN type hadd(type x, type y) {                                                  \
        return (x & y) + ((x ^ y) >> 1);                                                 \
    }                                                                                    \
    BUILTIN type rhadd(type x, type y) {                                                 \
        return (x | y) - ((x ^ y) >> 1);                                                 \
    }                                                                                    \
    BUILTIN type clz(type x) {                                                           \
        return __builtin_clzg((UNSIGNED(type))x, BITS(type));                            \
    }                                                                                    \
    BUILTIN type ctz(type x) {                                                           \
        return __builtin_ctzg((UNSIGNED(type))x, BITS(type));                            \
    }                                                                                    \
    BUILTIN type popcount(type x) {                                                      \
        return __builtin_popcountg((UNSIGNED(type))x);                                   \
    }                                                                                    \
    BUILTIN type rotate(type x, type count) {                                            \
        return __builtin_elementwise_fshl(x, x, count);                                  \
    }

EACH_INTEGER(DEFINE_COMMON)

// The functions that a type of twice the width makes easy.
#define DEFINE_WIDENING(type, wide)                                        \
    BUILTIN type mul_hi(type x, type y) {                                  \
        return (wide)x * (wide)y >> BITS(type);                            \
    }                                                                      \
    BUILTIN type mad_sat(type x, type y, type z) {                         \
        wide exact = (wide)x * (wide)y + z;                                \
        return clamp(exact, (wide)SMALLEST(type), (wide)LARGEST(type));    \
    }                                                                      \
    BUILTIN wide upsample(type high, UNSIGNED(type) low) {                 \
        return (UNSIGNED(wide))high << BITS(type) | low;                   \
    }

DEFINE_WIDENING(char, short)
DEFINE_WIDENING(uchar, ushort)
DEFINE_WIDENING(short, int)
DEFINE_WIDENING(ushort, uint)
DEFINE_WIDENING(int, long)
DEFINE_WIDENING(uint, ulong)

BUILTIN long mul_hi(long x, long y) {
    return multiply_high(x, y);
}

BUILTIN ulong mul_hi(ulong x, ulong y) {
    return multiply_high(x, y);
}

BUILTIN ulong mad_sat(ulong x, ulong y, ulong z) {
    return multiply_high(x, y) != 0 ? ULONG_MAX : add_sat(x * y, z);
}

BUILTIN long mad_sat(long x, long y, long z) {
    ulong product = (ulong)x * (ulong)y;
    ulong low = product + z;
    long carry = low < product;
    long high = multiply_high(x, y) + (z >> 63) + carry;
    long limit = high < 0 ? LONG_MIN : LONG_MAX;
    return high == (long)low >> 63 ? (long)low : limit;
}

#define DEFINE_MAD_HI(type, ...)                                \
    BUILTIN type mad_hi(type x, type y, type z) {               \
        return (UNSIGNED(type))mul_hi(x, y) + (UNSIGNED(type))z; \
    }

EACH_INTEGER(DEFINE_MAD_HI)

// A full multiplication is as fast as a 24-bit one on every target. It may wrap.
#define DEFINE_24_BIT(type)                      \
    BUILTIN type mul24(type x, type y) {         \
        return (uint)x * (uint)y;                \
    }                                            \
    BUILTIN type mad24(type x, type y, type z) { \
        return (uint)x * (uint)y + (uint)z;      \
    }

DEFINE_24_BIT(int)
DEFINE_24_BIT(uint)
