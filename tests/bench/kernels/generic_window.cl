// One helper averages a window in local memory inside a group, and in global memory at its edges.
float average(const float *centre) {
    float sum = 0;
    for (int i = -2; i <= 2; i++) sum += centre[i];
    return sum / 5;
}

kernel void generic_window(global const float *padded, global float *out) {
    local float tile[128];
    size_t i = get_global_id(0), own = get_local_id(0);
    tile[own] = padded[i + 2];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = own >= 2 && own < 126 ? average(tile + own) : average(padded + i + 2);
}
