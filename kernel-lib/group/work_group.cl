// The work-group collective functions. Each sub-group combines its own values, and leaves the result
// in local memory. Every function ends with a barrier, after which the next may use that memory.

#include "sub_group.h"

#define SHARED(type) ((local type *)__crosscl_group_scratch())

#define DEFINE_COLLECTIVES(type, ...)                                                      \
    COLLECTIVE type broadcast(bool is_source, type x) {                                    \
        if (is_source) {                                                                   \
            *SHARED(type) = x;                                                             \
        }                                                                                  \
        __crosscl_barrier();                                                               \
        x = *SHARED(type);                                                                 \
        __crosscl_barrier();                                                               \
        return x;                                                                          \
    }                                                                                      \
    COLLECTIVE type reduce_group(operation how, type x) {                                  \
        local type *parts = SHARED(type);                                                  \
        /* All lanes store the same, which on a CPU is one store. */                       \
        parts[get_sub_group_id()] = reduce(how, x);                                        \
        __crosscl_barrier();                                                               \
        /* A CPU runs this once for the group. */                                          \
        type total = parts[0];                                                             \
        for (uint part = 1; part < get_num_sub_groups(); part++) {                         \
            total = combine(how, total, parts[part]);                                      \
        }                                                                                  \
        __crosscl_barrier();                                                               \
        return total;                                                                      \
    }                                                                                      \
    /* Replaces each sub-group's total by that of it and those before it. */               \
    HELPER void scan_parts(operation how, local type *parts) {                             \
        type total = parts[0];                                                             \
        for (uint part = 1; part < get_num_sub_groups(); part++) {                         \
            total = combine(how, total, parts[part]);                                      \
            parts[part] = total;                                                           \
        }                                                                                  \
    }                                                                                      \
    COLLECTIVE type scan_group(operation how, type x, bool is_inclusive) {                 \
        local type *parts = SHARED(type);                                                  \
        uint own = get_sub_group_id();                                                     \
        type inclusive = scan_inclusive(how, x);                                           \
        type exclusive = exclude(how, inclusive);                                          \
        parts[own] = from_lane(inclusive, dense_lanes() - 1);                              \
        x = is_inclusive ? inclusive : exclusive;                                          \
        __crosscl_barrier();                                                               \
        if (own == 0 && lane() == 0) {                                                     \
            scan_parts(how, parts);                                                        \
        }                                                                                  \
        __crosscl_barrier();                                                               \
        if (own > 0) {                                                                     \
            x = combine(how, parts[own - 1], x);                                           \
        }                                                                                  \
        __crosscl_barrier();                                                               \
        return x;                                                                          \
    }                                                                                      \
    BUILTIN type work_group_broadcast(type x, size_t at_x) {                               \
        return broadcast(get_local_linear_id() == at_x, x);                                \
    }                                                                                      \
    BUILTIN type work_group_broadcast(type x, size_t at_x, size_t at_y) {                  \
        return broadcast(is_at(at_x, at_y, 0), x);                                         \
    }                                                                                      \
    BUILTIN type work_group_broadcast(type x, size_t at_x, size_t at_y, size_t at_z) {     \
        return broadcast(is_at(at_x, at_y, at_z), x);                                      \
    }                                                                                      \
    EACH_BASIC_OPERATION(DEFINE_COMBINATIONS, type)

#define DEFINE_COMBINATIONS(name, how, type)                  \
    BUILTIN type work_group_reduce_##name(type x) {           \
        return reduce_group(how, x);                          \
    }                                                         \
    BUILTIN type work_group_scan_inclusive_##name(type x) {   \
        return scan_group(how, x, true);                      \
    }                                                         \
    BUILTIN type work_group_scan_exclusive_##name(type x) {   \
        return scan_group(how, x, false);                     \
    }

HELPER bool is_at(size_t x, size_t y, size_t z) {
    return (__crosscl_local_id_x() == x) & (__crosscl_local_id_y() == y) &
           (__crosscl_local_id_z() == z);
}

DEFINE_COLLECTIVES(int)
DEFINE_COLLECTIVES(uint)
DEFINE_COLLECTIVES(long)
DEFINE_COLLECTIVES(ulong)
EACH_FLOATING(DEFINE_COLLECTIVES)

BUILTIN int work_group_all(int predicate) {
    return reduce_group(AND, (int)(predicate != 0));
}

BUILTIN int work_group_any(int predicate) {
    return reduce_group(OR, (int)(predicate != 0));
}
