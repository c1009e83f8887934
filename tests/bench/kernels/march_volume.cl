constant sampler_t smooth = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;

kernel void march_volume(read_only image3d_t density, global float *out, int steps)
{
    int x = get_global_id(0), y = get_global_id(1), side = get_global_size(0);
    float2 ray = ((float2)(x, y) + 0.5f) / side - 0.5f;
    float light = 1;
    for (int i = 0; i < steps; i++) {
        float t = (i + 0.5f) / steps;
        float4 at = (float4)(0.5f + ray * (0.5f + 0.5f * t), t, 0);
        light *= 1 - 0.05f * read_imagef(density, smooth, at).x;
    }
    out[y * side + x] = light;
}
