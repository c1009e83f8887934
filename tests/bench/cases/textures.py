"""Kernels that use OpenCL's images and samplers."""

import itertools

import numpy as np
from job import Array, Image, Job, Random, Sampler, f32, i32, sample, u8


def interpolate(pixels: Array, places: list[Array]) -> Array:
    """A linear filter that clamps to the edge. `places` has one coordinate for each leading axis."""
    lows = [np.floor(place - 0.5).astype(int) for place in places]
    total = np.zeros(1)
    for corner in itertools.product((0, 1), repeat=len(places)):
        weight, index = np.ones(1), []
        for place, low, step, size in zip(places, lows, corner, pixels.shape):
            weight = weight * (1 - np.abs(place - 0.5 - low - step))
            index.append((low + step).clip(0, size - 1))
        total = total + weight[..., None] * pixels[tuple(index)]
    return total


def case_sharpen_image(rng: Random, scale: float = 1) -> Job:
    w, h = int(1920 * scale**0.5), int(1080 * scale**0.5)
    pixels, at = rng.integers(0, 256, (h, w, 4), u8), sample(rng, h, 64)
    weights = np.array([[-1, -2, -1], [-2, 28, -2], [-1, -2, -1]], f32) / 16
    edged, out = np.pad(pixels, ((1, 1), (1, 1), (0, 0)), "edge"), np.zeros_like(pixels)
    terms = [weights[j, i] * edged[at + j, i : i + w] for j, i in np.ndindex(3, 3)]
    want = np.sum(terms, 0).clip(0, 255)
    arguments = [Image(pixels), Image(out), weights]
    return Job((w, h), None, arguments, out, want, 0.6 / 255, at=at)


def case_rotate_image(rng: Random, scale: float = 1) -> Job:
    w, h = int(1920 * scale**0.5), int(1080 * scale**0.5)
    pixels, at = rng.integers(0, 256, (h, w, 4), u8), sample(rng, h, 64)
    c, s, out = f32(np.cos(0.3)), f32(np.sin(0.3)), np.zeros_like(pixels)
    x, y = np.meshgrid(np.arange(w) + 0.5 - w / 2, at + 0.5 - h / 2)
    bordered = np.pad(pixels, ((1, 1), (1, 1), (0, 0)))
    places = [1 + h / 2 + s * x + c * y, 1 + w / 2 + c * x - s * y]
    arguments = [Image(pixels), Sampler("CLAMP", "LINEAR"), Image(out), c, s]
    want = interpolate(bordered, places)
    return Job((w, h), None, arguments, out, want, 1 / 255, at=at)


def case_march_volume(rng: Random, scale: float = 1) -> Job:
    n, side, steps = 128, int(256 * scale**0.5), 64
    density, at = rng.integers(0, 256, (n, n, n, 1), u8), sample(rng, side, 8)
    rays, out = (np.arange(side) + 0.5) / side - 0.5, np.zeros((side, side), f32)
    times = (np.arange(steps) + 0.5) / steps
    t, y, x = np.meshgrid(times, rays[at], rays, indexing="ij")
    places = [n * t, *(n * (0.5 + ray * (0.5 + 0.5 * t)) for ray in (y, x))]
    want = np.prod(1 - 0.05 / 255 * interpolate(density, places), 0)
    arguments = [Image(density), out, i32(steps)]
    return Job((side, side), None, arguments, out, want, 1e-3, at=at)
