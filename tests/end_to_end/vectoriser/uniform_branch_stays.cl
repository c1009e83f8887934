// A branch that all work-items take alike is not turned into selects.
kernel void k(global uint *out, global const uint *in, int n)
{
    size_t i = get_global_id(0);
    if (in[0] & 1) out[i] = in[i] * 3; else out[i + 2000] = in[i] * 5;
}
// not: select
// check: branch
// check: store
