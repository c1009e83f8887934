// Four float4s fill a register as they lie, and the builtin is done on the whole of it.
kernel void k(global float4 *out, global const float4 *in, int n)
{
    size_t i = get_global_id(0);
    out[i] = fma(in[i], in[i + n].wzyx, in[i].x);
}
// check: 4 lanes along x
// check: f32x16 = fma
