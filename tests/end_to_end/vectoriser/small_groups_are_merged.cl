// Work-items that share nothing fill a vector from several groups.
//! global = [1002]
//! local = [3]
kernel void k(global uint *out, global const uint *in, int n)
{
    int i = get_group_id(0) * get_local_size(0) + get_local_id(0);
    out[i] = in[i] * get_local_id(0) + get_group_id(0) * n;
}
// check: 16 lanes along x
