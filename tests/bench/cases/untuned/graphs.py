"""Graph algorithms."""

import numpy as np
from job import Job, Random, i32, u32


def case_count_triangles(rng: Random) -> Job:
    nodes, groups, group = 9000, 60, 128
    # Most edges join near nodes, which gives the graph its triangles.
    low = (nodes * rng.random(105_000) ** 1.5).astype(int)
    high = low + rng.geometric(0.02, len(low))
    edges = np.unique((low * nodes + high)[high < nodes])
    source, target = np.divmod(edges, nodes)
    starts = np.searchsorted(source, np.arange(nodes + 1))
    # Each edge is paired with every edge that leaves its target.
    onward = np.diff(starts)[target]
    first = np.arange(len(edges)).repeat(onward)
    second = np.arange(len(first)) + (starts[target + 1] - onward.cumsum())[first]
    closed = np.isin(source[first] * nodes + target[second], edges, kind="table")
    want = np.bincount(first[closed] // group % groups, minlength=groups)
    graph, out = (
        [a.astype(i32) for a in (starts, source, target)],
        np.zeros(groups, u32),
    )
    return Job((groups * group,), (group,), [*graph, i32(len(edges)), out], out, want)
