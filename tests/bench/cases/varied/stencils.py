"""Stencils on grids."""

import numpy as np
from job import Job, Random, f32, i32, round_up


def case_heat_3d(rng: Random) -> Job:
    nx, ny, nz = 250, 202, 98
    now, after = rng.random((nz, ny, nx), f32), np.zeros((nz, ny, nx), f32)
    around = sum(np.roll(now, step, axis) for step in (-1, 1) for axis in range(3))
    want = np.pad((0.4 * now + 0.1 * around)[1:-1, 1:-1, 1:-1], 1)
    arguments = [f32(0.4), f32(0.1), now, after, i32(nx), i32(ny), i32(nz)]
    return Job((256, ny - 2, nz - 2), (64, 1, 1), arguments, after, want, 1e-6)


def case_chip_temperature(rng: Random) -> Job:
    n, steps = 1000, 2
    power, source = rng.random((n, n), f32), 60 + 30 * rng.random((n, n), f32)
    result, want = np.zeros((n, n), f32), source
    for _ in range(steps):
        edged = np.pad(want, 1, "edge")
        around = edged[:-2, 1:-1] + edged[2:, 1:-1] + edged[1:-1, :-2] + edged[1:-1, 2:]
        want = want + 0.1 * (power + around - 4 * want + (80 - want) * 0.05)
    side = 16 * -(-n // (16 - 2 * steps))
    arguments = [i32(steps), power, source, result, i32(n), i32(n), f32(0.1), f32(0.05)]
    return Job((side, side), (16, 16), arguments, result, want, 1e-5)


def case_lattice_boltzmann(rng: Random) -> Job:
    nx, ny, omega = 600, 400, 1.7
    dx = np.array([0, 1, 0, -1, 0, 1, -1, -1, 1])
    dy = np.array([0, 0, 1, 0, -1, 1, 1, -1, -1])
    weights = np.array([16, 4, 4, 4, 4, 1, 1, 1, 1]) / 36
    cells = (weights * rng.uniform(0.9, 1.1, (ny, nx, 9))).astype(f32)
    y, x = np.ogrid[:ny, :nx]
    solid = (np.hypot(x - 150, y - 200) < 60) | (y == 0)
    arrived = np.dstack(
        [np.roll(cells[..., k], (dy[k], dx[k]), (0, 1)) for k in range(9)]
    )
    density = arrived.sum(2, keepdims=True)
    ux, uy = arrived @ dx[:, None] / density, arrived @ dy[:, None] / density
    u = dx * ux + dy * uy
    rest = weights * density * (1 + 3 * u + 4.5 * u * u - 1.5 * (ux * ux + uy * uy))
    bounced = arrived[..., [0, 3, 4, 1, 2, 7, 8, 5, 6]]
    want = np.where(solid[..., None], bounced, arrived + omega * (rest - arrived))
    parameters, after = (
        np.array((nx, ny, omega), "i4,i4,f4").tobytes(),
        np.zeros_like(cells),
    )
    return Job(
        (nx, ny), None, [cells, after, solid.astype(i32), parameters], after, want, 1e-5
    )


def case_wave_marching(rng: Random) -> Job:
    nx, ny, nz = 184, 150, 80
    field, weights = rng.random((nz + 8, ny + 8, nx + 8), f32), rng.random(5, f32)
    want = weights[0] * field
    for step in (-4, -3, -2, -1, 1, 2, 3, 4):
        want += weights[abs(step)] * sum(
            np.roll(field, step, axis) for axis in range(3)
        )
    out = np.zeros((nz, ny, nx), f32)
    arguments = [out, field, weights, i32(nx), i32(ny), i32(nz)]
    size = (round_up(nx, 32), round_up(ny, 8))
    return Job(size, (32, 8), arguments, out, want[4:-4, 4:-4, 4:-4], 1e-5)
