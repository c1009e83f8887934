// What sub-group and work-group functions are built from: moving values between the lanes of a
// sub-group, and combining them.
//
// Only lanes that run a shuffle can be read by it. A function that the whole sub-group must reach is
// *dense*: its lanes are the first few. Any other is *sparse*, and finds its lanes with a ballot.

#pragma once

#include "builtin.h"

// A function that leads to a shuffle, a ballot or a barrier, and so must not be copied.
#define COLLECTIVE static __attribute__((overloadable, convergent, noduplicate))

// Calls `each(distance, ...)` for each power of two below the target's widest sub-group. A kernel may
// have narrower ones, so a step must be harmless where its distance is too great.
#if defined(CROSSCL_ARCH_NVPTX64)
#define EACH_DISTANCE(each, ...) DISTANCES_BELOW_16(each, __VA_ARGS__) each(16, __VA_ARGS__)
#elif CROSSCL_VECTOR_BITS >= 512
#define EACH_DISTANCE DISTANCES_BELOW_16
#elif CROSSCL_VECTOR_BITS >= 256
#define EACH_DISTANCE DISTANCES_BELOW_8
#elif CROSSCL_VECTOR_BITS > 0
#define EACH_DISTANCE DISTANCES_BELOW_4
#else
#define EACH_DISTANCE(each, ...)
#endif
#define DISTANCES_BELOW_4(each, ...) each(1, __VA_ARGS__) each(2, __VA_ARGS__)
#define DISTANCES_BELOW_8(each, ...) DISTANCES_BELOW_4(each, __VA_ARGS__) each(4, __VA_ARGS__)
#define DISTANCES_BELOW_16(each, ...) DISTANCES_BELOW_8(each, __VA_ARGS__) each(8, __VA_ARGS__)

HELPER uint lane(void) {
    return __crosscl_sub_group_lane();
}

// A bit for each lane below `end`, which is less than 32.
HELPER uint lanes_below(uint end) {
    return (1u << end) - 1;
}

HELPER uint lanes_up_to(uint last) {
    return (2u << last) - 1;
}

HELPER uint lowest_lane(uint lanes) {
    return __builtin_ctzg(lanes, 32);
}

// It is -1 if there is none.
HELPER int highest_lane(uint lanes) {
    return 31 - __builtin_clzg(lanes, 32);
}

HELPER uint running_lanes(void) {
    return __crosscl_sub_group_ballot(true);
}

// Starts a dense function. A GPU's threads may have drifted apart.
HELPER void converge(void) {
#ifdef CROSSCL_ARCH_NVPTX64
    __crosscl_sub_group_barrier();
#endif
}

// Starts a dense function, and counts its lanes.
HELPER uint dense_lanes(void) {
    converge();
    return __builtin_popcount(running_lanes());
}

#define DEFINE_FROM_LANE(type, ...)                                                   \
    HELPER type from_lane(type x, uint source) {                                      \
        ulong bits = AS(UNSIGNED(type), x);                                           \
        ulong moved = __crosscl_sub_group_shuffle(bits, source);                      \
        if (BITS(type) > 32) {                                                        \
            moved |= (ulong)__crosscl_sub_group_shuffle(bits >> 32, source) << 32;    \
        }                                                                             \
        return AS(type, (UNSIGNED(type))moved);                                       \
    }

EACH_TYPE(DEFINE_FROM_LANE)

// Builtins pass a constant, so only one case is left in a kernel.
typedef enum { ADD, MUL, MIN, MAX, AND, OR, XOR } operation;

#define EACH_BASIC_OPERATION(each, ...) \
    each(add, ADD, __VA_ARGS__) each(min, MIN, __VA_ARGS__) each(max, MAX, __VA_ARGS__)

#define DEFINE_INTEGER_OPERATIONS(type, ...)                      \
    static BUILTIN type combine(operation how, type a, type b) {  \
        switch (how) {                                            \
        case ADD: return (ulong)a + b;                            \
        case MUL: return (ulong)a * b;                            \
        case MIN: return __builtin_elementwise_min(a, b);         \
        case MAX: return __builtin_elementwise_max(a, b);         \
        case AND: return a & b;                                   \
        case OR: return a | b;                                    \
        default: return a ^ b;                                    \
        }                                                         \
    }                                                             \
    static BUILTIN type identity(operation how, type like) {      \
        switch (how) {                                            \
        case MUL: return 1;                                       \
        case MIN: return LARGEST(type);                           \
        case MAX: return SMALLEST(type);                          \
        case AND: return -1;                                      \
        default: return 0;                                        \
        }                                                         \
    }

#define DEFINE_REAL_OPERATIONS(type, ...)                         \
    static BUILTIN type combine(operation how, type a, type b) {  \
        switch (how) {                                            \
        case ADD: return a + b;                                   \
        case MUL: return a * b;                                   \
        case MIN: return fmin(a, b);                              \
        default: return fmax(a, b);                               \
        }                                                         \
    }                                                             \
    static BUILTIN type identity(operation how, type like) {      \
        switch (how) {                                            \
        case ADD: return 0;                                       \
        case MUL: return 1;                                       \
        case MIN: return INFINITY;                                \
        default: return -INFINITY;                                \
        }                                                         \
    }

EACH_INTEGER(DEFINE_INTEGER_OPERATIONS)
EACH_FLOATING(DEFINE_REAL_OPERATIONS)

// Lane 0 is the root of the tree. What other lanes are left with does not matter.
#define REDUCE_STEP(distance, type)                            \
    {                                                          \
        type other = from_lane(x, lane() ^ distance);          \
        type both = combine(how, x, other);                    \
        x = (lane() ^ distance) < count ? both : x;            \
    }

#define SCAN_STEP(distance, type)                              \
    {                                                          \
        type other = from_lane(x, lane() - distance);          \
        type both = combine(how, other, x);                    \
        x = lane() >= distance ? both : x;                     \
    }

#define DEFINE_DENSE(type, ...)                                \
    COLLECTIVE type reduce(operation how, type x) {            \
        uint count = dense_lanes();                            \
        EACH_DISTANCE(REDUCE_STEP, type)                       \
        return from_lane(x, 0);                                \
    }                                                          \
    COLLECTIVE type scan_inclusive(operation how, type x) {    \
        converge();                                            \
        EACH_DISTANCE(SCAN_STEP, type)                         \
        return x;                                              \
    }                                                          \
    /* The exclusive scan, given the inclusive one. */         \
    COLLECTIVE type exclude(operation how, type scanned) {     \
        type before = from_lane(scanned, lane() - 1);          \
        type nothing = identity(how, scanned);                 \
        return lane() > 0 ? before : nothing;                  \
    }

EACH_TYPE(DEFINE_DENSE)
