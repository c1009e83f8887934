// Another work-item may write `shared` during the barrier, so it must be read again.
kernel void k(global int *restrict shared, global const int *restrict input, local int *restrict t)
{
    // check: @k(ptr addrspace(1) $(=(align 4 )?)%shared, ptr addrspace(1) noalias
    shared[0] = input[0];
    t[0] = 1;
    barrier(CLK_GLOBAL_MEM_FENCE);
    shared[1] = shared[0] + t[0];
    // check: @__crosscl_barrier
    // check: load i32, ptr addrspace(1)
    // check: load i32, ptr addrspace(3)
}
