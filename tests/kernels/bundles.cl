// Kernels whose large launches a GPU runs as bundles, each with other things to share.

#define BUFFERS global const uint *in, global uint *out, int width, int height

// The guard fails within a bundle, and the branch on data parts its members.
kernel void guarded(BUFFERS) {
    int i = get_global_id(0);
    if (i >= width * height - 3000) {
        return;
    }
    uint value = in[i] + in[7];
    if (value & 4) {
        value += in[value % 1000];
        atomic_add(&out[width * height - 1], value);
    }
    out[i] = value;
}

kernel void stencil(BUFFERS) {
    int x = get_global_id(0), y = get_global_id(1), at = y * width + x;
    if (x > 0 && y > 0 && x < width - 1 && y < height - 1) {
        out[at] = in[at - width] + 3 * in[at - 1] + 5 * in[at + 1] + 7 * in[at + width];
    }
}

// Its accesses are contiguous along y.
kernel void turned(BUFFERS) {
    int x = get_global_id(0), y = get_global_id(1), at = x * get_global_size(1) + y;
    out[at] = in[at] + 3 * in[x] + 5 * in[y];
}

kernel void product(BUFFERS) {
    int x = get_global_id(0), y = get_global_id(1);
    if (y < height - 18) {
        uint sum = 0;
        for (int i = 0; i < height; i++) {
            sum += in[y * width + i] * in[i * width + x];
        }
        out[y * width + x] = sum;
    }
}

// Groups in one column fill `right` alike, so they share it.
kernel void tiled_product(BUFFERS) {
    local uint left[16][16], right[16][16];
    int x = get_local_id(0), y = get_local_id(1), column = get_global_id(0), row = get_global_id(1);
    uint sum = 0;
    for (int start = 0; start < height; start += 16) {
        left[y][x] = in[row * width + start + x];
        right[y][x] = in[(start + y) * width + column];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int i = 0; i < 16; i++) {
            sum += left[y][i] * right[i][x];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[row * width + column] = sum + get_group_id(1) * get_num_groups(1);
}

// Each group needs its own `keys`, `odd` and `marks`, though the last gets only constants.
kernel void sorted_sums(BUFFERS, local uint *keys) {
    local uint odd, marks[256];
    uint id = get_local_id(0), size = get_local_size(0), own = in[get_global_id(0)];
    keys[id] = own;
    marks[id] = 0;
    if (id == 0) {
        odd = 0;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (own & 1) {
        atomic_inc(&odd);
        marks[id] = 9;
    }
    for (uint gap = size / 2; gap > 0; gap /= 2) {
        if (id < gap && keys[id] < keys[id + gap]) {
            keys[id] += keys[id + gap];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[get_global_id(0)] = keys[size - 1 - id] + keys[0] + odd + marks[id ^ 1] + get_group_id(0);
}
