//! variant = { local_size = [8, 1, 1], work_dim = 1, scalars = [[2, 3]] }
kernel void other(global int *d) { *d = 1; }

kernel void k(global int *out, global const int *in, int count)
{
    // not: @other
    // check: @k(ptr addrspace(1) noalias
    int sums[8] = {0};
    for (int i = 0; i < count; i++)
        sums[i] = in[i];
    int id = get_global_id(0) + get_global_id(1) + get_local_id(2) + get_global_offset(0);
    out[id] = sums[2] * (get_local_size(0) + get_work_dim());
    // not: $(=alloca|phi|sext|ashr|_y\(|_z\(|offset|local_size)
    // check: mul i32 $(=%\d+), 9
}
