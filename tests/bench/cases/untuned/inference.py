"""Inference with trained models."""

import numpy as np
from job import Array, Job, Random, f32, f64, i32, round_up, sample, u32

NODE = np.dtype([("value", "f4"), ("left", "u2"), ("feature", "u1"), ("missing", "u1")])


def case_causal_attention(rng: Random) -> Job:
    heads, tokens, scale = 12, 197, 0.125
    q, k, v = rng.standard_normal((3, heads, tokens, 64), f32)
    weights = np.tril(np.exp(q.astype(f64) @ k.swapaxes(1, 2) * scale))
    out, want = np.zeros_like(q), weights @ v / weights.sum(2, keepdims=True)
    arguments = [q, k, v, out, i32(tokens), f32(scale)]
    return Job((round_up(tokens, 32), heads), (32, 1), arguments, out, want, 1e-5)


def case_boosted_trees(rng: Random) -> Job:
    def grow() -> Array:
        nodes, depths = [], [0]
        while len(nodes) < len(depths):
            depth = depths[len(nodes)]
            if depth < 2 or (depth < 8 and rng.random() < 0.8):
                split = rng.integers(features), rng.integers(2)
                nodes.append((rng.normal(0, 0.7), len(depths), *split))
                depths += [depth + 1] * 2
            else:
                nodes.append((rng.normal(0, 0.15), 0, 0, 0))
        return np.array(nodes, NODE)

    count, features = 4000, 28
    trees = [grow() for _ in range(50)]
    rows, out = rng.standard_normal((count, features), f32), np.zeros(count, f32)
    rows[rng.random(rows.shape) < 0.05] = np.nan
    at = sample(rng, count, 2048)
    margin = np.zeros(len(at))
    for tree in trees:
        node = tree[np.zeros_like(at)]
        while (inner := node["left"] != 0).any():
            x = rows[at, node["feature"]]
            right = np.where(np.isnan(x), node["missing"] == 0, x >= node["value"])
            node[inner] = tree[(node["left"] + right)[inner]]
        margin += node["value"]
    roots = np.cumsum([0, *map(len, trees[:-1])]).astype(u32)
    arguments = [
        np.concatenate(trees),
        roots,
        u32(len(trees)),
        rows,
        u32(features),
        out,
    ]
    return Job((count,), None, arguments, out, 1 / (1 + np.exp(-margin)), 1e-5, at=at)
