// One pass of a Stockham transform, which joins runs of `span` points four at a time.
#define TIMES(a, b) (float2)((a).x * (b).x - (a).y * (b).y, (a).x * (b).y + (a).y * (b).x)

float2 turned(float2 value, float angle) {
    float2 twiddle = (float2)(cos(angle), sin(angle));
    return TIMES(value, twiddle);
}

__kernel void fft_radix4_pass(__global const float2 *x, __global float2 *y, int span) {
    const int quarter = get_global_size(0), i = get_global_id(0);
    const int k = i & (span - 1);
    const float angle = -M_PI_2_F * k / span;
    x += i;
    y += ((i - k) << 2) + k;
    float2 a = x[0], b = turned(x[quarter], angle);
    float2 c = turned(x[2 * quarter], 2 * angle), d = turned(x[3 * quarter], 3 * angle);
    float2 odd = (b - d).yx * (float2)(1, -1);
    y[0] = (a + c) + (b + d);
    y[span] = (a - c) + odd;
    y[2 * span] = (a + c) - (b + d);
    y[3 * span] = (a - c) - odd;
}
