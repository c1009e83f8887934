kernel void gamma_rgba(global const uchar4 *pixels, global uchar4 *out, float gamma) {
    uchar4 p = pixels[get_global_id(0)];
    float3 linear = pow(convert_float3(p.xyz) / 255.0f, (float3)gamma);
    out[get_global_id(0)] = (uchar4)(convert_uchar3_sat_rte(linear * 255.0f), p.w);
}
