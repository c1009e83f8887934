// A Metropolis update of one colour of a periodic checkerboard of spins. Each colour has its own array.
float random01(uint site, uint seed) {
    uint h = site * 0x9E3779B9u + seed;
    h = (h ^ (h >> 16)) * 0x85EBCA6Bu;
    h = (h ^ (h >> 13)) * 0xC2B2AE35u;
    return (h >> 8) * 0x1p-24f;
}

__kernel void ising_sweep(__global const char *spins, __global const char *others, __global char *updated,
                          const int rows, const int cols, const int is_black, const float beta, const uint seed) {
    const int site = get_global_id(0);
    const int r = site / cols, c = site % cols;

    const int up = (r + rows - 1) % rows, down = (r + 1) % rows;
    int side;
    if (r % 2 == is_black)
        side = (c + 1 == cols) ? 0 : c + 1;
    else
        side = (c == 0) ? cols - 1 : c - 1;

    char spin = spins[site];
    char field = others[up * cols + c] + others[down * cols + c] + others[site] + others[r * cols + side];
    int cost = 2 * spin * field;
    if (cost <= 0 || random01(site, seed) < exp(-beta * cost))
        spin = -spin;
    updated[site] = spin;
}
