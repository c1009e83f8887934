// Weights are stored in blocks of 32 four-bit numbers with one half-precision scale.
struct __attribute__((packed)) block {
    ushort scale;
    uchar nibbles[16];
};

kernel void matvec_4bit(global const struct block *weights, global const float *x, global float *y,
                        const int blocks_per_row) {
    const int row = get_global_id(0);
    float sum = 0.0f;
    for (int b = 0; b < blocks_per_row; ++b) {
        global const struct block *block = &weights[row * blocks_per_row + b];
        float part = 0.0f;
        for (int j = 0; j < 16; ++j) {
            const uchar pair = block->nibbles[j];
            part += ((pair & 0xF) - 8) * x[b * 32 + j] + ((pair >> 4) - 8) * x[b * 32 + j + 16];
        }
        sum += part * vload_half(0, (global const half *)block);
    }
    y[row] = sum;
}
