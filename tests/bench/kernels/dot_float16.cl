// A dot product in the style that CPU vendors recommend: wide vectors, a slice per item.
inline float sum16(float16 v) {
    float8 a = v.lo + v.hi;
    float4 b = a.even + a.odd;
    return b.x + b.y + b.z + b.w;
}

kernel void dot_float16(global const float16 *x, global const float16 *y, global float *partial,
                        uint per_item) {
    const size_t first = get_global_id(0) * per_item;
    float16 sum = 0.0f;
    for (size_t i = first; i < first + per_item; ++i) sum = fma(x[i], y[i], sum);
    partial[get_global_id(0)] = sum16(sum);
}
