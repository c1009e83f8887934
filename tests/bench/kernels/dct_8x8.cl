// A group transforms one block, first along its columns and then along its rows.
__kernel void dct_8x8(__global float *output, __global const float *input, __constant float *basis,
                      __local float *between, const uint width, const uint side)
{
    uint i = get_local_id(0), j = get_local_id(1);
    uint corner = get_group_id(1) * side * width + get_group_id(0) * side;

    float acc = 0.0f;
    for (uint k = 0; k < side; k++) acc += basis[j * side + k] * input[corner + k * width + i];
    between[j * side + i] = acc;
    barrier(CLK_LOCAL_MEM_FENCE);

    acc = 0.0f;
    for (uint k = 0; k < side; k++) acc += between[j * side + k] * basis[i * side + k];
    output[get_global_id(1) * width + get_global_id(0)] = acc;
}
