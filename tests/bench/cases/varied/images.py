"""Image and video processing."""

import numpy as np
from job import Array, Job, Local, Random, f32, i32, round_up, sample, u8, u32


def case_median_rgba(rng: Random) -> Job:
    w, h = 1280, 720
    image, at = rng.integers(0, 256, (h, w, 4), u8), sample(rng, h, 64)
    edged, out = np.pad(image, ((1, 1), (1, 1), (0, 0)), "edge"), np.zeros_like(image)
    want = np.median([edged[at + j, i : i + w] for j in range(3) for i in range(3)], 0)
    return Job((w, h), None, [image, out], out, want, at=at)


def case_resize_rgb(rng: Random) -> Job:
    def taps(places: Array, scale: float, length: int) -> tuple[Array, Array, Array]:
        source = (places + 0.5) * scale - 0.5
        low = np.floor(source).astype(int)
        return low.clip(0), (low + 1).clip(max=length - 1), (source - low)[:, None]

    (sw, sh), (w, h) = (1023, 767), (1366, 900)
    image, out = rng.integers(0, 256, (sh, sw, 3), u8), np.zeros((h, w, 3), u8)
    at = sample(rng, h, 64)
    (x0, x1, u), (y0, y1, v) = taps(np.arange(w), sw / w, sw), taps(at, sh / h, sh)
    rows = image[y0] * (1 - v[:, None]) + image[y1] * v[:, None]
    want = rows[:, x0] * (1 - u) + rows[:, x1] * u
    arguments = [
        image,
        *map(i32, (3 * sw, 0, sh, sw)),
        out,
        *map(i32, (3 * w, 0, h, w)),
    ]
    arguments += [f32(sw / w), f32(sh / h)]
    return Job(
        (round_up(w, 32), round_up(h, 8)), None, arguments, out, want, 0.6 / 255, at=at
    )


def case_nv12_to_bgra(rng: Random) -> Job:
    w, h = 3840, 2160
    frame, out = rng.integers(0, 256, (h * 3 // 2, w), u8), np.zeros((h, w, 4), u8)
    at = sample(rng, h, 64)
    c, chroma = (
        298 * (frame[at].astype(i32) - 16) + 128,
        frame[h + at // 2].astype(i32) - 128,
    )
    u, v = chroma[:, 0::2].repeat(2, 1), chroma[:, 1::2].repeat(2, 1)
    channels = [
        c + 516 * u,
        c - 100 * u - 208 * v,
        c + 409 * v,
        np.full_like(c, 255 << 8),
    ]
    want = (np.dstack(channels) >> 8).clip(0, 255)
    arguments = [frame, i32(w), out, i32(4 * w), i32(h), i32(w)]
    return Job((w // 2, h // 2), None, arguments, out, want, at=at)


def case_bilateral(rng: Random) -> Job:
    w, h = 640, 480
    depth = (1 + rng.random((h, w), f32)) * (rng.random((h, w)) > 0.03)
    edged, out = np.pad(depth, 2, "edge"), np.zeros_like(depth)
    total, weights = np.zeros((2, h, w))
    for j, i in np.ndindex(5, 5):
        other = edged[j : j + h, i : i + w]
        exponent = ((i - 2) ** 2 + (j - 2) ** 2) * 0.125 + (other - depth) ** 2 * 8
        weight = np.exp(-exponent) * (other > 0)
        total, weights = total + weight * other, weights + weight
    arguments = [
        depth,
        out,
        np.array([w, h], u32).tobytes(),
        i32(2),
        f32(0.125),
        f32(8),
    ]
    return Job((w, h), None, arguments, out, total / weights * (depth > 0), 1e-5)


def case_dct_8x8(rng: Random) -> Job:
    w, h = 1920, 1080
    image, out = rng.random((h, w), f32) - 0.5, np.zeros((h, w), f32)
    basis = (np.cos(np.outer(np.arange(8), np.arange(8) + 0.5) * np.pi / 8) / 2).astype(
        f32
    )
    blocks = image.reshape(h // 8, 8, w // 8, 8).swapaxes(1, 2)
    want = (basis @ blocks @ basis.T).swapaxes(1, 2)
    return Job(
        (w, h), (8, 8), [out, image, basis, Local(256), u32(w), u32(8)], out, want, 1e-5
    )


def case_block_match(rng: Random) -> Job:
    across, down = 80, 45
    w, h = 16 * across, 16 * down
    frame, reference = rng.integers(0, 256, (2, h + 8, w + 8), u8)
    costs, block = (
        np.zeros((down, across, 64), np.uint16),
        frame[:h, :w].astype(np.int16),
    )
    gaps = (abs(block - reference[j : j + h, i : i + w]) for j, i in np.ndindex(8, 8))
    want = np.dstack([gap.reshape(down, 16, across, 16).sum((1, 3)) for gap in gaps])
    return Job(
        (64, across, down), None, [frame, reference, costs, i32(w + 8)], costs, want
    )
