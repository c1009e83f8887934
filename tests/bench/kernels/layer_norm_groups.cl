// A group gives one row a mean of 0 and a variance of 1.
kernel void layer_norm_groups(global const float *x, global float *out, int length) {
    int start = get_group_id(0) * length, first = get_local_id(0), step = get_local_size(0);
    float sum = 0, squares = 0;
    for (int at = first; at < length; at += step) {
        sum += x[start + at];
    }
    float mean = work_group_reduce_add(sum) / length;
    for (int at = first; at < length; at += step) {
        float centred = x[start + at] - mean;
        squares += centred * centred;
    }
    float factor = rsqrt(work_group_reduce_add(squares) / length + 1e-5f);
    for (int at = first; at < length; at += step) {
        out[start + at] = (x[start + at] - mean) * factor;
    }
}
