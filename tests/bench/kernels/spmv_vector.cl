// 32 items share each row of a CSR matrix.
#define TEAM 32

__kernel void spmv_vector(__global const uint *starts, __global const uint *columns,
                          __global const float *values, __global const float *x, __global float *y,
                          const uint rows)
{
    __local float partial[128];
    const uint t = get_local_id(0);
    const uint member = t & (TEAM - 1);
    const uint row = get_group_id(0) * (get_local_size(0) / TEAM) + t / TEAM;

    float sum = 0.0f;
    if (row < rows)
        for (uint j = starts[row] + member; j < starts[row + 1]; j += TEAM)
            sum += values[j] * x[columns[j]];
    partial[t] = sum;

    for (uint reach = TEAM / 2; reach > 0; reach /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (member < reach) partial[t] += partial[t + reach];
    }
    if (member == 0 && row < rows) y[row] = partial[t];
}
