"""Image processing."""

import numpy as np
from job import Array, Job, Random, i32, round_up, sample, u8


def case_demosaic(rng: Random) -> Job:
    def filtered(quarter: Array) -> Array:
        """Applies the symmetric 5 x 5 filter whose taps from the centre on are given."""
        total: Array = sum(
            quarter[abs(j - 2), abs(i - 2)] * edged[at + j, i : i + w]
            for j, i in np.ndindex(5, 5)
        )
        return total

    w, h = 1000, 650
    raw, out = rng.integers(0, 4096, (h, w), np.uint16), np.zeros((h, w, 4), u8)
    edged, at = np.pad(raw, 2, "reflect").astype(i32), sample(rng, h, 128)
    across = np.array([[10, 8, -2], [0, -2, 0], [1, 0, 0]])
    own, beside, above = 16 * raw[at].astype(i32), filtered(across), filtered(across.T)
    green = filtered(np.array([[8, 4, -2], [4, 0, 0], [-2, 0, 0]]))
    opposite = filtered(np.array([[12, 0, -3], [0, 4, 0], [-3, 0, 0]]))
    site = at[:, None] % 2 * 2 + np.arange(w) % 2
    channels = [
        site.choose([own, beside, above, opposite]),
        site.choose([green, own, own, green]),
        site.choose([opposite, above, beside, own]),
        np.full_like(own, 255 << 8),
    ]
    want = ((np.dstack(channels) + 128) >> 8).clip(0, 255)
    size = (round_up(w, 32), round_up(h, 8))
    return Job(size, (32, 8), [raw, out, i32(w), i32(h)], out, want, at=at)


def case_jump_flood(rng: Random) -> Job:
    w, h, jump = 350, 250, 8
    pixels = np.dstack(np.meshgrid(np.arange(w), np.arange(h)))
    seeds = (pixels + rng.integers(-40, 41, (h, w, 2))).clip(0, [w - 1, h - 1])
    seeds[rng.random((h, w)) < 0.6] = -1
    edged = np.pad(seeds, ((jump, jump), (jump, jump), (0, 0)), constant_values=-1)
    at, out = sample(rng, h, 96), np.zeros((h, w, 2), np.int16)
    probes = np.array(
        [edged[at + j * jump, i * jump :][:, :w] for j, i in np.ndindex(3, 3)]
    )
    squares = ((probes - pixels[at]) ** 2).sum(3, keepdims=True)
    best = np.where(probes[..., :1] < 0, np.inf, squares).argmin(0, keepdims=True)
    want = np.take_along_axis(probes, best, 0)
    arguments = [
        seeds.astype(np.int16),
        out,
        np.array([w, h], i32).tobytes(),
        i32(jump),
    ]
    return Job((w, h), None, arguments, out, want, at=at)
