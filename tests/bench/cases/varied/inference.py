"""Layers of neural networks."""

import numpy as np
from job import Job, Local, Random, f16, f32, i8, i32, sample, u8, u32


def case_conv_relu(rng: Random) -> Job:
    x, bias = rng.random((32, 56, 56), f32), rng.random(64, f32)
    weights, out = rng.random((64, 32, 3, 3), f32) - 0.5, np.zeros((64, 56, 56), f32)
    windows = np.lib.stride_tricks.sliding_window_view(
        np.pad(x, ((0, 0), (1, 1), (1, 1))), (3, 3), (1, 2)
    )
    want = (
        np.tensordot(weights, windows, ((1, 2, 3), (0, 3, 4))) + bias[:, None, None]
    ).clip(0)
    return Job((14, 56, 32), (2, 8, 4), [out, x, weights, bias], out, want, 1e-5)


def case_softmax_rows(rng: Random) -> Job:
    rows, length = 2048, 1000
    x, out = 4 * rng.random((rows, length), f32), np.zeros((rows, length), f32)
    want = np.exp(x) / np.exp(x).sum(1, keepdims=True)
    return Job((64 * rows,), (64,), [x, out, i32(length), Local(256)], out, want, 1e-5)


def case_matvec_4bit(rng: Random) -> Job:
    rows, blocks = 4096, 96
    weights = np.zeros((rows, blocks), [("scale", f16), ("nibbles", u8, 16)])
    weights["scale"] = rng.random((rows, blocks))
    weights["nibbles"] = rng.integers(0, 256, (rows, blocks, 16), u8)
    x, y, at = (
        rng.random(32 * blocks, f32) - 0.5,
        np.zeros(rows, f32),
        sample(rng, rows, 512),
    )
    pairs, scales = weights["nibbles"][at], weights["scale"][at]
    want = ((np.dstack([pairs & 15, pairs >> 4]) - 8.0) * scales[..., None]).reshape(
        len(at), -1
    ) @ x
    return Job((rows,), (32,), [weights, x, y, i32(blocks)], y, want, 1e-5, at=at)


def case_dense_int8(rng: Random) -> Job:
    tokens, inputs, units, scale = 77, 768, 1000, 1e-5
    x = rng.integers(-127, 128, (tokens, inputs), i8)
    weights, out = (
        rng.integers(-127, 128, (inputs, units), i8),
        np.zeros((tokens, units), f32),
    )
    packed = weights.reshape(-1, 4, units).swapaxes(1, 2).copy()
    z = x.astype(float) @ weights * scale
    want = 0.5 * z * (1 + np.tanh(np.sqrt(2 / np.pi) * (z + 0.044715 * z**3)))
    return Job(
        (units, tokens),
        None,
        [x, packed, out, u32(inputs // 4), f32(scale)],
        out,
        want,
        1e-5,
    )
