// With a barrier on each side of the branch, the work-items of a group would wait at different ones.
void wait(void) { barrier(CLK_LOCAL_MEM_FENCE); }

kernel void k(global int *out)
{
    local int message;
    bool leads = get_local_id(0) == 0;
    if (leads)
        message = 7;
    wait();
    if (leads)
        *out = message;
    // check: call spir_func void @__crosscl_barrier
    // not: call spir_func void @__crosscl_barrier
}
