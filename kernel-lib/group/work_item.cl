// Work-item functions.

#include "builtin.h"

#define DEFINE_QUERY(name, beyond)                              \
    BUILTIN size_t get_##name(uint dimension) {                 \
        size_t x = __crosscl_##name##_x();                      \
        size_t y = __crosscl_##name##_y();                      \
        size_t z = __crosscl_##name##_z();                      \
        size_t z_or_beyond = dimension == 2 ? z : beyond;       \
        size_t y_or_beyond = dimension == 1 ? y : z_or_beyond;  \
        return dimension == 0 ? x : y_or_beyond;                \
    }

DEFINE_QUERY(global_id, 0)
DEFINE_QUERY(local_id, 0)
DEFINE_QUERY(group_id, 0)
DEFINE_QUERY(global_offset, 0)
DEFINE_QUERY(local_size, 1)
DEFINE_QUERY(enqueued_local_size, 1)
DEFINE_QUERY(global_size, 1)
DEFINE_QUERY(num_groups, 1)

BUILTIN uint get_work_dim(void) {
    return __crosscl_work_dim();
}

BUILTIN size_t get_global_linear_id(void) {
    size_t x = __crosscl_global_id_x() - __crosscl_global_offset_x();
    size_t y = __crosscl_global_id_y() - __crosscl_global_offset_y();
    size_t z = __crosscl_global_id_z() - __crosscl_global_offset_z();
    return (z * __crosscl_global_size_y() + y) * __crosscl_global_size_x() + x;
}

BUILTIN size_t get_local_linear_id(void) {
    size_t row = __crosscl_local_id_z() * __crosscl_local_size_y() + __crosscl_local_id_y();
    return row * __crosscl_local_size_x() + __crosscl_local_id_x();
}
