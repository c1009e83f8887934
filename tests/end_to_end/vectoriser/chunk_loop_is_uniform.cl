// Every work-item takes n steps, though from a start of its own.
//! n = 77
kernel void k(global uint *out, global const uint *in, int n)
{
    size_t first = get_global_id(0) * n;
    uint hash = 0;
    for (size_t i = first; i < first + n; i++) hash = hash * hash + in[i];
    out[get_global_id(0)] = hash;
}
// not: = any
// check: store
