// Gustavson's product of two CSR matrices. A group sums one dense row of the result in local memory.
__kernel void spgemm_rows(__global const unsigned int *a_ptr, __global const unsigned int *a_col,
                          __global const float *a_val, __global const unsigned int *b_ptr,
                          __global const unsigned int *b_col, __global const float *b_val,
                          __global float *c, unsigned int columns, __local float *sums)
{
  unsigned int row = get_group_id(0);

  for (unsigned int j = get_local_id(0); j < columns; j += get_local_size(0))
    sums[j] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);

  for (unsigned int p = a_ptr[row]; p < a_ptr[row + 1]; ++p)
  {
    unsigned int k = a_col[p];
    float scale = a_val[p];
    // The columns of one row differ, so no two items meet.
    for (unsigned int q = b_ptr[k] + get_local_id(0); q < b_ptr[k + 1]; q += get_local_size(0))
      sums[b_col[q]] += scale * b_val[q];
    barrier(CLK_LOCAL_MEM_FENCE);
  }

  for (unsigned int j = get_local_id(0); j < columns; j += get_local_size(0))
    c[row * columns + j] = sums[j];
}
