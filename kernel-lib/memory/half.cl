// Loads and stores of half-precision values, which need no half-precision arithmetic.

#include "builtin.h"

#if defined(CROSSCL_FEATURE_f16c) || defined(CROSSCL_ARCH_AARCH64) || defined(CROSSCL_ARCH_NVPTX64)
#define HAS_HALF_CONVERSION
#endif

#define HALF_SIGN 0x8000
#define HALF_INFINITY 0x7c00
#define HALF_QUIET_NAN 0x7e00
#define HALF_SMALLEST_NORMAL 0x1p-14f
// How many more mantissa bits a float has, and the difference of the two exponent biases.
#define EXTRA_BITS 13
#define REBIAS ((127 - 15) << 23)

static BUILTIN float widen(ushort bits) {
#ifdef HAS_HALF_CONVERSION
    return __builtin_load_halff((const private half *)&bits);
#else
    uint magnitude = bits & ~HALF_SIGN;
    uint normal = (magnitude << EXTRA_BITS) + REBIAS;
    // Give a denormal the leading one that it lacks, then subtract it.
    float denormal = as_float(normal + (1 << 23)) - HALF_SMALLEST_NORMAL;
    uint result = magnitude >= HALF_INFINITY ? normal + REBIAS : normal;
    result = magnitude < 0x400 ? as_uint(denormal) : result;
    return as_float(result | (uint)(bits & HALF_SIGN) << 16);
#endif
}

HELPER ushort nearest_half(float x) {
#ifdef HAS_HALF_CONVERSION
    ushort bits;
    __builtin_store_halff(x, (private half *)&bits);
    return bits;
#else
    int magnitude = as_int(x) & INT_MAX;
    int below_half_way = (1 << (EXTRA_BITS - 1)) - 1;
    int odd = magnitude >> EXTRA_BITS & 1;
    int normal = (magnitude - REBIAS + below_half_way + odd) >> EXTRA_BITS;
    // Floats just above 0.5 are as far apart as denormal halves, so the addition rounds.
    int denormal = as_int(as_float(magnitude) + 0.5f) - as_int(0.5f);
    int result = normal < HALF_INFINITY ? normal : HALF_INFINITY;
    result = magnitude < as_int(HALF_SMALLEST_NORMAL) ? denormal : result;
    result = magnitude > as_int(INFINITY) ? HALF_QUIET_NAN : result;
    return result | (as_uint(x) >> 16 & HALF_SIGN);
#endif
}

static BUILTIN ushort narrow(float x, rounding mode) {
    ushort nearest = nearest_half(x);
    if (mode == TO_EVEN) {
        return nearest;
    }
    // Comparing bits keeps denormal floats apart from zero where the processor flushes them.
    int wanted = as_int(x) & INT_MAX;
    int got = as_int(widen(nearest)) & INT_MAX;
    int step = rounds_away(mode, as_int(x) < 0) ? got < wanted : -(got > wanted);
    return wanted > as_int(INFINITY) ? nearest : nearest + step;
}

#ifdef cl_khr_fp64
static BUILTIN ushort narrow(double x, rounding mode) {
    // An inexact float whose last bit is set rounds on to the same half as x would.
    float truncated = convert_float_rtz(x);
    return narrow(as_float(as_uint(truncated) | ((double)truncated != x)), mode);
}
#endif

// Each overload moves bits with vloadn or vstoren and leaves the rest to these.
#define WIDEN_ELEMENT(index, bits) widen(bits[index])
#define NARROW_ELEMENT(index, data, mode) narrow(data[index], mode)

#define DEFINE_NARROW(type, width)                                         \
    static BUILTIN ushort##width narrow(type##width data, rounding mode) { \
        return (ushort##width)(ELEMENTS(width, NARROW_ELEMENT, data, mode)); \
    }

#define DEFINE_VECTOR_CONVERSIONS(width, ...)                         \
    static BUILTIN float##width widen(ushort##width bits) {           \
        return (float##width)(ELEMENTS(width, WIDEN_ELEMENT, bits));  \
    }                                                                 \
    EACH_REAL(DEFINE_NARROW, width)

EACH_WIDTH(DEFINE_VECTOR_CONVERSIONS)

// Clang declares no generic overloads to the library, and none of a name that is declared here.
#define DECLARE_MOVES(width, space)                                              \
    BUILTIN ushort##width vload##width(size_t offset, const space ushort *from); \
    BUILTIN void vstore##width(ushort##width data, size_t offset, space ushort *to);
#define DECLARE_MOVES_IN(space, ...) EACH_WIDTH(DECLARE_MOVES, space)
EACH_SPACE(DECLARE_MOVES_IN)

// The aligned forms step over vectors of three as if they had four elements.
#define PADDED(width) (width == 3 ? 4 : width)

#define DEFINE_VECTOR_LOADS(width, space)                                                 \
    BUILTIN float##width vload_half##width(size_t offset, const space half *from) {       \
        return widen(vload##width(offset, (const space ushort *)from));                   \
    }                                                                                     \
    BUILTIN float##width vloada_half##width(size_t offset, const space half *from) {      \
        return vload_half##width(0, from + PADDED(width) * offset);                       \
    }

#define DEFINE_LOADS(space, ...)                                      \
    BUILTIN float vload_half(size_t offset, const space half *from) { \
        return widen(((const space ushort *)from)[offset]);           \
    }                                                                 \
    EACH_WIDTH(DEFINE_VECTOR_LOADS, space)

EACH_SPACE(DEFINE_LOADS)

#define DEFINE_VECTOR_STORES(width, suffix, mode, type, space)                                   \
    BUILTIN void vstore_half##width##suffix(type##width data, size_t offset, space half *to) {   \
        vstore##width(narrow(data, mode), offset, (space ushort *)to);                           \
    }                                                                                            \
    BUILTIN void vstorea_half##width##suffix(type##width data, size_t offset, space half *to) {  \
        vstore_half##width##suffix(data, 0, to + PADDED(width) * offset);                        \
    }

#define DEFINE_STORES(suffix, mode, type, space)                                  \
    BUILTIN void vstore_half##suffix(type data, size_t offset, space half *to) {  \
        ((space ushort *)to)[offset] = narrow(data, mode);                        \
    }                                                                             \
    EACH_WIDTH(DEFINE_VECTOR_STORES, suffix, mode, type, space)

#define DEFINE_STORES_TO(space, type) EACH_ROUNDING(DEFINE_STORES, TO_EVEN, type, space)
#define DEFINE_STORES_OF(type, ...) EACH_WRITABLE_SPACE(DEFINE_STORES_TO, type)
EACH_REAL(DEFINE_STORES_OF)
