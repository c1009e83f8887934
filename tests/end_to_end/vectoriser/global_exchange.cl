// The same holds in buffers, for stores too.
//! global = [1024]
//! n = 21
kernel void k(global uint *out, global const uint *in, int n)
{
    uint i = get_global_id(0);
    out[i ^ n] = in[i] + in[i ^ n ^ 64];
}
// check: shuffle([5, 4, 7, 6, 1, 0, 3, 2
