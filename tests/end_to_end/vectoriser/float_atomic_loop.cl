// The usual loop for adding floats atomically is no lock, so it does not keep the kernel scalar.
kernel void k(global uint *out, global const uint *in, int n)
{
    size_t i = get_global_id(0);
    volatile global uint *sum = out + in[i] % 7;
    uint seen, found = *sum;
    do {
        seen = found;
        found = atomic_cmpxchg(sum, seen, as_uint(as_float(seen) + in[i] % 100));
    } while (found != seen);
}
// not: compareexchange
// check: atomic(apply(fadd)
// not: compareexchange
