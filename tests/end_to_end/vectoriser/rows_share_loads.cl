// A matrix product runs on several rows at once.
//! global = [100, 37]
kernel void k(global float *out, global const float *in, int n)
{
    int x = get_global_id(0), y = get_global_id(1);
    float sum = 0;
    for (int i = 0; i < n; i++) sum += in[y * n + i] * in[i * n + x];
    out[y * n + x] = sum;
}
// check: 16 lanes along x, $(=[48]) rows along y
// not: globalx16
