"""Fourier transforms."""

import numpy as np
from job import Job, Random, f32, f64, i32


def case_fft_radix4_pass(rng: Random) -> Job:
    n, span = 1 << 21, 256
    x, y = rng.random(2 * n, f32) - 0.5, np.zeros(2 * n, f32)
    twiddles = np.exp(-0.5j * np.pi * np.outer(np.arange(4), np.arange(span)) / span)
    turned = x.view(np.complex64).reshape(4, -1, span) * twiddles[:, None]
    want = np.fft.fft(turned, axis=0).swapaxes(0, 1).ravel().view(f64)
    return Job((n // 4,), None, [x, y, i32(span)], y, want, 1e-5)


def case_fft_local(rng: Random) -> Job:
    x = rng.random((2000, 512), f32) - 0.5
    twiddles, y = np.exp(-1j * np.pi * np.arange(128) / 128), np.zeros_like(x)
    want = np.fft.fft(x.astype(f64).view(complex)).view(f64)
    return Job(
        (128 * len(x),), (128,), [x, y, twiddles.astype(np.complex64)], y, want, 1e-5
    )
