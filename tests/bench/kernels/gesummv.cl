// y = alpha * A x + beta * B x, a row per item, accumulating in global memory.
typedef float DATA_TYPE;

__kernel void gesummv(__global DATA_TYPE *a, __global DATA_TYPE *b, __global DATA_TYPE *x,
                      __global DATA_TYPE *y, DATA_TYPE alpha, DATA_TYPE beta, int n)
{
    int i = get_global_id(0);
    if (i < n) {
        int j;
        y[i] = 0;
        for (j = 0; j < n; j++) {
            y[i] += alpha * a[i * n + j] * x[j];
            y[i] += beta * b[i * n + j] * x[j];
        }
    }
}
