// Whole lines of an output that the cache would not keep bypass it.
//! global = [2000003]
//! words = 6000000
//! facts = ["stream"]
kernel void k(global uint *out, global const uint *in, int n)
{
    size_t i = get_global_id(0);
    out[i] = in[i] + n;
}
// check: store.streaming
