// A little of everything, whose results must not depend on the language that the program came in.

typedef struct { char tag; float4 weights; short steps[3]; } Setting;

constant int primes[5] = {2, 3, 5, 7, 11};

static int walk(int start, int count) {
    for (int step = 0; step < count; step++) {
        switch ((start + step) & 7) {
        case 0: case 3: start = start * 3 + 1; break;
        case 5: start = rotate(start, 5) % 1001; break;
        default: start ^= primes[step % 5];
        }
    }
    return start;
}

kernel void mixed(global int *out, global int *total, Setting setting) {
    local int tile[16];
    int id = get_global_id(0), lane = get_local_id(0), exponent;
    tile[lane] = walk(id, setting.steps[id % 3]);
    barrier(CLK_LOCAL_MEM_FENCE);
    float4 scaled = sqrt(setting.weights.wzyx * id);
    int4 rounded = convert_int4_sat_rtp(scaled);
    frexp(scaled.y, &exponent);
    rounded.x += tile[15 - lane] + exponent + setting.tag;
    rounded.y += mul_hi((uint)-id, 77u) + mul_hi(-id, 77) + isnan(scaled.z);
    vstore4(rounded, id, out);
    atomic_add(total, id);
}
