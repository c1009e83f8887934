// What every part of the library shares: attributes, what the target can do, and the lists that
// turn one generic definition into its overloads.

#pragma once

#include "primitives.h"

#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

// A function that programs can call.
#define BUILTIN __attribute__((overloadable))
#define HELPER static inline __attribute__((overloadable, always_inline))
// A large, rarely needed function. Vectorised code calls it one lane at a time.
#define SLOW_PATH static __attribute__((overloadable, noinline, cold))
// Vectorised code skips such a branch when no lane takes it.
#define RARELY(condition) __builtin_expect(!!(condition), 0)

#define JOIN_TOKENS(first, second) first##second
#define JOIN(first, second) JOIN_TOKENS(first, second)
#define AS(type, value) __builtin_astype((value), type)

#if defined(CROSSCL_ARCH_X86_64) && defined(CROSSCL_FEATURE_avx512f)
#define HAS_AVX512
#endif

// Whether floor and its kin are instructions.
#if defined(CROSSCL_FEATURE_sse4_1) || defined(CROSSCL_ARCH_AARCH64) || \
    defined(CROSSCL_ARCH_RISCV64) || defined(CROSSCL_ARCH_NVPTX64)
#define HAS_ROUNDING
#endif

// Each list calls `each(item, ...)` once for each of its items.

#define EACH_INTEGER(each, ...) \
    each(char, __VA_ARGS__)     \
    each(uchar, __VA_ARGS__)    \
    each(short, __VA_ARGS__)    \
    each(ushort, __VA_ARGS__)   \
    each(int, __VA_ARGS__)      \
    each(uint, __VA_ARGS__)     \
    each(long, __VA_ARGS__)     \
    each(ulong, __VA_ARGS__)

#ifdef cl_khr_fp64
#define EACH_REAL(each, ...) each(float, __VA_ARGS__) each(double, __VA_ARGS__)
#else
#define EACH_REAL(each, ...) each(float, __VA_ARGS__)
#endif

// Halves have no arithmetic of their own in the library, so they are not among the reals.
#define EACH_FLOATING(each, ...) each(half, __VA_ARGS__) EACH_REAL(each, __VA_ARGS__)

#define EACH_TYPE(each, ...) EACH_INTEGER(each, __VA_ARGS__) EACH_FLOATING(each, __VA_ARGS__)

#define EACH_POWER_OF_TWO_WIDTH(each, ...) \
    each(2, __VA_ARGS__) each(4, __VA_ARGS__) each(8, __VA_ARGS__) each(16, __VA_ARGS__)

#define EACH_WIDTH(each, ...) each(3, __VA_ARGS__) EACH_POWER_OF_TWO_WIDTH(each, __VA_ARGS__)

// Clang's own keyword would also make every pointer without a qualifier generic.
#define generic __attribute__((address_space(4)))

// The spaces through which other work-items' memory can be reached.
#define EACH_SHARED_SPACE(each, ...) \
    each(global, __VA_ARGS__) each(local, __VA_ARGS__) each(generic, __VA_ARGS__)

#define EACH_WRITABLE_SPACE(each, ...) \
    EACH_SHARED_SPACE(each, __VA_ARGS__) each(private, __VA_ARGS__)

#define EACH_SPACE(each, ...) EACH_WRITABLE_SPACE(each, __VA_ARGS__) each(constant, __VA_ARGS__)

// The elements of a vector of WIDTH, as `each(index, ...)` with commas between.
#define ELEMENTS(width, each, ...) ELEMENTS_##width(0, each, __VA_ARGS__)
#define ELEMENTS_2(at, each, ...) each(at, __VA_ARGS__), each(at + 1, __VA_ARGS__)
#define ELEMENTS_3(at, each, ...) ELEMENTS_2(at, each, __VA_ARGS__), each(at + 2, __VA_ARGS__)
#define ELEMENTS_4(at, ...) ELEMENTS_2(at, __VA_ARGS__), ELEMENTS_2(at + 2, __VA_ARGS__)
#define ELEMENTS_8(at, ...) ELEMENTS_4(at, __VA_ARGS__), ELEMENTS_4(at + 4, __VA_ARGS__)
#define ELEMENTS_16(at, ...) ELEMENTS_8(at, __VA_ARGS__), ELEMENTS_8(at + 8, __VA_ARGS__)

// The integer types that are as wide as a type.
#define UNSIGNED(type) JOIN(unsigned_like_, type)
#define SIGNED(type) JOIN(signed_like_, type)
#define SAME_WIDTH(signed_type, type)               \
    typedef signed_type signed_like_##type;         \
    typedef u##signed_type unsigned_like_##type;
SAME_WIDTH(char, char)
SAME_WIDTH(char, uchar)
SAME_WIDTH(short, short)
SAME_WIDTH(short, ushort)
SAME_WIDTH(short, half)
SAME_WIDTH(int, int)
SAME_WIDTH(int, uint)
SAME_WIDTH(int, float)
SAME_WIDTH(long, long)
SAME_WIDTH(long, ulong)
SAME_WIDTH(long, double)

#define BITS(type) (8 * (int)sizeof(type))
#define IS_SIGNED(type) ((type)-1 < 0)
#define LARGEST(type) ((type)(ULONG_MAX >> (64 - BITS(type) + IS_SIGNED(type))))
#define SMALLEST(type) ((type)~LARGEST(type))

// The rounding modes of conversions and of half stores.
typedef enum { TO_EVEN, TO_ZERO, UPWARD, DOWNWARD } rounding;

// Calls `each(suffix, mode, ...)`. The name without a suffix rounds by `usual`.
#define EACH_ROUNDING(each, usual, ...) \
    each(, usual, __VA_ARGS__)          \
    each(_rte, TO_EVEN, __VA_ARGS__)    \
    each(_rtz, TO_ZERO, __VA_ARGS__)    \
    each(_rtp, UPWARD, __VA_ARGS__)     \
    each(_rtn, DOWNWARD, __VA_ARGS__)

// Whether a directed rounding increases the magnitude of an inexact value.
HELPER bool rounds_away(rounding mode, bool negative) {
    return mode == (negative ? DOWNWARD : UPWARD);
}
