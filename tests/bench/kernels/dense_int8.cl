// A quantised layer with a GELU. Weights are packed four inputs at a time.
float gelu(float x) { return 0.5f * x * (1.0f + tanh(0.7978845608f * (x + 0.044715f * x * x * x))); }

__kernel void dense_int8(__global const char4 *activations, __global const char4 *weights, __global float *out,
                         uint quads, float scale) {
    const size_t unit = get_global_id(0), units = get_global_size(0), token = get_global_id(1);
    int acc = 0;
    for (uint k = 0; k < quads; k++) {
        const int4 product = convert_int4(activations[token * quads + k]) * convert_int4(weights[k * units + unit]);
        acc += product.x + product.y + product.z + product.w;
    }
    out[token * units + unit] = gelu(acc * scale);
}
