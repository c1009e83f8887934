// Sub-group and work-group functions. Each work-item writes a row of answers, which starts with the
// sub-group size.

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define ROW 32
#define START                                           \
    uint id = get_global_linear_id();                   \
    uint lane = get_sub_group_local_id();               \
    int x = in[id];                                     \
    out += ROW * id;                                    \
    *out++ = get_max_sub_group_size()

kernel void only_size(global const int *in, global long *out) {
    out[ROW * get_global_linear_id()] = get_max_sub_group_size();
}

kernel void dense(global const int *in, global long *out) {
    START;
    uint size = get_sub_group_size();
    *out++ = lane;
    *out++ = size;
    *out++ = get_sub_group_id();
    *out++ = get_num_sub_groups();
    *out++ = sub_group_reduce_add(x);
    *out++ = sub_group_reduce_min((float)x);
    *out++ = sub_group_reduce_max((long)x << 30);
    *out++ = sub_group_scan_inclusive_add((double)x);
    *out++ = sub_group_scan_exclusive_max((char)x);
    *out++ = sub_group_scan_inclusive_min((half)x);
    *out++ = sub_group_broadcast((short2)(0, x), size - 1).y;
    *out++ = sub_group_shuffle(x, (uint)x % size);
    *out++ = sub_group_all(x > -90) + 2 * sub_group_any(x > 90);
}

kernel void sparse(global const int *in, global long *out) {
    START;
    // Lanes leave this loop in different rounds, and each reports on its last.
    for (int round = 0; round <= (x & 3); round++) {
        if (x % 5 == 0) {
            continue;
        }
        uint4 odd = sub_group_ballot(x & 4);
        out[0] = odd.x;
        out[1] = sub_group_ballot_exclusive_scan(odd);
        out[2] = sub_group_elect();
        out[3] = sub_group_broadcast_first(x);
        out[4] = sub_group_non_uniform_reduce_add(x);
        out[5] = sub_group_non_uniform_scan_exclusive_xor((long)x);
        out[6] = sub_group_clustered_reduce_max(x, 4);
    }
}

kernel void whole_group(global const int *in, global long *out) {
    START;
    *out++ = work_group_reduce_add(x);
    *out++ = work_group_scan_inclusive_add((long)x);
    *out++ = work_group_scan_exclusive_min(x);
    *out++ = work_group_broadcast((float)x, get_local_size(0) - 1, 0, 0);
    *out++ = work_group_all(x > -99) + 2 * work_group_any(x > 97);
}

// Neighbours in a sub-group pass values through memory.
kernel void through_memory(global const int *in, global long *out) {
    local int cells[256];
    START;
    local int *own = cells + get_local_linear_id() - lane;
    for (int round = 0; round < 3; round++) {
        own[lane] = x;
        sub_group_barrier(CLK_LOCAL_MEM_FENCE);
        x = own[(lane + 1) % get_sub_group_size()];
        sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    }
    *out = x;
}

// Each sub-group waits for the one after it, so the last must run first.
kernel void relay(global const int *in, global long *out) {
    local atomic_uint turn;
    local int total;
    START;
    if (get_local_linear_id() == 0) {
        atomic_init(&turn, get_num_sub_groups() - 1);
        total = 0;
    }
    int sum = sub_group_reduce_add(x);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane == 0) {
        while (atomic_load(&turn) != get_sub_group_id()) {}
        *out = total;
        total += sum;
        atomic_fetch_sub(&turn, 1);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[1] = total;
}
