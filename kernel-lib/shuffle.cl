// shuffle and shuffle2. A wide result is two narrower ones side by side.

#include "builtin.h"

#define DEFINE_WIDER(result, type, width, index)                                              \
    BUILTIN type##result shuffle(type##width x, index##result mask) {                         \
        return (type##result)(shuffle(x, mask.lo), shuffle(x, mask.hi));                      \
    }                                                                                         \
    BUILTIN type##result shuffle2(type##width x, type##width y, index##result mask) {         \
        return (type##result)(shuffle2(x, y, mask.lo), shuffle2(x, y, mask.hi));              \
    }

#define DEFINE_SOURCE(width, type, index)                                                     \
    HELPER type pick(type##width x, type##width y, index at) {                                \
        type from_x = x[at & (width - 1)];                                                    \
        type from_y = y[at & (width - 1)];                                                    \
        return at & width ? from_y : from_x;                                                  \
    }                                                                                         \
    BUILTIN type##2 shuffle(type##width x, index##2 mask) {                                   \
        return (type##2)(x[mask.x & (width - 1)], x[mask.y & (width - 1)]);                   \
    }                                                                                         \
    BUILTIN type##2 shuffle2(type##width x, type##width y, index##2 mask) {                   \
        return (type##2)(pick(x, y, mask.x), pick(x, y, mask.y));                             \
    }                                                                                         \
    DEFINE_WIDER(4, type, width, index)                                                       \
    DEFINE_WIDER(8, type, width, index)                                                       \
    DEFINE_WIDER(16, type, width, index)

EACH_POWER_OF_TWO_WIDTH(DEFINE_SOURCE, char, uchar)
EACH_POWER_OF_TWO_WIDTH(DEFINE_SOURCE, uchar, uchar)
EACH_POWER_OF_TWO_WIDTH(DEFINE_SOURCE, short, ushort)
EACH_POWER_OF_TWO_WIDTH(DEFINE_SOURCE, ushort, ushort)
EACH_POWER_OF_TWO_WIDTH(DEFINE_SOURCE, int, uint)
EACH_POWER_OF_TWO_WIDTH(DEFINE_SOURCE, uint, uint)
EACH_POWER_OF_TWO_WIDTH(DEFINE_SOURCE, long, ulong)
EACH_POWER_OF_TWO_WIDTH(DEFINE_SOURCE, ulong, ulong)
EACH_POWER_OF_TWO_WIDTH(DEFINE_SOURCE, half, ushort)
EACH_POWER_OF_TWO_WIDTH(DEFINE_SOURCE, float, uint)
#ifdef cl_khr_fp64
EACH_POWER_OF_TWO_WIDTH(DEFINE_SOURCE, double, ulong)
#endif
