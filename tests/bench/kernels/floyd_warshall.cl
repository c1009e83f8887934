__kernel void floyd_warshall(__global uint *distance, const unsigned int nodes, const unsigned int via)
{
    int x = get_global_id(0);
    int y = get_global_id(1);
    uint direct = distance[y * nodes + x];
    uint detour = distance[y * nodes + via] + distance[via * nodes + x];
    if (detour < direct)
        distance[y * nodes + x] = detour;
}
