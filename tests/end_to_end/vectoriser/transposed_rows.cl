// A transposition is made of runs and shuffles, not of scatters.
//! global = [75, 100]
kernel void k(global uint *out, global const uint *in, int n)
{
    int x = get_global_id(0), y = get_global_id(1);
    out[x * n + y] = in[y * 75 + x];
}
// check: rows along
// check: shuffle
