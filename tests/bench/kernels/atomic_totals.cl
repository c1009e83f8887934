// Each group adds up its values by key, with C11 atomics.
kernel void atomic_totals(global const uint *values, global uint *totals) {
    local atomic_uint own[64];
    size_t id = get_local_id(0);
    atomic_init(own + id, 0);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < 16; k++) {
        uint value = values[get_group_id(0) * 1024 + k * 64 + id];
        atomic_fetch_add_explicit(own + value % 64, value, memory_order_relaxed, memory_scope_work_group);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    totals[get_global_id(0)] = atomic_load_explicit(own + id, memory_order_relaxed, memory_scope_work_group);
}
