// The points are in shared virtual memory.
kernel void shared_distances(global const float4 *points, global float *out) {
    out[get_global_id(0)] = distance(points[get_global_id(0)], (float4)0.5f);
}
