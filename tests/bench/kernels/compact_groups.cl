// Moves the positive values of each group to its front.
kernel void compact_groups(global const int *x, global int *kept) {
    int value = x[get_global_id(0)];
    int place = work_group_scan_exclusive_add(value > 0 ? 1 : 0);
    if (value > 0) {
        kept[get_group_id(0) * get_local_size(0) + place] = value;
    }
}
