"""Generic pointers, program variables, C11 and float atomics, shared virtual memory and SPIR-V."""

import numpy as np
from job import CL3, Array, Job, Random, Shared, f32, u32


def totals_by_group(keys: Array, values: Array) -> Array:
    """Each 1,024 values have 64 totals."""
    return np.bincount(
        np.arange(keys.size) // 1024 * 64 + keys, values, keys.size // 16
    )


def case_generic_window(rng: Random, scale: float = 1) -> Job:
    n = int(scale * 2**20)
    padded, out = rng.random(n + 4, f32), np.zeros(n, f32)
    want = np.convolve(padded, np.ones(5) / 5, "valid")
    return Job((n,), (128,), [padded, out], out, want, 1e-5, build_options=CL3)


def case_variable_polynomial(rng: Random, scale: float = 1) -> Job:
    n = int(scale * 2**20)
    x, y = rng.random(n, f32), np.zeros(n, f32)
    want = np.polyval([1, -2, 3, -4, 5, -6, 7, -8], x)
    return Job((n,), None, [x, y], y, want, 1e-5, build_options=CL3)


def case_atomic_totals(rng: Random, scale: float = 1) -> Job:
    n = int(scale * 2**20)
    values, out = rng.integers(0, 1000, n, u32), np.zeros(n // 16, u32)
    want = totals_by_group(values % 64, values)
    return Job((n // 16,), (64,), [values, out], out, want, build_options=CL3)


def case_atomic_deposit(rng: Random, scale: float = 1) -> Job:
    n = int(scale * 2**20)
    places, out = 64 * rng.random(n, f32), np.zeros(n // 16, f32)
    want = totals_by_group(places.astype(int), places)
    return Job((n // 16,), (64,), [places, out], out, want, 1e-5, build_options=CL3)


def case_shared_distances(rng: Random, scale: float = 1) -> Job:
    n = int(scale * 2**20)
    points, out = rng.random((n, 4), f32), np.zeros(n, f32)
    want = np.linalg.norm(points - 0.5, axis=1)
    return Job((n,), None, [Shared(points), out], out, want, 1e-5)


def case_spirv_damped_wave(rng: Random, scale: float = 1) -> Job:
    n = int(scale * 2**20)
    t, y = rng.random(n, f32), np.zeros(n, f32)
    return Job((n,), None, [t, y], y, np.exp(-t) * np.cos(8 * t), 1e-5, as_spirv=True)
