float cnd(float d) {
    float t = 1.0f / (1.0f + 0.2316419f * fabs(d));
    float tail = 0.39894228f * exp(-0.5f * d * d) * t *
        (0.31938153f + t * (-0.356563782f + t * (1.781477937f + t * (-1.821255978f + t * 1.330274429f))));
    return d > 0 ? 1.0f - tail : tail;
}

kernel void black_scholes(global const float *s, global const float *x, global const float *t, global float *call, float r, float v) {
    size_t i = get_global_id(0);
    float spread = v * sqrt(t[i]);
    float d1 = (log(s[i] / x[i]) + (r + 0.5f * v * v) * t[i]) / spread;
    call[i] = s[i] * cnd(d1) - x[i] * exp(-r * t[i]) * cnd(d1 - spread);
}
