// A vector makes one atomic on an address that its lanes share, and local atomics are plain.
//! global = [300]
//! local = [100]
kernel void k(global uint *out, global const uint *in, int n)
{
    local uint most;
    if (get_local_id(0) == 0) most = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_max(&most, in[get_global_id(0)]);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(out, most - in[get_global_id(0)]);
}
// check: 16 lanes
// check: shuffle
// check: atomic(apply(add)
