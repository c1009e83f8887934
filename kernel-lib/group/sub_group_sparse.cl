// The reductions and scans that any set of a sub-group's lanes may run.

#include "sub_group.h"

// The nearest of `lanes` below this one, or -1.
HELPER int previous_lane(uint lanes) {
    return highest_lane(lanes & lanes_below(lane()));
}

// Each lane holds all that comes after `previous`. It takes in what that lane holds, and inherits its
// link, so the reach doubles in each step.
#define JUMP_STEP(distance, type)                              \
    {                                                          \
        type other = from_lane(x, previous);                   \
        int further = from_lane(previous, previous);           \
        type both = combine(how, other, x);                    \
        x = previous < 0 ? x : both;                           \
        previous = previous < 0 ? previous : further;          \
    }

#define DEFINE_SPARSE(type, ...)                                              \
    COLLECTIVE type scan_among(uint lanes, operation how, type x) {           \
        int previous = previous_lane(lanes);                                  \
        EACH_DISTANCE(JUMP_STEP, type)                                        \
        return x;                                                             \
    }                                                                         \
    COLLECTIVE type reduce_among(uint lanes, operation how, type x) {         \
        return from_lane(scan_among(lanes, how, x), highest_lane(lanes));     \
    }                                                                         \
    COLLECTIVE type exclusive_among(uint lanes, operation how, type x) {      \
        int previous = previous_lane(lanes);                                  \
        type before = from_lane(scan_among(lanes, how, x), previous);         \
        type nothing = identity(how, x);                                      \
        return previous < 0 ? nothing : before;                               \
    }

EACH_TYPE(DEFINE_SPARSE)

HELPER uint running_lanes_of_cluster(uint size) {
    return running_lanes() & lanes_up_to(size - 1) << (lane() & -size);
}

// `read` turns the argument into an operand, and the combination into the result.
#define DEFINE_COMBINATIONS(name, how, type, read)                          \
    BUILTIN type sub_group_non_uniform_reduce_##name(type x) {              \
        return reduce_among(running_lanes(), how, read(x));                 \
    }                                                                       \
    BUILTIN type sub_group_non_uniform_scan_inclusive_##name(type x) {      \
        return scan_among(running_lanes(), how, read(x));                   \
    }                                                                       \
    BUILTIN type sub_group_non_uniform_scan_exclusive_##name(type x) {      \
        return read(exclusive_among(running_lanes(), how, read(x)));        \
    }                                                                       \
    BUILTIN type sub_group_clustered_reduce_##name(type x, uint size) {     \
        return reduce_among(running_lanes_of_cluster(size), how, read(x));  \
    }

#define AS_NUMBER(x) x
#define AS_TRUTH(x) ((x) != 0)

#define DEFINE_ARITHMETIC(type, ...)                           \
    EACH_BASIC_OPERATION(DEFINE_COMBINATIONS, type, AS_NUMBER) \
    DEFINE_COMBINATIONS(mul, MUL, type, AS_NUMBER)

#define DEFINE_LOGIC(type, prefix, read)               \
    DEFINE_COMBINATIONS(prefix##and, AND, type, read)  \
    DEFINE_COMBINATIONS(prefix##or, OR, type, read)    \
    DEFINE_COMBINATIONS(prefix##xor, XOR, type, read)

EACH_TYPE(DEFINE_ARITHMETIC)
EACH_INTEGER(DEFINE_LOGIC, , AS_NUMBER)
DEFINE_LOGIC(int, logical_, AS_TRUTH)
