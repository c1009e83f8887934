"""The yardstick: short, ordinary kernels, one of each common kind."""

import hashlib
import math

import numpy as np
from job import Array, Job, Local, Random, f32, f64, i32, sample, u8, u32


def case_triad(rng: Random, scale: int = 1) -> Job:
    n = (scale << 23) - 5
    b, c, a = rng.random(n, f32), rng.random(n, f32), np.zeros(n, f32)
    return Job((n + 5,), None, [a, b, c, f32(3), i32(n)], a, b + 3 * c, 1e-6)


def matrices(rng: Random, scale: int = 1) -> tuple[int, Array, Array, Array]:
    n = 512 * math.isqrt(scale)
    return n, rng.random((n, n), f32), rng.random((n, n), f32), np.zeros((n, n), f32)


def case_sgemm_naive(rng: Random, scale: int = 1) -> Job:
    n, a, b, c = matrices(rng, scale)
    return Job((n, n), None, [a, b, c, i32(n)], c, a @ b, 1e-4)


def case_sgemm_tiled(rng: Random, scale: int = 1) -> Job:
    n, a, b, c = matrices(rng, scale)
    return Job((n, n), (16, 16), [a, b, c, i32(n)], c, a @ b, 1e-4)


def case_nbody(rng: Random, scale: int = 1) -> Job:
    n = 4096 * scale
    pos, acc = rng.random((n, 4), f32), np.zeros((n, 4), f32)
    at = sample(rng, n, 32)
    d = pos[None, :, :3].astype(f64) - pos[at, None, :3]
    pull = (d * (pos[:, 3] * ((d * d).sum(2) + 0.01) ** -1.5)[..., None]).sum(1)
    want = np.pad(pull, ((0, 0), (0, 1)))
    return Job(
        (n,), (128,), [pos, acc, Local(128 * 16), i32(n)], acc, want, 1e-3, at=at
    )


def case_black_scholes(rng: Random, scale: int = 1) -> Job:
    n = scale << 21
    spot, strike, years = (
        rng.uniform(lo, hi, n).astype(f32) for lo, hi in ((5, 30), (1, 100), (0.25, 10))
    )
    call, at = np.zeros(n, f32), sample(rng, n, 4096)
    p, x, t = (v[at].astype(f64) for v in (spot, strike, years))
    cnd = np.vectorize(lambda d: 0.5 * math.erfc(-d / math.sqrt(2)))
    d1 = (np.log(p / x) + 0.065 * t) / (0.3 * np.sqrt(t))
    want = p * cnd(d1) - x * np.exp(-0.02 * t) * cnd(d1 - 0.3 * np.sqrt(t))
    return Job(
        (n,),
        None,
        [spot, strike, years, call, f32(0.02), f32(0.3)],
        call,
        want,
        3e-6,
        at=at,
    )


def case_mandelbrot(rng: Random, scale: int = 1) -> Job:
    n = 1024 * math.isqrt(scale)
    out, at = np.zeros((n, n), i32), sample(rng, n, 48)
    c = (np.arange(n) * 3 / n - 2)[None, :] + 1j * (at * 1.5 / n - 0.75)[:, None]
    z, want = np.zeros_like(c), np.zeros(c.shape, i32)
    for _ in range(256):
        live = z.real**2 + z.imag**2 <= 4
        z, want = np.where(live, z * z + c, z), want + live
    return Job((n, n), None, [out, i32(n), i32(256)], out, want, 0, 0.01, at)


