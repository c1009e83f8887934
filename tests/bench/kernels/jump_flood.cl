// One pass of a distance transform: each pixel takes the nearest seed that its nine probes know of.
kernel void jump_flood(global const short2 *seeds, global short2 *nearest, int2 size, int jump) {
    int2 pixel = (int2)(get_global_id(0), get_global_id(1));
    short2 best = (short2)(-1);
    int bestDistance = INT_MAX;

    for (int y = -1; y <= 1; y++) {
        for (int x = -1; x <= 1; x++) {
            int2 probe = pixel + (int2)(x, y) * jump;
            if (any(probe < 0) || any(probe >= size)) continue;

            short2 seed = seeds[probe.y * size.x + probe.x];
            if (seed.x < 0) continue;

            int2 d = convert_int2(seed) - pixel;
            int squared = d.x * d.x + d.y * d.y;
            if (squared < bestDistance) {
                bestDistance = squared;
                best = seed;
            }
        }
    }
    nearest[pixel.y * size.x + pixel.x] = best;
}
