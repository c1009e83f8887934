"""Times the math functions whose names match the arguments, on the first OpenCL device.

Prints JSON: for each "TYPE NAME", nanoseconds of CPU time for one result, and the first results.
"""

import json
import os
import sys
import time
from fnmatch import fnmatchcase

import numpy as np
import pyopencl as cl
from functions import FUNCTIONS, SMALL, Function

# Each launch passes over the same rows many times, so that they stay in the first-level cache.
COLUMNS, ROWS, PASSES = 512, 2, 1024
LAUNCHES = 9
COMPARED = 64

KERNEL = """
kernel void k(global const T *xs, global const T *ys, global const T *zs, global const int *ns,
              global T *results) {
    size_t i = get_global_id(1) % ROWS * COLUMNS + get_global_id(0);
    T x = xs[i], y = ys[i], z = zs[i], r;
    int n = ns[i], q;
    results[i] = CALL;
}"""


def measure(
    queue: cl.CommandQueue, function: Function, real: str
) -> tuple[float, list[float]]:
    macros = {"T": real, "ROWS": ROWS, "COLUMNS": COLUMNS, "CALL": function.call}
    source = (
        "".join(f"#define {name} {value}\n" for name, value in macros.items()) + KERNEL
    )
    kernel = cl.Kernel(cl.Program(queue.context, source).build(), "k")

    rng, count = np.random.default_rng(1), COLUMNS * ROWS
    dtype = {"float": np.float32, "double": np.float64}[real]
    reals = [
        rng.uniform(*ends, count).astype(dtype)
        for ends in (function.x, function.y, SMALL)
    ]
    results = np.zeros(count, dtype)
    arrays = [*reals, rng.integers(3, 10, count, np.int32), results]
    buffers = [
        cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=a) for a in arrays
    ]
    kernel.set_args(*buffers)

    def launch() -> int:
        start = time.process_time_ns()
        cl.enqueue_nd_range_kernel(queue, kernel, (COLUMNS, ROWS * PASSES), None).wait()
        return time.process_time_ns() - start

    best = min(launch() for _ in range(LAUNCHES))
    cl.enqueue_copy(queue, results, buffers[-1])
    return best / (count * PASSES), results[:COMPARED].tolist()


def main() -> None:
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
    queue = cl.CommandQueue(context)
    figures = {
        f"{real} {function.name}": measure(queue, function, real)
        for function in FUNCTIONS
        for real in function.types
        if any(fnmatchcase(function.name, pattern) for pattern in sys.argv[1:])
    }
    json.dump(figures, sys.stdout)


if __name__ == "__main__":
    main()
