// Two time steps in one launch. Tiles overlap, and each step spoils one more ring of a tile.
#define BLOCK 16
#define BETWEEN(x, low, high) ((x) >= (low) && (x) <= (high))

__kernel void chip_temperature(int steps, global float *power, global float *source, global float *result,
                               int cols, int rows, float gain, float leak) {
    local float heat[BLOCK][BLOCK];
    local float fresh[BLOCK][BLOCK];
    int tx = get_local_id(0), ty = get_local_id(1);
    int x = (BLOCK - 2 * steps) * get_group_id(0) - steps + tx;
    int y = (BLOCK - 2 * steps) * get_group_id(1) - steps + ty;
    bool inside = BETWEEN(x, 0, cols - 1) && BETWEEN(y, 0, rows - 1);
    float supply = 0.0f;
    if (inside) {
        heat[ty][tx] = source[y * cols + x];
        supply = power[y * cols + x];
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    int north = y > 0 ? ty - 1 : ty, south = y < rows - 1 ? ty + 1 : ty;
    int west = x > 0 ? tx - 1 : tx, east = x < cols - 1 ? tx + 1 : tx;
    bool computed;
    for (int i = 0; i < steps; i++) {
        computed = false;
        if (inside && BETWEEN(tx, i + 1, BLOCK - i - 2) && BETWEEN(ty, i + 1, BLOCK - i - 2)) {
            computed = true;
            float here = heat[ty][tx];
            float flow = heat[north][tx] + heat[south][tx] + heat[ty][west] + heat[ty][east] - 4.0f * here;
            fresh[ty][tx] = here + gain * (supply + flow + (80.0f - here) * leak);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (i == steps - 1) break;
        if (computed) heat[ty][tx] = fresh[ty][tx];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (computed) result[y * cols + x] = fresh[ty][tx];
}
