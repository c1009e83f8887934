// A group transforms 256 points in local memory.
#define BITS 8
#define POINTS (1 << BITS)

uint reversed(uint index) {
    uint result = 0;
    for (int bit = 0; bit < BITS; bit++) result |= ((index >> bit) & 1) << (BITS - 1 - bit);
    return result;
}

kernel void fft_local(global const float2 *in, global float2 *out, constant float2 *twiddles) {
    local float2 data[POINTS];
    const uint t = get_local_id(0);
    const size_t base = get_group_id(0) * POINTS;
    data[reversed(t)] = in[base + t];
    data[reversed(t + POINTS / 2)] = in[base + t + POINTS / 2];
    for (uint span = 1; span < POINTS; span <<= 1) {
        barrier(CLK_LOCAL_MEM_FENCE);
        const uint k = t % span, top = t / span * 2 * span + k;
        const float2 w = twiddles[k * (POINTS / 2 / span)], a = data[top], b = data[top + span];
        const float2 product = (float2)(w.x * b.x - w.y * b.y, w.x * b.y + w.y * b.x);
        data[top] = a + product;
        data[top + span] = a - product;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[base + t] = data[t];
    out[base + t + POINTS / 2] = data[t + POINTS / 2];
}
