"""Passes of sorting algorithms."""

import numpy as np
from job import Job, Random, f32, u32


def case_radix_blocks(rng: Random) -> Job:
    keys = rng.integers(0, 1 << 32, (1024, 512), u32)
    out = np.zeros_like(keys)
    want = np.take_along_axis(keys, np.argsort(keys >> 8 & 15, kind="stable"), 1)
    return Job((keys.size // 4,), (128,), [keys, out, u32(8)], out, want)


def case_merge_runs(rng: Random) -> Job:
    runs = np.sort(rng.random((500, 1000), f32))
    out, want = np.zeros_like(runs), np.sort(runs.reshape(-1, 2000))
    return Job((runs.size,), None, [runs, out, u32(1000)], out, want)
