kernel void mandelbrot(global int *out, int n, int limit) {
    int px = get_global_id(0), py = get_global_id(1), i = 0;
    float cx = px * 3.0f / n - 2.0f, cy = py * 1.5f / n - 0.75f, x = 0, y = 0;
    while (x * x + y * y <= 4.0f && i < limit) {
        float t = x * x - y * y + cx;
        y = 2.0f * x * y + cy;
        x = t;
        i++;
    }
    out[py * n + px] = i;
}
