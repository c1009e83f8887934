kernel void bitonic(global const uint *x, global uint *out, local uint *keys) {
    uint l = get_local_id(0), n = get_local_size(0);
    keys[l] = x[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint run = 2; run <= n; run <<= 1)
        for (uint gap = run >> 1; gap > 0; gap >>= 1) {
            uint mate = l ^ gap;
            if (mate > l) {
                uint a = keys[l], b = keys[mate];
                if ((a > b) == ((l & run) == 0)) { keys[l] = b; keys[mate] = a; }
            }
            barrier(CLK_LOCAL_MEM_FENCE);
        }
    out[get_global_id(0)] = keys[l];
}
