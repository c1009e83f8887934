kernel void convolve(global const float *image, constant float *taps, global float *out, int w, int h, int r) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= w) return;
    float sum = 0;
    for (int j = -r; j <= r; j++)
        for (int i = -r; i <= r; i++)
            sum += taps[(j + r) * (2 * r + 1) + i + r] * image[clamp(y + j, 0, h - 1) * w + clamp(x + i, 0, w - 1)];
    out[y * w + x] = sum;
}