def case_reduce(rng: Random, scale: int = 1) -> Job:
    n = scale << 22
    x, sums = rng.random(n, f32), np.zeros(n // 256, f32)
    return Job(
        (n,), (256,), [x, sums, Local(1024)], sums, x.reshape(-1, 256).sum(1), 1e-5
    )


def case_scan(rng: Random, scale: int = 1) -> Job:
    n = scale << 21
    x, out = rng.integers(0, 100, n, i32), np.zeros(n, i32)
    return Job((n,), (256,), [x, out], out, x.reshape(-1, 256).cumsum(1))


def case_histogram(rng: Random, scale: int = 1) -> Job:
    n = scale << 22
    x, bins = rng.integers(0, 256, n, u8), np.zeros(256, u32)
    return Job((n // 64,), (256,), [x, bins, u32(n)], bins, np.bincount(x))


def case_transpose(rng: Random, scale: int = 1) -> Job:
    n = 2000 * math.isqrt(scale)
    a, out = rng.random((n, n), f32), np.zeros((n, n), f32)
    return Job((n, n), (16, 16), [a, out, i32(n)], out, a.T)


def case_convolve(rng: Random, scale: int = 1) -> Job:
    w, h = 1917, 1080 * scale
    image, taps, out = (
        rng.random((h, w), f32),
        rng.random((5, 5), f32),
        np.zeros((h, w), f32),
    )
    padded, at = np.pad(image, 2, "edge"), sample(rng, h, 64)
    want = sum(
        taps[j, i] * padded[at + j, i : i + w] for j in range(5) for i in range(5)
    )
    return Job(
        (w + 3, h),
        None,
        [image, taps, out, i32(w), i32(h), i32(2)],
        out,
        want,
        1e-5,
        at=at,
    )


def case_spmv(rng: Random, scale: int = 1) -> Job:
    n = 100_000 * scale
    starts = np.concatenate([[0], rng.integers(4, 28, n).cumsum()]).astype(i32)
    rows = np.repeat(np.arange(n), np.diff(starts))
    cols = ((rows + rng.integers(-2000, 2000, rows.size)) % n).astype(i32)
    values, x, y = rng.random(rows.size, f32), rng.random(n, f32), np.zeros(n, f32)
    return Job(
        (n,),
        None,
        [starts, cols, values, x, y],
        y,
        np.bincount(rows, values * x[cols]),
        1e-5,
    )


def case_sha1(rng: Random, scale: int = 1) -> Job:
    n = scale << 19
    out, at = np.zeros(n, u32), sample(rng, n, 2048)
    want = [
        int.from_bytes(hashlib.sha1(i.to_bytes(4, "big")).digest()[:4], "big")
        for i in at.tolist()
    ]
    return Job((n,), None, [out], out, np.array(want, u32), at=at)


def case_kmeans(rng: Random, scale: int = 1) -> Job:
    n, dims, clusters = scale << 16, 24, 32
    points, centres, out = (
        rng.random((n, dims), f32),
        rng.random((clusters, dims), f32),
        np.zeros(n, i32),
    )
    at = sample(rng, n, 4096)
    want = ((points[at, None] - centres) ** 2).sum(2).argmin(1)
    return Job(
        (n,),
        (64,),
        [points, centres, out, i32(dims), i32(clusters)],
        out,
        want,
        0,
        0.002,
        at,
    )


def case_bitonic(rng: Random, scale: int = 1) -> Job:
    n = scale << 19
    x, out = rng.integers(0, 1 << 31, n, u32), np.zeros(n, u32)
    return Job((n,), (256,), [x, out, Local(1024)], out, np.sort(x.reshape(-1, 256)))


def case_haversine_double(rng: Random, scale: int = 1) -> Job:
    n = scale << 20
    lat, lon, out = rng.uniform(-1.5, 1.5, n), rng.uniform(-3, 3, n), np.zeros(n)
    h = (
        np.sin((lat - 0.9) / 2) ** 2
        + np.cos(lat) * np.cos(0.9) * np.sin((lon - 0.2) / 2) ** 2
    )
    return Job(
        (n,),
        None,
        [lat, lon, out, f64(0.9), f64(0.2)],
        out,
        12742 * np.arcsin(np.sqrt(h)),
        1e-11,
    )


def case_gamma_rgba(rng: Random, scale: int = 1) -> Job:
    n = 1920 * 1080 * scale
    pixels, out = rng.integers(0, 256, (n, 4), u8), np.zeros((n, 4), u8)
    at = sample(rng, n, 65536)
    want = np.rint(255 * (pixels[at] / 255) ** 2.2)
    want[:, 3] = pixels[at, 3]
    return Job((n,), None, [pixels, out, f32(2.2)], out, want, at=at)


def case_sobel_bytes(rng: Random, scale: int = 1) -> Job:
    w, h = 3840, 2160 * scale
    image, out = rng.integers(0, 256, (h, w), u8), np.zeros((h, w), u8)
    at = sample(rng, h - 2, 64) + 1
    above, here, below = (image[at + j].astype(i32) for j in (-1, 0, 1))
    smooth, rise = above + 2 * here + below, below - above
    edges = abs(smooth[:, 2:] - smooth[:, :-2]) + abs(
        rise[:, :-2] + 2 * rise[:, 1:-1] + rise[:, 2:]
    )
    want = np.pad(edges.clip(0, 255), ((0, 0), (1, 1)))
    return Job((w, h), (32, 8), [image, out, i32(w), i32(h)], out, want, at=at)
