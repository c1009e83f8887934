"""Steps of graph algorithms."""

import numpy as np
from job import Job, Random, i8, i32, round_up, u32


def case_bfs_level(rng: Random) -> Job:
    n = 500_000
    counts = rng.integers(1, 12, n)
    nodes = np.c_[counts.cumsum() - counts, counts].astype(i32)
    edges, age = rng.integers(0, n, counts.sum(), i32), rng.random(n)
    frontier, visited = age < 0.25, age < 0.4
    level = np.where(visited, 5, -1).astype(i32)
    reached, want = edges[frontier.repeat(counts)], level.copy()
    want[reached[~visited[reached]]] = 6
    arguments = [
        nodes,
        edges,
        frontier.astype(i8),
        visited.astype(i8),
        level,
        i32(5),
        i32(n),
    ]
    return Job((round_up(n, 256),), (256,), arguments, level, want)


def case_relax_edges(rng: Random) -> Job:
    n, count, unreached = 100_000, 1_000_003, 0xFFFFFFFF
    edges = rng.integers(0, n, (count, 2), u32)
    edges[:, 0].sort()
    weights = rng.integers(1, 1000, count, np.uint16)
    distance = np.where(rng.random(n) < 0.8, rng.integers(0, 1000, n), unreached)
    want, improved = distance.copy(), distance.astype(u32)
    np.minimum.at(want, edges[:, 1], distance[edges[:, 0]] + weights)
    arguments = [edges, weights, distance.astype(u32), improved, u32(count)]
    return Job((1 << 16,), (128,), arguments, improved, want)


def case_floyd_warshall(rng: Random) -> Job:
    n, via = 2560, 77
    distance = rng.integers(1, 200, (n, n), u32)
    want = np.minimum(distance, distance[:, via, None] + distance[via])
    return Job((n, n), (16, 16), [distance, u32(n), u32(via)], distance, want)
