// Sums of bytes fit 16 bits, so a register holds 32 of them.
kernel void k(global uchar *out, global const uchar *in, int n)
{
    size_t i = get_global_id(0);
    out[i] = min(abs(in[i] + 2 * in[i + 1] - 3 * in[i + n]), 255u);
}
// check: 32 lanes along x
// check: i16x32 = add
