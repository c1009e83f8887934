"""Dense and sparse linear algebra."""

import numpy as np
from job import Array, Job, Local, Random, f32, f64, i32, round_up, u32


def case_cholesky_solve(rng: Random) -> Job:
    batch, n = 50_000, 6
    roots, rhs = rng.normal(size=(batch, n, n)), rng.normal(size=(batch, n, 1))
    matrices, out = roots @ roots.swapaxes(1, 2) + np.eye(n), np.zeros_like(rhs)
    want = np.linalg.solve(matrices, rhs)
    arguments = [matrices, rhs, out, i32(batch)]
    return Job((round_up(batch, 64),), (64,), arguments, out, want, 1e-11)


def case_spgemm_rows(rng: Random) -> Job:
    def sparse(rows: int, columns: int, density: float) -> Array:
        kept = rng.random((rows, columns)) < rng.exponential(density, (rows, 1))
        return rng.uniform(-1, 1, (rows, columns)).astype(f32) * kept

    def csr(matrix: Array) -> list[Array]:
        starts = np.r_[0, np.count_nonzero(matrix, axis=1).cumsum()]
        rows, columns = matrix.nonzero()
        return [starts.astype(u32), columns.astype(u32), matrix[rows, columns]]

    m, k, n = 2003, 1200, 997
    a, b, out = sparse(m, k, 0.025), sparse(k, n, 0.05), np.zeros((m, n), f32)
    arguments = [*csr(a), *csr(b), out, u32(n), Local(4 * n)]
    return Job((32 * m,), (32,), arguments, out, a.astype(f64) @ b, 1e-5)
