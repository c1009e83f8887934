"""Stencils on regular grids."""

import numpy as np
from job import Array, Job, Random, f32, f64, i32, round_up, sample


def case_multigrid_restrict(rng: Random) -> Job:
    n = 65
    fine, out = rng.random((2 * n - 1,) * 3), np.ones((n, n, n))
    want = fine
    for _ in range(3):
        weighted = (want[1:-2:2] + 2 * want[2:-1:2] + want[3::2]) / 4
        want = np.moveaxis(weighted, 0, 2)
    return Job((n, n, n), None, [fine, out], out, np.pad(want, 1), 1e-13)


def case_weno_advect(rng: Random) -> Job:
    def weno(differences: Array) -> Array:
        a, b, c, d, e = differences
        bends = np.diff(differences, 2, axis=0)
        slopes = np.array([a - 4 * b + 3 * c, b - d, 3 * c - 4 * d + e])
        roughness = 13 / 12 * bends**2 + slopes**2 / 4
        weights = np.c_[[0.1, 0.6, 0.3]] / (roughness + 1e-6) ** 2
        guesses = np.array([[2, -7, 11, 0, 0], [0, -1, 5, 2, 0], [0, 0, 2, 5, -1]])
        return np.average(guesses @ differences / 6, 0, weights)

    nx, ny, ratio = 1250, 750, 0.4
    y, x = np.mgrid[: ny + 6, : nx + 6]
    velocity = np.dstack([np.sin(x / 40 + y / 55), np.cos(x / 65 - y / 30)]).astype(f32)
    phi, out = rng.random(x.shape, f32), np.zeros(x.shape, f32)
    j, i = np.add(np.divmod(sample(rng, nx * ny, 50_000), nx), 3)
    reach, want = np.c_[-3:4], phi[j, i].astype(f64)
    for line, speed in zip((phi[j, i + reach], phi[j + reach, i]), velocity[j, i].T):
        steps = np.diff(line.astype(f64), axis=0)
        want -= ratio * speed * weno(np.where(speed > 0, steps[:5], steps[:0:-1]))
    arguments = [phi, velocity, out, i32(nx), i32(ny), f32(ratio)]
    size = (round_up(nx, 16), round_up(ny, 16))
    return Job(size, (16, 16), arguments, out, want, 1e-5, at=(j, i))
