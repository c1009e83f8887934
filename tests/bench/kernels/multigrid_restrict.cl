// Full weighting from a fine grid to one of half the resolution, whose boundary is zero.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

typedef double real;

static size_t cell(size_t i, size_t j, size_t k, size_t n) { return (k * n + j) * n + i; }

kernel void multigrid_restrict(global const real *restrict fine, global real *restrict coarse) {
  const size_t i = get_global_id(0), j = get_global_id(1), k = get_global_id(2);
  const size_t nc = get_global_size(0), nf = 2 * nc - 1;

  real sum = 0.0;
  if (i > 0 && i < nc - 1 && j > 0 && j < nc - 1 && k > 0 && k < nc - 1) {
    for (int dk = -1; dk <= 1; ++dk)
      for (int dj = -1; dj <= 1; ++dj)
        for (int di = -1; di <= 1; ++di) {
          const real weight = 1.0 / (8 << (abs(di) + abs(dj) + abs(dk)));
          sum += weight * fine[cell(2 * i + di, 2 * j + dj, 2 * k + dk, nf)];
        }
  }
  coarse[cell(i, j, k, nc)] = sum;
}
