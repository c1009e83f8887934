// Lanes run in step, so one that waited for a lock would stop its holder.
//! global = [64]
kernel void k(global uint *out, global const uint *in, int n)
{
    volatile global uint *shared = out;
    while (atomic_cmpxchg(shared, 0, 1) != 0) {}
    shared[1] += in[get_global_id(0)];
    atomic_xchg(shared, 0);
}
// check: scalar, because a loop may wait for a lock
