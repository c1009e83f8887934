// Away from the edges, clamped neighbours are contiguous.
//! global = [300]
//! n = 300
kernel void k(global uint *out, global const uint *in, int n)
{
    int x = get_global_id(0);
    out[x] = in[max(x - 1, 0)] + in[min(x + 1, n - 1)];
}
// not: globalx16
// check: i32x16 = load
// not: globalx16
// check: store
