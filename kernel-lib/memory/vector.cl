// vloadn and vstoren, whose addresses are aligned only as one element is.

#include "builtin.h"

#define DEFINE_LOAD(space, width, type)                                              \
    BUILTIN type##width vload##width(size_t offset, const space type *from) {        \
        return *(const space unaligned_##type##width *)(from + width * offset);      \
    }

#define DEFINE_STORE(space, width, type)                                             \
    BUILTIN void vstore##width(type##width data, size_t offset, space type *to) {    \
        *(space unaligned_##type##width *)(to + width * offset) = data;              \
    }

#define DEFINE_WIDTH(width, type)                                                       \
    typedef type##width __attribute__((aligned(sizeof(type)))) unaligned_##type##width; \
    EACH_SPACE(DEFINE_LOAD, width, type)                                                \
    EACH_WRITABLE_SPACE(DEFINE_STORE, width, type)

// A vector of three has the size of four, so it goes element by element.
#define DEFINE_LOAD_THREE(space, type)                              \
    BUILTIN type##3 vload3(size_t offset, const space type *from) { \
        from += 3 * offset;                                         \
        return (type##3)(from[0], from[1], from[2]);                \
    }

#define DEFINE_STORE_THREE(space, type)                                 \
    BUILTIN void vstore3(type##3 data, size_t offset, space type *to) { \
        to += 3 * offset;                                               \
        to[0] = data.x;                                                 \
        to[1] = data.y;                                                 \
        to[2] = data.z;                                                 \
    }

#define DEFINE_TYPE(type, ...)                  \
    EACH_POWER_OF_TWO_WIDTH(DEFINE_WIDTH, type) \
    EACH_SPACE(DEFINE_LOAD_THREE, type)         \
    EACH_WRITABLE_SPACE(DEFINE_STORE_THREE, type)

EACH_TYPE(DEFINE_TYPE)
