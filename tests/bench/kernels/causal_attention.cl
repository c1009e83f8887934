// Attention with a running softmax. An item holds one query, and its group shares tiles of keys and values.
#define HEAD_DIM 64
#define VECS (HEAD_DIM / 4)
#define BLOCK 32

kernel void causal_attention(global const float4 *Q, global const float4 *K, global const float4 *V,
                             global float4 *O, const int tokens, const float scale) {
    local float4 k_tile[BLOCK][VECS];
    local float4 v_tile[BLOCK][VECS];

    const int tid = get_local_id(0);
    const int token = get_global_id(0);
    const int head = get_global_id(1) * tokens * VECS;
    const bool active = token < tokens;

    float4 q[VECS], acc[VECS];
    #pragma unroll
    for (int d = 0; d < VECS; ++d) {
        q[d] = active ? Q[head + token * VECS + d] * scale : (float4)(0.0f);
        acc[d] = 0.0f;
    }
    float peak = -INFINITY, total = 0.0f;

    const int end = min(tokens, (int)(get_group_id(0) + 1) * BLOCK);
    for (int start = 0; start < end; start += BLOCK) {
        for (int i = tid; i < min(BLOCK, end - start) * VECS; i += BLOCK) {
            k_tile[i / VECS][i % VECS] = K[head + start * VECS + i];
            v_tile[i / VECS][i % VECS] = V[head + start * VECS + i];
        }
        barrier(CLK_LOCAL_MEM_FENCE);

        for (int j = 0; active && j < BLOCK && start + j <= token; ++j) {
            float score = 0.0f;
            #pragma unroll
            for (int d = 0; d < VECS; ++d) score += dot(q[d], k_tile[j][d]);

            const float new_peak = fmax(peak, score);
            const float fade = exp(peak - new_peak), weight = exp(score - new_peak);
            #pragma unroll
            for (int d = 0; d < VECS; ++d) acc[d] = acc[d] * fade + weight * v_tile[j][d];
            total = total * fade + weight;
            peak = new_peak;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    if (active) {
        for (int d = 0; d < VECS; ++d) O[head + token * VECS + d] = acc[d] / total;
    }
}
