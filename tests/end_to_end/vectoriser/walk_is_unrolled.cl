// Each lane loads a run of its own row at once, and the iterations that are left over go singly.
//! n = 103
kernel void k(global float *out, global const float *in, int n)
{
    int row = get_global_id(0);
    float sum = 0;
    for (int i = 0; i < n; i++) sum += in[row * n + i] * in[i];
    out[row] = sum;
}
// check: f32x4 = load
// check: shuffle
