"""Sub-group and work-group functions."""

import numpy as np
from job import CL3, Job, Random, f32, i32


def case_matvec_sub_groups(rng: Random, scale: float = 1) -> Job:
    rows, length = int(4096 * scale), 512
    a, x = rng.random((rows, length), f32), rng.random(length, f32)
    y = np.zeros(rows, f32)
    arguments = [a, x, y, i32(length)]
    return Job((rows * 4,), (64,), arguments, y, a @ x, 1e-5, build_options=CL3)


def case_scan_sub_groups(rng: Random, scale: float = 1) -> Job:
    n = int(scale * 2**21)
    x, sums = rng.integers(0, 100, n, i32), np.zeros(n, i32)
    want = x.reshape(-1, 256).cumsum(1)
    return Job((n,), (256,), [x, sums], sums, want, build_options=CL3)


def case_layer_norm_groups(rng: Random, scale: float = 1) -> Job:
    rows, length = int(2048 * scale), 1024
    x, out = rng.random((rows, length), f32), np.zeros((rows, length), f32)
    want = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-5)
    arguments = [x, out, i32(length)]
    return Job((rows * 128,), (128,), arguments, out, want, 1e-4, build_options=CL3)


def case_compact_groups(rng: Random, scale: float = 1) -> Job:
    n = int(scale * 2**21)
    x, kept = rng.integers(-100, 100, n, i32), np.zeros(n, i32)
    blocks = x.reshape(-1, 256)
    order = np.argsort(blocks <= 0, axis=1, kind="stable")
    want = np.take_along_axis(blocks, order, 1).clip(0)
    return Job((n,), (256,), [x, kept], kept, want, build_options=CL3)
