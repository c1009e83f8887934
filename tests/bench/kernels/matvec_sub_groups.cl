// A group of 64 takes 16 rows, and each of its sub-groups one of them at a time.
kernel void matvec_sub_groups(global const float *a, global const float *x, global float *y,
                              int length) {
    int lane = get_sub_group_local_id(), lanes = get_sub_group_size();
    for (int within = get_sub_group_id(); within < 16; within += get_num_sub_groups()) {
        int row = 16 * get_group_id(0) + within;
        float sum = 0;
        for (int column = lane; column < length; column += lanes) {
            sum += a[row * length + column] * x[column];
        }
        sum = sub_group_reduce_add(sum);
        if (lane == 0) {
            y[row] = sum;
        }
    }
}
