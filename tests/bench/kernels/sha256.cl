// Hashes one padded 64-byte block per item.
#define ROTR(x, n) rotate((uint)(x), (uint)(32 - (n)))

typedef struct { uint h[8]; } State;

static uint big_endian(uint word) { return as_uint(as_uchar4(word).wzyx); }

static void compress(State *state, uint *w, __constant uint *rounds) {
    for (int t = 16; t < 64; t++) {
        uint s0 = ROTR(w[t - 15], 7) ^ ROTR(w[t - 15], 18) ^ (w[t - 15] >> 3);
        uint s1 = ROTR(w[t - 2], 17) ^ ROTR(w[t - 2], 19) ^ (w[t - 2] >> 10);
        w[t] = w[t - 16] + s0 + w[t - 7] + s1;
    }
    uint a = state->h[0], b = state->h[1], c = state->h[2], d = state->h[3];
    uint e = state->h[4], f = state->h[5], g = state->h[6], h = state->h[7];
    for (int t = 0; t < 64; t++) {
        uint t1 = h + (ROTR(e, 6) ^ ROTR(e, 11) ^ ROTR(e, 25)) + bitselect(g, f, e) + rounds[t] + w[t];
        uint t2 = (ROTR(a, 2) ^ ROTR(a, 13) ^ ROTR(a, 22)) + bitselect(a, b, a ^ c);
        h = g; g = f; f = e; e = d + t1;
        d = c; c = b; b = a; a = t1 + t2;
    }
    state->h[0] += a; state->h[1] += b; state->h[2] += c; state->h[3] += d;
    state->h[4] += e; state->h[5] += f; state->h[6] += g; state->h[7] += h;
}

__kernel void sha256(__global const uint *blocks, __constant uint *rounds, __global State *digests) {
    const size_t id = get_global_id(0);
    State state = {{0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a,
                    0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19}};
    uint w[64];
    for (int i = 0; i < 16; i++) w[i] = big_endian(blocks[id * 16 + i]);
    compress(&state, w, rounds);
    digests[id] = state;
}
