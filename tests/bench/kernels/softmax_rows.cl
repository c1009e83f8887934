// A group per row, whose length need not be a multiple of the group's size.
#define REDUCE(name, combine)                                                   \
    float name(float value, local float *scratch) {                             \
        const size_t lid = get_local_id(0);                                     \
        barrier(CLK_LOCAL_MEM_FENCE);                                           \
        scratch[lid] = value;                                                   \
        for (size_t active = get_local_size(0) >> 1; active; active >>= 1) {    \
            barrier(CLK_LOCAL_MEM_FENCE);                                       \
            if (lid < active) scratch[lid] = combine(scratch[lid], scratch[lid + active]); \
        }                                                                       \
        barrier(CLK_LOCAL_MEM_FENCE);                                           \
        return scratch[0];                                                      \
    }
#define ADD(a, b) ((a) + (b))
REDUCE(group_max, fmax)
REDUCE(group_sum, ADD)

kernel void softmax_rows(global const float *in, global float *out, int length, local float *scratch) {
    in += get_group_id(0) * length;
    out += get_group_id(0) * length;
    float peak = -INFINITY, sum = 0.0f;
    for (int i = get_local_id(0); i < length; i += get_local_size(0)) peak = fmax(peak, in[i]);
    peak = group_max(peak, scratch);
    for (int i = get_local_id(0); i < length; i += get_local_size(0)) sum += out[i] = exp(in[i] - peak);
    sum = group_sum(sum, scratch);
    for (int i = get_local_id(0); i < length; i += get_local_size(0)) out[i] /= sum;
}
