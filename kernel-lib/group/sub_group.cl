// Sub-group queries, votes, shuffles, and the reductions and scans that all lanes take part in.

#include "sub_group.h"

HELPER uint group_size(void) {
    return __crosscl_local_size_x() * __crosscl_local_size_y() * __crosscl_local_size_z();
}

HELPER uint sub_groups_in(uint items) {
    return (items + __crosscl_sub_group_size() - 1) / __crosscl_sub_group_size();
}

BUILTIN uint get_max_sub_group_size(void) {
    return __crosscl_sub_group_size();
}

BUILTIN uint get_sub_group_size(void) {
    uint size = __crosscl_sub_group_size();
    uint left = group_size() - __crosscl_sub_group_id() * size;
    // The first case folds away where the group's size is known.
    return group_size() % size == 0 ? size : __builtin_elementwise_min(left, size);
}

BUILTIN uint get_num_sub_groups(void) {
    return sub_groups_in(group_size());
}

BUILTIN uint get_enqueued_num_sub_groups(void) {
    return sub_groups_in(__crosscl_enqueued_local_size_x() * __crosscl_enqueued_local_size_y() *
                         __crosscl_enqueued_local_size_z());
}

BUILTIN uint get_sub_group_id(void) {
    return __crosscl_sub_group_id();
}

BUILTIN uint get_sub_group_local_id(void) {
    return lane();
}

BUILTIN void sub_group_barrier(cl_mem_fence_flags flags) {
    __crosscl_sub_group_barrier();
}

BUILTIN void sub_group_barrier(cl_mem_fence_flags flags, memory_scope scope) {
    bool beyond = scope != memory_scope_sub_group;
    atomic_work_item_fence(flags, beyond ? memory_order_release : memory_order_relaxed, scope);
    __crosscl_sub_group_barrier();
    atomic_work_item_fence(flags, beyond ? memory_order_acquire : memory_order_relaxed, scope);
}

// Votes.

#define DEFINE_VOTES(prefix, start)                           \
    BUILTIN int prefix##_all(int predicate) {                 \
        start;                                                \
        return __crosscl_sub_group_ballot(!predicate) == 0;   \
    }                                                         \
    BUILTIN int prefix##_any(int predicate) {                 \
        start;                                                \
        return __crosscl_sub_group_ballot(predicate) != 0;    \
    }

DEFINE_VOTES(sub_group, converge())
DEFINE_VOTES(sub_group_non_uniform, )

BUILTIN int sub_group_elect(void) {
    return lane() == lowest_lane(running_lanes());
}

// Ballots. No sub-group needs more than the first element.

HELPER uint possible_lanes(void) {
    return lanes_up_to(__crosscl_sub_group_size() - 1);
}

BUILTIN uint4 sub_group_ballot(int predicate) {
    return (uint4)(__crosscl_sub_group_ballot(predicate), 0, 0, 0);
}

BUILTIN int sub_group_inverse_ballot(uint4 ballot) {
    return ballot.x >> lane() & 1;
}

BUILTIN int sub_group_ballot_bit_extract(uint4 ballot, uint index) {
    return ballot.x >> index & 1;
}

#define DEFINE_BALLOT_READER(name, result)               \
    BUILTIN uint sub_group_ballot_##name(uint4 ballot) { \
        uint lanes = ballot.x & possible_lanes();        \
        return result;                                   \
    }

DEFINE_BALLOT_READER(bit_count, __builtin_popcount(lanes))
DEFINE_BALLOT_READER(inclusive_scan, __builtin_popcount(lanes & lanes_up_to(lane())))
DEFINE_BALLOT_READER(exclusive_scan, __builtin_popcount(lanes & lanes_below(lane())))
DEFINE_BALLOT_READER(find_lsb, lowest_lane(lanes))
DEFINE_BALLOT_READER(find_msb, highest_lane(lanes))

#define DEFINE_MASK(relation, lanes)                           \
    BUILTIN uint4 get_sub_group_##relation##_mask(void) {      \
        return (uint4)((lanes) & possible_lanes(), 0, 0, 0);   \
    }

DEFINE_MASK(eq, 1u << lane())
DEFINE_MASK(ge, ~lanes_below(lane()))
DEFINE_MASK(gt, ~lanes_up_to(lane()))
DEFINE_MASK(le, lanes_up_to(lane()))
DEFINE_MASK(lt, lanes_below(lane()))

// Shuffles. The primitive takes the lane modulo the sub-group size.

#define DEFINE_SHUFFLE(type, name, source, ...)               \
    BUILTIN type sub_group_##name(type x, __VA_ARGS__) {      \
        return from_lane(x, source);                          \
    }

HELPER uint lane_in_cluster(uint place, uint cluster) {
    return (lane() & -cluster) | (place & (cluster - 1));
}

#define DEFINE_SHUFFLES(type, ...)                                                  \
    DEFINE_SHUFFLE(type, broadcast, (converge(), index), uint index)                \
    DEFINE_SHUFFLE(type, non_uniform_broadcast, index, uint index)                  \
    DEFINE_SHUFFLE(type, shuffle, index, uint index)                                \
    DEFINE_SHUFFLE(type, shuffle_xor, lane() ^ mask, uint mask)                     \
    DEFINE_SHUFFLE(type, shuffle_up, lane() - delta, uint delta)                    \
    DEFINE_SHUFFLE(type, shuffle_down, lane() + delta, uint delta)                  \
    DEFINE_SHUFFLE(type, rotate, lane() + delta, int delta)                         \
    DEFINE_SHUFFLE(type, clustered_rotate, lane_in_cluster(lane() + delta, cluster), \
                   int delta, uint cluster)                                         \
    BUILTIN type sub_group_broadcast_first(type x) {                                \
        return from_lane(x, lowest_lane(running_lanes()));                          \
    }                                                                               \
    BUILTIN int sub_group_non_uniform_all_equal(type x) {                           \
        type first = from_lane(x, lowest_lane(running_lanes()));                    \
        return __crosscl_sub_group_ballot(x != first) == 0;                         \
    }

EACH_TYPE(DEFINE_SHUFFLES)

#define DEFINE_COMBINATIONS(name, how, type)                  \
    BUILTIN type sub_group_reduce_##name(type x) {            \
        return reduce(how, x);                                \
    }                                                         \
    BUILTIN type sub_group_scan_inclusive_##name(type x) {    \
        return scan_inclusive(how, x);                        \
    }                                                         \
    BUILTIN type sub_group_scan_exclusive_##name(type x) {    \
        return exclude(how, scan_inclusive(how, x));          \
    }

#define DEFINE_ALL_COMBINATIONS(type, ...) EACH_BASIC_OPERATION(DEFINE_COMBINATIONS, type)
EACH_TYPE(DEFINE_ALL_COMBINATIONS)
