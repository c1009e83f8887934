// Copies between global and local memory. Each work-item copies its share at once, so waiting is a
// barrier and events carry nothing.

#include "builtin.h"

HELPER size_t group_size(void) {
    return __crosscl_local_size_x() * __crosscl_local_size_y() * __crosscl_local_size_z();
}

#define DEFINE_CONTIGUOUS(type, to_space, from_space)                                     \
    BUILTIN event_t async_work_group_copy(to_space type *to, const from_space type *from, \
                                          size_t count, event_t event) {                  \
        return async_work_group_strided_copy(to, from, count, 1, event);                  \
    }

#define DEFINE_DIRECTION(type, to_space, from_space, to_stride, from_stride)                      \
    BUILTIN event_t async_work_group_strided_copy(to_space type *to, const from_space type *from, \
                                                  size_t count, size_t stride, event_t event) {   \
        for (size_t index = get_local_linear_id(); index < count; index += group_size()) {        \
            to[index * to_stride] = from[index * from_stride];                                    \
        }                                                                                         \
        return event;                                                                             \
    }                                                                                             \
    DEFINE_CONTIGUOUS(type, to_space, from_space)

// The hint to prefetch is dropped: hardware follows the regular patterns that it can describe.
#define DEFINE_PREFETCH(type) BUILTIN void prefetch(const global type *from, size_t count) {}

#define DEFINE_COPIES(width, element)                          \
    DEFINE_DIRECTION(element##width, local, global, 1, stride) \
    DEFINE_DIRECTION(element##width, global, local, stride, 1) \
    DEFINE_PREFETCH(element##width)

// Vectors of three are copied as vectors of four, padding included.
#define DEFINE_THREE(type, padded, to_space, from_space)                                          \
    BUILTIN event_t async_work_group_strided_copy(to_space type *to, const from_space type *from, \
                                                  size_t count, size_t stride, event_t event) {   \
        return async_work_group_strided_copy((to_space padded *)to,                               \
                                             (const from_space padded *)from, count, stride,      \
                                             event);                                              \
    }                                                                                             \
    DEFINE_CONTIGUOUS(type, to_space, from_space)

#define DEFINE_ALL_WIDTHS(element, ...)                     \
    DEFINE_COPIES(, element)                                \
    EACH_POWER_OF_TWO_WIDTH(DEFINE_COPIES, element)         \
    DEFINE_THREE(element##3, element##4, local, global)     \
    DEFINE_THREE(element##3, element##4, global, local)     \
    DEFINE_PREFETCH(element##3)

EACH_TYPE(DEFINE_ALL_WIDTHS)

BUILTIN void wait_group_events(int count, private event_t *events) {
    __crosscl_barrier();
}
