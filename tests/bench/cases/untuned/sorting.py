"""Sorting and selection."""

import numpy as np
from job import Job, Random, f32, i32, round_up


def case_heap_top_k(rng: Random) -> Job:
    rows, columns, k = 3000, 500, 10
    # A row's distances all differ, so there is one right order.
    steps = rng.uniform(0.1, 1, (rows, columns)).cumsum(1).astype(f32)
    distances, out = rng.permuted(steps, axis=1), np.zeros((rows, k), i32)
    arguments = [distances, out, i32(rows), i32(columns), i32(k)]
    return Job((round_up(rows, 32),), (32,), arguments, out, distances.argsort()[:, :k])
