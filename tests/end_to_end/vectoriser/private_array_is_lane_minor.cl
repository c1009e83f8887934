// One index into the private arrays of all lanes is one vector.
//! n = 200
kernel void k(global uint *out, global const uint *in, int n)
{
    uint history[256];
    for (int i = 0; i < n; i++) history[i] = in[get_global_id(0) + i];
    uint sum = 0;
    for (int i = 0; i < n; i++) sum = sum * 3 + history[in[i] % n];
    out[get_global_id(0)] = sum;
}
// check: 16 lanes
// not: privatex16
