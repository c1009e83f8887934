"""Half-precision arithmetic."""

import numpy as np
from job import Job, Random, f16, f32, i32


def case_swish_half(rng: Random, scale: float = 1) -> Job:
    n = int(scale * 2**22)
    gate, up = (rng.uniform(-4, 4, n).astype(f16) for _ in range(2))
    out, wide = np.zeros(n, f16), gate.astype(f32)
    return Job((n,), None, [gate, up, out], out, wide / (1 + np.exp(-wide)) * up, 3e-3)


def case_hgemm_naive(rng: Random, scale: float = 1) -> Job:
    n = int(256 * scale**0.5)
    a, b = (rng.uniform(-1, 1, (n, n)).astype(f16) for _ in range(2))
    c, want = np.zeros((n, n), f16), a.astype(f32) @ b.astype(f32)
    return Job((n, n), None, [a, b, c, i32(n)], c, want, 3e-2)
