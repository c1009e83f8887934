// Rows are padded to one length and stored column by column.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

__kernel void spmv_ellpack(__global const double *restrict values, __global const double *restrict x,
                           __global const int *restrict columns, __global const int *restrict lengths,
                           const int rows, __global double *restrict y)
{
    int row = get_global_id(0);
    if (row < rows)
    {
        double result = 0.0;
        int length = lengths[row];
        for (int i = 0; i < length; i++)
        {
            int at = i * rows + row;
            result += values[at] * x[columns[at]];
        }
        y[row] = result;
    }
}
