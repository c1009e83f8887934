// Halved and shuffled ids are a load or a store and a shuffle.
//! global = [1004]
kernel void k(global uint *out, global const uint *in, int n)
{
    int i = get_global_id(0);
    out[i / 4 * 4 + i % 2 * 2 + i / 2 % 2] = in[i / 2] * in[n + i % 4 * 3 + i / 4] + in[i % 8 * 1000];
}
// not: globalx16
// check: i32x8 = load
// not: globalx16
// check: store
