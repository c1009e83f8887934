constant sampler_t edge = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

kernel void sharpen_image(read_only image2d_t in, write_only image2d_t out, constant float *weights)
{
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float4 sum = 0;
    for (int j = -1; j <= 1; j++)
        for (int i = -1; i <= 1; i++)
            sum += weights[3 * j + i + 4] * read_imagef(in, edge, at + (int2)(i, j));
    write_imagef(out, at, sum);
}
