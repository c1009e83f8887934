// One round of Bellman-Ford over a list of edges.
kernel void relax_edges(global const uint2 *edges, global const ushort *weights, global const uint *distance,
                        volatile global uint *improved, uint count) {
    for (size_t e = get_global_id(0); e < count; e += get_global_size(0)) {
        const uint2 edge = edges[e];
        const uint reached = distance[edge.x];
        if (reached == UINT_MAX) continue;
        if (reached + weights[e] < distance[edge.y]) atomic_min(improved + edge.y, reached + weights[e]);
    }
}
