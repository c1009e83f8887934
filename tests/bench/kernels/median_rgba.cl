void order(uchar4 *a, uchar4 *b) {
    uchar4 low = min(*a, *b);
    *b = max(*a, *b);
    *a = low;
}

__kernel void median_rgba(__global const uchar4 *src, __global uchar4 *dst) {
    const int width = get_global_size(0), height = get_global_size(1);
    const int x = get_global_id(0), y = get_global_id(1);
    uchar4 p[9];
    int count = 0;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++)
            p[count++] = src[clamp(y + dy, 0, height - 1) * width + clamp(x + dx, 0, width - 1)];
    // Five passes of a bubble sort put the middle value in its place.
    for (int pass = 0; pass < 5; pass++)
        for (int i = 0; i < 8 - pass; i++) order(&p[i], &p[i + 1]);
    dst[y * width + x] = p[4];
}
