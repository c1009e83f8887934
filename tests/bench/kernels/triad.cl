kernel void triad(global float *a, global const float *b, global const float *c, float q, int n) {
    int i = get_global_id(0);
    if (i < n) a[i] = b[i] + q * c[i];
}
