"""Particles and lattices."""

import numpy as np
from job import Array, Job, Random, f32, f64, i8, i32, sample, u32


def case_boris_push(rng: Random) -> Job:
    def gamma(u: Array) -> Array:
        factor: Array = np.sqrt(1 + (u**2).sum(1, keepdims=True))
        return factor

    count, nx, ny, dt = 300_000, 96, 64, 0.5
    low, high = [0, 0, -2, -2, -2, -1], [nx - 0.001, ny - 0.001, 2, 2, 2, 1]
    particles = rng.uniform(low, high, (count, 6)).astype(f32)
    fields = rng.normal(size=(2, ny + 1, nx + 1, 3)).astype(f32)
    at, out = sample(rng, count, 20_000), np.zeros_like(particles)
    place, u, charge = np.hsplit(particles[at].astype(f64), [2, 5])
    (i, j), within = place.astype(int).T, place % 1
    e, b = sum(
        fields[:, j + dj, i + di] * (1 - abs(within - [di, dj])).prod(1, keepdims=True)
        for dj, di in np.ndindex(2, 2)
    )
    kick = dt / 2 * charge
    u = u + kick * e
    t = kick * b / gamma(u)
    u = u + 2 * np.cross(u + np.cross(u, t), t) / gamma(t) ** 2 + kick * e
    want = np.c_[(place + dt * u[:, :2] / gamma(u)) % [nx, ny], u, charge]
    grid = np.array([(nx, ny, dt)], "i4,i4,f4")
    return Job((count,), None, [particles, out, *fields, grid], out, want, 1e-6, at=at)


def case_ising_sweep(rng: Random) -> Job:
    rows, columns, beta, seed = 1900, 950, 0.44, 2024
    spins, others = 2 * rng.integers(0, 2, (2, rows, columns), i8) - 1
    odd = np.arange(rows)[:, None] % 2
    side = np.where(odd, np.roll(others, -1, 1), np.roll(others, 1, 1))
    field = np.roll(others, 1, 0) + np.roll(others, -1, 0) + others + side
    h = np.arange(spins.size, dtype=u32) * u32(0x9E3779B9) + u32(seed)
    h = (h ^ h >> 16) * u32(0x85EBCA6B)
    h = (h ^ h >> 13) * u32(0xC2B2AE35)
    flips = (h.reshape(spins.shape) >> 8) / 2**24 < np.exp(-2 * beta * spins * field)
    out, want = np.zeros_like(spins), np.where(flips, -spins, spins)
    arguments = [
        spins,
        others,
        out,
        *map(i32, (rows, columns, 1)),
        f32(beta),
        u32(seed),
    ]
    return Job((spins.size,), None, arguments, out, want, outliers=2e-6)
