// Each group deposits its particles' charges on a row of cells.
kernel void atomic_deposit(global const float *places, global float *cells) {
    local atomic_float own[64];
    size_t id = get_local_id(0);
    atomic_init(own + id, 0);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < 16; k++) {
        float place = places[get_group_id(0) * 1024 + k * 64 + id];
        atomic_fetch_add_explicit(own + (int)place, place, memory_order_relaxed, memory_scope_work_group);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    cells[get_global_id(0)] = atomic_load_explicit(own + id, memory_order_relaxed, memory_scope_work_group);
}
