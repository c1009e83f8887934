"""Ray tracing."""

import numpy as np
from job import Array, Job, Random, f32, i32, sample


def unit(vectors: Array) -> Array:
    scaled: Array = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    return scaled


def case_trace_spheres(rng: Random) -> Job:
    w, h, count = 640, 360, 24
    low, high = [-4, -4, 7, 0.5, 0.3, 0.3, 0.3, 0], [4, 4, 12, 1.3, 0.9, 0.9, 0.9, 0]
    spheres = rng.uniform(low, high, (count, 8)).astype(f32)
    image, at = np.zeros((w * h, 4), f32), sample(rng, w * h, 8192)
    direction = unit(np.c_[at % w / w - 0.5, at // w / h - 0.5, np.ones(len(at))])
    origin, want, tint = np.zeros_like(direction), np.zeros_like(direction), np.ones(3)
    for _ in range(3):
        gap = spheres[:, :3] - origin[:, None]
        along = (gap * direction[:, None]).sum(2)
        inside = along**2 - (gap**2).sum(2) + spheres[:, 3] ** 2
        hits = along - np.sqrt(inside.clip(0))
        hits[(inside < 0) | (hits <= 0.01)] = np.inf
        t, sphere = hits.min(1, keepdims=True), spheres[hits.argmin(1)]
        missed = np.isinf(t)
        want += 0.2 * tint * missed
        origin = origin + direction * np.where(missed, 0, t)
        normal, tint = unit(origin - sphere[:, :3]), tint * sphere[:, 4:7] * ~missed
        want += tint * (normal @ [[0], [0.6], [-0.8]]).clip(0)
        direction = direction - 2 * (direction * normal).sum(1, keepdims=True) * normal
    # A float3's fourth float may hold anything.
    checked = (at[:, None], np.arange(3))
    arguments = [spheres, i32(count), i32(w), i32(h), image]
    return Job((w * h,), None, arguments, image, want, 1e-3, 0.002, checked)


def case_trace_hierarchy(rng: Random) -> Job:
    side, depth = 256, 11
    leaves = 1 << depth
    centres = rng.random((leaves, 4))
    for level in range(depth):
        parts = centres.reshape(1 << level, -1, 4)
        centres = np.take_along_axis(
            parts, parts[..., level % 3].argsort()[..., None], 1
        )
    tree = np.zeros((2 * leaves, 2, 4), f32)
    tree[leaves:] = centres.reshape(leaves, 1, 4) + [[-0.015], [0.015]]
    for node in range(leaves - 1, 0, -1):
        children = tree[2 * node : 2 * node + 2]
        tree[node] = children[:, 0].min(0), children[:, 1].max(0)
    eye, out = np.array([0.5, 0.5, -0.7, 0], f32), np.zeros(side * side, f32)
    at = sample(rng, side * side, 512)
    rays = np.c_[(np.c_[at % side, at // side] + 0.5) / side - 0.5, np.ones(len(at))]
    a, b = ((tree[leaves:, end, :3] - eye[:3]) / rays[:, None] for end in (0, 1))
    enter, leave = np.minimum(a, b).max(2), np.maximum(a, b).min(2)
    want = np.where(enter <= leave, enter, 10).min(1)
    return Job(
        (side, side),
        (8, 8),
        [tree, i32(leaves), eye.tobytes(), out],
        out,
        want,
        1e-5,
        0.004,
        at,
    )
