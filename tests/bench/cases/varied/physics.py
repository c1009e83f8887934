"""Particles, fields and random walks."""

import numpy as np
from job import Array, Job, Random, f32, f64, i32, sample, u32


def case_lennard_jones(rng: Random) -> Job:
    side = 32
    n, grid = side**3, np.indices((side,) * 3).reshape(3, -1).T
    position = np.pad(grid + rng.uniform(-0.1, 0.1, (n, 3)), ((0, 0), (0, 1))).astype(
        f32
    )
    steps = np.array([step for step in np.ndindex(5, 5, 5) if step != (2, 2, 2)]) - 2
    near = steps[(steps**2).sum(1) <= 6] @ [side * side, side, 1]
    neighbours = ((np.arange(n) + near[:, None]) % n).astype(i32)
    force, at = np.zeros((n, 4), f32), sample(rng, n, 2048)
    gap = position[at].astype(f64) - position[neighbours[:, at]]
    r2 = (gap * gap).sum(2, keepdims=True)
    want = (gap * (r2 < 5) * (48 * r2**-7 - 24 * r2**-4)).sum(0)
    arguments = [force, position, i32(len(near)), neighbours, f32(5), i32(n)]
    return Job((n,), (128,), arguments, force, want, 1e-4, 0.001, at)


def case_mri_samples(rng: Random) -> Job:
    n, count = 16384, 256
    samples, voxels = (
        rng.uniform(-4, 4, (count, 4)).astype(f32),
        rng.random((3, n), f32),
    )
    q, at = np.zeros((n, 2), f32), sample(rng, n, 1024)
    waves = np.exp(2j * np.pi * voxels[:, at].T.astype(f64) @ samples[:, :3].T)
    want = (waves @ samples[:, 3]).view(f64)
    return Job((n,), (256,), [i32(count), samples, *voxels, q], q, want, 1e-4, at=at)


def case_asian_option(rng: Random) -> Job:
    def uniform(state: Array) -> Array:
        state ^= state << 13
        state ^= state >> 17
        state ^= state << 5
        return ((state >> 9) + 0.5) / 2**23

    n, pairs = 50_000, 26
    seeds, payoff, at = (
        rng.integers(1, 1 << 32, n, u32),
        np.zeros(n, f32),
        sample(rng, n, 4096),
    )
    state, normals = seeds[at], []
    for _ in range(pairs):
        radius, angle = np.sqrt(-2 * np.log(uniform(state))), 2 * np.pi * uniform(state)
        normals += [radius * np.cos(angle), radius * np.sin(angle)]
    prices = 100 * np.exp(0.001 + 0.04 * np.array(normals)).cumprod(0)
    arguments = [seeds, payoff, f32(0.001), f32(0.04), i32(pairs)]
    return Job(
        (n,), None, arguments, payoff, (prices.mean(0) - 100).clip(0), 1e-4, at=at
    )
