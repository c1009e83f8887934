// A Monte Carlo path per item, with a generator whose state is passed by pointer.
typedef struct { uint state; } Generator;

float uniform(Generator *g) {
    g->state ^= g->state << 13;
    g->state ^= g->state >> 17;
    g->state ^= g->state << 5;
    return ((g->state >> 9) + 0.5f) * 0x1p-23f;
}

float2 normal_pair(Generator *g) {
    float radius = sqrt(-2.0f * log(uniform(g)));
    float c, s = sincos(2.0f * M_PI_F * uniform(g), &c);
    return radius * (float2)(c, s);
}

kernel void asian_option(global const uint *seeds, global float *payoff, float drift, float volatility,
                         int pairs) {
    Generator g = {seeds[get_global_id(0)]};
    float price = 100.0f, total = 0.0f;
    for (int i = 0; i < pairs; i++) {
        float2 growth = exp(drift + volatility * normal_pair(&g));
        total += price *= growth.x;
        total += price *= growth.y;
    }
    payoff[get_global_id(0)] = fmax(total / (2 * pairs) - 100.0f, 0.0f);
}
