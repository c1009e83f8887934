// An eighth-order stencil. Each item walks along z, and keeps its column in a private queue.
#define RADIUS 4

__kernel void wave_marching(__global float *const output, __global const float *const input,
                            __constant float *const weights, const int dimx, const int dimy, const int dimz)
{
    const int stride_y = dimx + 2 * RADIUS;
    const int stride_z = stride_y * (dimy + 2 * RADIUS);
    const int gx = get_global_id(0), gy = get_global_id(1);
    if (gx >= dimx || gy >= dimy) return;
    int at = (gy + RADIUS) * stride_y + gx + RADIUS;

    float column[2 * RADIUS + 1];
    for (int i = 1; i <= 2 * RADIUS; i++) column[i] = input[at + (i - 1) * stride_z];
    at += RADIUS * stride_z;

    for (int z = 0; z < dimz; z++, at += stride_z) {
        for (int i = 0; i < 2 * RADIUS; i++) column[i] = column[i + 1];
        column[2 * RADIUS] = input[at + RADIUS * stride_z];
        float value = weights[0] * column[RADIUS];
        for (int i = 1; i <= RADIUS; i++)
            value += weights[i] * (column[RADIUS - i] + column[RADIUS + i] + input[at - i] + input[at + i] +
                                   input[at - i * stride_y] + input[at + i * stride_y]);
        output[(z * dimy + gy) * dimx + gx] = value;
    }
}
