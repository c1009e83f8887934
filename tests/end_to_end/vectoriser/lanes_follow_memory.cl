// Here y runs along memory, so the lanes follow y.
//! global = [37, 100]
kernel void k(global uint *out, global const uint *in, int n)
{
    int at = get_global_id(0) * n + get_global_id(1);
    out[at] = in[at] + in[at + n];
}
// check: 16 lanes along y
// not: globalx16
