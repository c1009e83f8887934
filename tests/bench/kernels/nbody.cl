kernel void nbody(global const float4 *pos, global float4 *acc, local float4 *tile, int n) {
    int l = get_local_id(0), size = get_local_size(0);
    float4 p = pos[get_global_id(0)];
    float3 a = 0;
    for (int base = 0; base < n; base += size) {
        tile[l] = pos[base + l];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int j = 0; j < size; j++) {
            float3 d = tile[j].xyz - p.xyz;
            float r = rsqrt(dot(d, d) + 0.01f);
            a += d * (tile[j].w * r * r * r);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    acc[get_global_id(0)] = (float4)(a, 0);
}
