// Marks the unvisited neighbours of the frontier.
typedef struct {
    int first_edge;
    int edge_count;
} Node;

__kernel void bfs_level(const __global Node *nodes, const __global int *edges, const __global char *frontier,
                        const __global char *visited, __global int *level, const int depth, const int count) {
    int tid = get_global_id(0);
    if (tid < count && frontier[tid]) {
        for (int i = nodes[tid].first_edge; i < nodes[tid].first_edge + nodes[tid].edge_count; i++) {
            int id = edges[i];
            if (!visited[id]) level[id] = depth + 1;
        }
    }
}
