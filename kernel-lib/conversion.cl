// convert_T, with every saturation and rounding mode.

#include "builtin.h"

// Integers to integers, where the rounding mode makes no difference.

#define DEFINE_INTEGER_MODE(suffix, mode, to, from)           \
    BUILTIN to convert_##to##suffix(from x) {                 \
        return x;                                             \
    }                                                         \
    BUILTIN to convert_##to##_sat##suffix(from x) {           \
        return saturate_##to(x);                              \
    }

#define DEFINE_INTEGER_TO_INTEGER(from, to)                                              \
    HELPER to saturate_##to(from x) {                                                    \
        if ((long)SMALLEST(from) < (long)SMALLEST(to)) {                                 \
            x = __builtin_elementwise_max(x, (from)SMALLEST(to));                        \
        }                                                                                \
        if ((ulong)LARGEST(from) > (ulong)LARGEST(to)) {                                 \
            x = __builtin_elementwise_min(x, (from)LARGEST(to));                         \
        }                                                                                \
        return x;                                                                        \
    }                                                                                    \
    EACH_ROUNDING(DEFINE_INTEGER_MODE, TO_ZERO, to, from)

// Reals to integers. The cast itself rounds toward zero.

#define ROUNDED_TO_EVEN(x) rint(x)
#define ROUNDED_TO_ZERO(x) x
#define ROUNDED_UPWARD(x) ceil(x)
#define ROUNDED_DOWNWARD(x) floor(x)

// Narrow results go through int, as SIMD units do anyway. Values that do not fit then wrap, as they
// do in other drivers, rather than give the optimiser an undefined value.
#define CAST(to, x) (BITS(to) < 32 ? (to)(int)(x) : (to)(x))

#define DEFINE_REAL_MODE(suffix, mode, to, from)              \
    BUILTIN to convert_##to##suffix(from x) {                 \
        return CAST(to, ROUNDED_##mode(x));                   \
    }                                                         \
    BUILTIN to convert_##to##_sat##suffix(from x) {           \
        return saturate_##to(ROUNDED_##mode(x));              \
    }

#define DEFINE_REAL_TO_INTEGER(from, to)                                                 \
    static BUILTIN to saturate_##to(from x) {                                            \
        /* If the largest value is not representable, this is the one above it. */      \
        const from high = (from)LARGEST(to), low = SMALLEST(to);                         \
        from number = IS_SIGNED(to) && x != x ? 0 : x;                                   \
        from raised = number > low ? number : low;                                       \
        if (BITS(to) < BITS(from)) {                                                     \
            return CAST(to, raised < high ? raised : high);                              \
        }                                                                                \
        return raised < high ? (to)raised : LARGEST(to);                                 \
    }                                                                                    \
    EACH_ROUNDING(DEFINE_REAL_MODE, TO_ZERO, to, from)

#define DEFINE_TO_INTEGER(to)                    \
    EACH_INTEGER(DEFINE_INTEGER_TO_INTEGER, to)  \
    EACH_REAL(DEFINE_REAL_TO_INTEGER, to)

DEFINE_TO_INTEGER(char)
DEFINE_TO_INTEGER(uchar)
DEFINE_TO_INTEGER(short)
DEFINE_TO_INTEGER(ushort)
DEFINE_TO_INTEGER(int)
DEFINE_TO_INTEGER(uint)
DEFINE_TO_INTEGER(long)
DEFINE_TO_INTEGER(ulong)

// Anything to reals. The cast itself rounds to even.

#define DEFINE_TO_REAL_MODE(suffix, mode, to, from)                                \
    BUILTIN to convert_##to##suffix(from x) {                                      \
        return mode == TO_EVEN || BITS(from) < BITS(to) ? (to)x : directed_##to(x, mode); \
    }

#define DEFINE_INTEGER_TO_REAL(from, to, precision)                                      \
    static BUILTIN to directed_##to(from x, rounding mode) {                             \
        UNSIGNED(from) magnitude = abs(x);                                               \
        int excess = max(BITS(from) - precision - (int)clz(magnitude), 0);               \
        UNSIGNED(from) kept = magnitude >> excess << excess;                             \
        bool step = kept != magnitude && rounds_away(mode, x < 0);                       \
        to result = AS(to, AS(UNSIGNED(to), (to)kept) + step);                           \
        return x < 0 ? -result : result;                                                 \
    }                                                                                    \
    EACH_ROUNDING(DEFINE_TO_REAL_MODE, TO_EVEN, to, from)

#define DEFINE_EXACT_MODE(suffix, mode, to, from) \
    BUILTIN to convert_##to##suffix(from x) {     \
        return x;                                 \
    }

EACH_INTEGER(DEFINE_INTEGER_TO_REAL, float, FLT_MANT_DIG)
EACH_ROUNDING(DEFINE_EXACT_MODE, TO_EVEN, float, float)

#ifdef cl_khr_fp64
EACH_INTEGER(DEFINE_INTEGER_TO_REAL, double, DBL_MANT_DIG)
EACH_ROUNDING(DEFINE_EXACT_MODE, TO_EVEN, double, float)
EACH_ROUNDING(DEFINE_EXACT_MODE, TO_EVEN, double, double)

static BUILTIN float directed_float(double x, rounding mode) {
    float nearest = x;
    double wanted = __builtin_fabs(x);
    double got = __builtin_fabs(nearest);
    int step = rounds_away(mode, x < 0) ? got < wanted : -(got > wanted);
    return as_float(as_int(nearest) + step);
}

EACH_ROUNDING(DEFINE_TO_REAL_MODE, TO_EVEN, float, double)
#endif

// Halves go by way of floats, which hold them exactly.

#define DEFINE_FROM_HALF_MODE(suffix, mode, to, saturation) \
    BUILTIN to convert_##to##saturation##suffix(half x) {   \
        return convert_##to##saturation##suffix((float)x);  \
    }

// An integer that a float does not hold exactly is far beyond the largest half.
#define DEFINE_TO_HALF_MODE(suffix, mode, from, by_way_of)    \
    BUILTIN half convert_half##suffix(from x) {               \
        half result;                                          \
        vstore_half##suffix((by_way_of)x, 0, &result);        \
        return result;                                        \
    }

#define DEFINE_HALF_AND_REAL(type, ...)                       \
    EACH_ROUNDING(DEFINE_EXACT_MODE, TO_EVEN, type, half)     \
    EACH_ROUNDING(DEFINE_TO_HALF_MODE, TO_EVEN, type, type)

#define DEFINE_HALF_AND_INTEGER(type, ...)                    \
    EACH_ROUNDING(DEFINE_FROM_HALF_MODE, TO_ZERO, type, )     \
    EACH_ROUNDING(DEFINE_FROM_HALF_MODE, TO_ZERO, type, _sat) \
    EACH_ROUNDING(DEFINE_TO_HALF_MODE, TO_EVEN, type, float)

EACH_ROUNDING(DEFINE_EXACT_MODE, TO_EVEN, half, half)
EACH_REAL(DEFINE_HALF_AND_REAL)
EACH_INTEGER(DEFINE_HALF_AND_INTEGER)
