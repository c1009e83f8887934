// Whole tiles inside the guard run with plain loads and stores; the edge has its own, masked code.
//! n = 990
kernel void k(global uint *out, global const uint *in, int n)
{
    int i = get_global_id(0);
    if (i < n) out[i] = in[i] + 1;
}
// check: 16 lanes along x
// check: $(=i32x16 = load v\d+\n)
// check: $(=store v\d+, v\d+\n)
// check: $(=store v\d+, v\d+, v\d+\n)
