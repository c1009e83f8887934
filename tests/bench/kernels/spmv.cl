kernel void spmv(global const int *starts, global const int *cols, global const float *values,
                 global const float *x, global float *y) {
    int row = get_global_id(0);
    float sum = 0;
    for (int j = starts[row]; j < starts[row + 1]; j++) sum += values[j] * x[cols[j]];
    y[row] = sum;
}
