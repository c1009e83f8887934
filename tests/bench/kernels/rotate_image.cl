kernel void rotate_image(read_only image2d_t in, sampler_t sampler, write_only image2d_t out, float c, float s)
{
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float2 centre = convert_float2(get_image_dim(out)) / 2;
    float2 d = convert_float2(at) + 0.5f - centre;
    write_imagef(out, at, read_imagef(in, sampler, centre + (float2)(c * d.x - s * d.y, s * d.x + c * d.y)));
}
