// Halves, integer division and fma each need an instruction that some ARMv7 processors lack.
#include "weight.h"

kernel void blend(global const half *samples, global const int *counts, global float *out, int divisor)
{
    local float tile[16];
    size_t i = get_global_id(0), lane = get_local_id(0);
    int share = counts[i] / divisor + 1000 / counts[i];
    tile[lane] = fma(vload_half(i, samples), WEIGHT, (float)share);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = tile[15 - lane] + BIAS;
}
