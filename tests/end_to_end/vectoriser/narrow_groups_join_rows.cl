// Two rows of an 8 x 8 group share a register.
//! global = [24, 16]
//! local = [8, 8]
kernel void k(global float *out, global const float *in, int n)
{
    local float tile[8][8];
    int x = get_local_id(0), y = get_local_id(1), at = get_global_id(1) * 24 + get_global_id(0);
    tile[y][x] = in[at];
    barrier(CLK_LOCAL_MEM_FENCE);
    float value = tile[7 - y][x];
    for (int i = 0; i < n; i++) value = fma(value, -value, 1.5f) * 0.4f;
    out[at] = value;
}
// check: 8 lanes along x
// check: f32x16 = fma
