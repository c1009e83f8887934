"""Dense and sparse linear algebra."""

import numpy as np
from job import Job, Random, f32, f64, i32, round_up, u32


def case_gesummv(rng: Random) -> Job:
    n = 1500
    a, b = rng.random((2, n, n), f32)
    x, y = rng.random(n, f32), np.zeros(n, f32)
    arguments = [a, b, x, y, f32(1.5), f32(1.25), i32(n)]
    return Job(
        (round_up(n, 256),), (256,), arguments, y, 1.5 * a @ x + 1.25 * b @ x, 1e-4
    )


def case_syrk(rng: Random) -> Job:
    n, m = 250, 200
    a, c = rng.random((n, m), f32), rng.random((n, n), f32)
    arguments = [a, c, f32(1.5), f32(0.5), i32(n), i32(m)]
    return Job((256, 256), (32, 8), arguments, c, 1.5 * a @ a.T + 0.5 * c, 1e-5)


def case_sgemm_blocked(rng: Random) -> Job:
    m, n, k = 448, 640, 512
    a, b, c = rng.random((m, k), f32), rng.random((k, n), f32), np.zeros((m, n), f32)
    return Job(
        (n // 4, m // 4), (16, 16), [i32(m), i32(n), i32(k), a, b, c], c, a @ b, 1e-5
    )


def case_dot_float16(rng: Random) -> Job:
    items, per_item = 4096, 100
    x, y = rng.random((2, items, per_item * 16), f32)
    partial = np.zeros(items, f32)
    return Job(
        (items,), None, [x, y, partial, u32(per_item)], partial, (x * y).sum(1), 1e-5
    )


def case_eliminate_double(rng: Random) -> Job:
    n, t = 1501, 3
    a, factor = rng.random((n, n)), rng.random(n)
    want = a.copy()
    want[t + 1 :, t:] -= np.outer(factor[t + 1 :], a[t, t:])
    side = round_up(n, 16)
    return Job((side, side), (16, 16), [factor, a, i32(n), i32(t)], a, want, 1e-14)


def case_spmv_ellpack(rng: Random) -> Job:
    n, longest = 100_003, 24
    lengths = rng.integers(12, longest + 1, n, i32)
    columns = ((np.arange(n) + rng.integers(-500, 500, (longest, n))) % n).astype(i32)
    values, x, y = rng.random((longest, n), f64), rng.random(n), np.zeros(n)
    want = (values * x[columns] * (np.arange(longest)[:, None] < lengths)).sum(0)
    arguments = [values, x, columns, lengths, i32(n), y]
    return Job((round_up(n, 128),), (128,), arguments, y, want, 1e-13)


def case_spmv_vector(rng: Random) -> Job:
    n = 20_001
    starts = np.r_[0, rng.integers(20, 140, n).cumsum()]
    rows = np.repeat(np.arange(n), np.diff(starts))
    columns = rng.integers(0, n, rows.size, u32)
    values, x, y = rng.random(rows.size, f32), rng.random(n, f32), np.zeros(n, f32)
    arguments = [starts.astype(u32), columns, values, x, y, u32(n)]
    want = np.bincount(rows, values * x[columns])
    return Job((round_up(32 * n, 128),), (128,), arguments, y, want, 1e-5)
