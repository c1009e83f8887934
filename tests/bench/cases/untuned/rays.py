"""Ray casting."""

import numpy as np
from job import Job, Random, f32, i32, round_up, sample, u8, u32


def case_volume_render(rng: Random) -> Job:
    n, w, h, step = 96, 150, 110, 1.5
    z, y, x = np.ogrid[:n, :n, :n]
    waves = np.sin(x / 7) * np.sin(y / 9 + 1) * np.sin(z / 11 + 2)
    volume = (120 + 120 * waves + rng.uniform(0, 12, waves.shape)).astype(u8)
    level = np.linspace(0, 1, 256)
    palette = np.c_[level, 1 - level, level**2, 0.6 * (level - 0.45).clip(0)].astype(
        f32
    )
    eye, frame = np.array([44, 50, -105, 0], f32), np.zeros((w * h, 4), f32)
    at = sample(rng, w * h, 2048)
    rays = np.c_[(at % w + 0.5) / w - 0.5, (at // w + 0.5) / h - 0.5, np.ones(len(at))]
    rays /= np.linalg.norm(rays, axis=1, keepdims=True)
    a, b = -eye[:3] / rays, (n - 1 - eye[:3]) / rays
    t, far = np.minimum(a, b).max(1), np.maximum(a, b).min(1)
    want = np.zeros((len(at), 4))
    while (live := (t < far) & (want[:, 3] <= 0.95)).any():
        place = eye[:3] + t[live, None] * rays[live]
        cell = place.astype(int).clip(0, n - 2)
        density = sum(
            volume.T[tuple((cell + corner).T)]
            * (1 - abs(place - cell - corner)).prod(1)
            for corner in np.ndindex(2, 2, 2)
        )
        colour = palette[(density + 0.5).astype(int)]
        colour[:, :3] *= colour[:, 3:]
        want[live] += (1 - want[live, 3:]) * colour
        t += step
    arguments = [
        volume,
        i32(n),
        palette,
        eye.tobytes(),
        f32(step),
        frame,
        u32(w),
        u32(h),
    ]
    size = (round_up(w, 16), round_up(h, 4))
    return Job(size, (16, 4), arguments, frame, want, 3e-3, 0.002, at)
