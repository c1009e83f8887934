// One step of Gaussian elimination. The first dimension runs down the rows.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

__kernel void eliminate_double(__global const double *factor, __global double *a, const int size,
                               const int t) {
    int r = get_global_id(0);
    int c = get_global_id(1);
    if (r < size - 1 - t && c < size - t) {
        a[size * (r + 1 + t) + (c + t)] -= factor[r + 1 + t] * a[size * t + (c + t)];
    }
}
