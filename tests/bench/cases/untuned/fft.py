"""Fourier transforms."""

import numpy as np
from job import Job, Random, f32, f64, sample, u32


def case_fft_prime_factor(rng: Random) -> Job:
    batch, columns = 1000, 225
    signal = rng.random((batch, 15, 2 * columns), f32) - 0.5
    at, out = sample(rng, batch, 64), np.zeros_like(signal)
    spectrum = np.fft.fft(signal[at].astype(f64).view(complex), axis=1)
    want = np.stack([spectrum.real, spectrum.imag], 3)
    return Job(
        (columns, batch), None, [signal, out, u32(columns)], out, want, 1e-5, at=at
    )
