// The prefix sums of each group: sub-groups scan their own values, and add those of earlier ones.
kernel void scan_sub_groups(global const int *x, global int *sums) {
    local int totals[256];
    uint own = get_sub_group_id();
    int sum = sub_group_scan_inclusive_add(x[get_global_id(0)]);
    if (get_sub_group_local_id() == get_sub_group_size() - 1) {
        totals[own] = sum;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    int before = 0;
    for (uint other = get_sub_group_local_id(); other < own; other += get_sub_group_size()) {
        before += totals[other];
    }
    sums[get_global_id(0)] = sum + sub_group_reduce_add(before);
}
