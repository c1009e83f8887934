// Each item keeps a 4 x 4 block of the product in registers; a group makes 64 x 64.
#define TILE 64
#define DEPTH 16
#define WORK 4
#define SIDE (TILE / WORK)

__kernel __attribute__((reqd_work_group_size(SIDE, SIDE, 1)))
void sgemm_blocked(const int M, const int N, const int K, const __global float *restrict A,
                   const __global float4 *restrict B, __global float4 *restrict C) {
  const int tx = get_local_id(0), ty = get_local_id(1);
  const int tid = ty * SIDE + tx;
  const int row0 = get_group_id(1) * TILE, col0 = get_group_id(0) * SIDE;
  __local float As[DEPTH][TILE + 1];
  __local float4 Bs[DEPTH][SIDE];

  float4 acc[WORK];
  #pragma unroll
  for (int w = 0; w < WORK; w++) acc[w] = (float4)(0.0f);

  for (int k0 = 0; k0 < K; k0 += DEPTH) {
    for (int id = tid; id < TILE * DEPTH; id += SIDE * SIDE)
      As[id % DEPTH][id / DEPTH] = A[(row0 + id / DEPTH) * K + k0 + id % DEPTH];
    Bs[ty][tx] = B[(k0 + ty) * (N / 4) + col0 + tx];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < DEPTH; k++) {
      const float4 b = Bs[k][tx];
      #pragma unroll
      for (int w = 0; w < WORK; w++) acc[w] = mad((float4)(As[k][ty + w * SIDE]), b, acc[w]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  #pragma unroll
  for (int w = 0; w < WORK; w++) C[(row0 + ty + w * SIDE) * (N / 4) + col0 + tx] = acc[w];
}
