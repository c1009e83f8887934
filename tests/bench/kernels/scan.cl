kernel void scan(global const int *x, global int *out) {
    local int part[256];
    int l = get_local_id(0);
    part[l] = x[get_global_id(0)];
    for (int step = 1; step < 256; step *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        int left = l >= step ? part[l - step] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        part[l] += left;
    }
    out[get_global_id(0)] = part[l];
}
