// Gradient-corrected interpolation of a 12-bit RGGB mosaic to 8-bit RGBA, from a tile with an apron.
#define TILE_W 32
#define TILE_H 8
#define APRON 2
#define P(dx, dy) ((int)tile[ly + APRON + (dy)][lx + APRON + (dx)])

inline int mirror(int x, int size)
{
    x = abs(x);
    return x < size ? x : 2 * size - 2 - x;
}

__kernel __attribute__((reqd_work_group_size(TILE_W, TILE_H, 1)))
void demosaic(__global const ushort *raw, __global uchar4 *rgba, int width, int height)
{
    __local ushort tile[TILE_H + 2 * APRON][TILE_W + 2 * APRON];
    const int lx = get_local_id(0), ly = get_local_id(1);
    const int x0 = get_group_id(0) * TILE_W, y0 = get_group_id(1) * TILE_H;

    for (int n = ly * TILE_W + lx; n < (TILE_W + 2 * APRON) * (TILE_H + 2 * APRON); n += TILE_W * TILE_H) {
        int tx = n % (TILE_W + 2 * APRON), ty = n / (TILE_W + 2 * APRON);
        tile[ty][tx] = raw[mad24(mirror(y0 + ty - APRON, height), width, mirror(x0 + tx - APRON, width))];
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    const int x = x0 + lx, y = y0 + ly;
    if (x >= width || y >= height) return;

    const int c = P(0, 0);
    const int h1 = P(-1, 0) + P(1, 0), h2 = P(-2, 0) + P(2, 0);
    const int v1 = P(0, -1) + P(0, 1), v2 = P(0, -2) + P(0, 2);
    const int corners = P(-1, -1) + P(1, -1) + P(-1, 1) + P(1, 1);

    // All in sixteenths.
    const int green = 8 * c + 4 * (h1 + v1) - 2 * (h2 + v2);
    const int opposite = 12 * c + 4 * corners - 3 * (h2 + v2);
    const int beside = 10 * c + 8 * h1 - 2 * (corners + h2) + v2;
    const int above = 10 * c + 8 * v1 - 2 * (corners + v2) + h2;

    int3 rgb;
    switch ((y & 1) << 1 | (x & 1)) {
    case 0: rgb = (int3)(16 * c, green, opposite); break;
    case 1: rgb = (int3)(beside, 16 * c, above); break;
    case 2: rgb = (int3)(above, 16 * c, beside); break;
    default: rgb = (int3)(opposite, green, 16 * c); break;
    }
    rgba[y * width + x] = (uchar4)(convert_uchar3_sat((rgb + 128) >> 8), 255);
}
