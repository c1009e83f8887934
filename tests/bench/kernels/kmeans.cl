kernel void kmeans(global const float *points, global const float *centres, global int *out, int dims, int clusters) {
    int p = get_global_id(0), best = 0;
    float nearest = FLT_MAX;
    for (int c = 0; c < clusters; c++) {
        float dist = 0;
        for (int d = 0; d < dims; d++) {
            float gap = points[p * dims + d] - centres[c * dims + d];
            dist += gap * gap;
        }
        if (dist < nearest) { nearest = dist; best = c; }
    }
    out[p] = best;
}
