kernel void bilateral(global const float *depth, global float *out, const uint2 size, const int radius,
                      const float space_scale, const float range_scale) {
    const uint2 pos = (uint2)(get_global_id(0), get_global_id(1));
    const float centre = depth[pos.x + size.x * pos.y];
    if (centre == 0) {
        out[pos.x + size.x * pos.y] = 0;
        return;
    }
    float total = 0.0f, weights = 0.0f;
    for (int j = -radius; j <= radius; ++j) {
        for (int i = -radius; i <= radius; ++i) {
            const int2 at = clamp(convert_int2(pos) + (int2)(i, j), (int2)(0), convert_int2(size) - 1);
            const float other = depth[at.x + at.y * size.x];
            if (other > 0) {
                const float gap = other - centre;
                const float weight = exp(-(i * i + j * j) * space_scale - gap * gap * range_scale);
                total += weight * other;
                weights += weight;
            }
        }
    }
    out[pos.x + size.x * pos.y] = total / weights;
}
