// Partners at id ^ gap are reached by a permutation.
//! global = [512]
//! local = [128]
kernel void k(global uint *out, global const uint *in, int n)
{
    local uint keys[128];
    uint me = get_local_id(0), key = in[get_global_id(0)];
    for (uint gap = 1; gap < n; gap *= 2) {
        keys[me] = key;
        barrier(CLK_LOCAL_MEM_FENCE);
        key = 3 * key + keys[me ^ gap];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[get_global_id(0)] = key;
}
// not: localx16
// check: permute
// not: localx16
