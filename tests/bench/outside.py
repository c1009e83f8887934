"""Programs from other projects: CLBlast, PyOpenCL's algorithms, clpeak, and the clients."""

import ctypes
import functools
import re
import statistics
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import clients
import numpy as np
import pyopencl as cl
from job import Array, Random, agrees, f32, i32, u32, u64
from pyopencl.algorithm import RadixSort
from pyopencl.array import to_device
from pyopencl.clrandom import PhiloxGenerator
from pyopencl.reduction import ReductionKernel
from pyopencl.scan import InclusiveScanKernel
from timing import Method, Outcome, Task, Times, Work

ROW_MAJOR, NOT_TRANSPOSED = ctypes.c_int(101), ctypes.c_int(111)


def filling(
    out: Any, launch: Callable[[], object], want: Array, tolerance: float = 0
) -> Work:
    """The work of a `launch` that must leave `want` in the device array `out`."""
    return Work(
        lambda: (launch(), out.queue.finish()),
        lambda: agrees(out.get(), want, tolerance),
        lambda: out.set(np.zeros(out.shape, out.dtype)),
    )


def clblast(routine: str, queue: cl.CommandQueue, *arguments: Any) -> None:
    def convert(argument: Any) -> Any:
        if isinstance(argument, cl.array.Array):
            return ctypes.c_void_p(argument.data.int_ptr)
        if isinstance(argument, float):
            return ctypes.c_float(argument)
        return ctypes.c_size_t(argument) if isinstance(argument, int) else argument

    handle = ctypes.byref(ctypes.c_void_p(queue.int_ptr))
    if status := clblast_library()[routine](*map(convert, arguments), handle, None):
        raise RuntimeError(f"{routine} returned {status}")


@functools.cache
def clblast_library() -> ctypes.CDLL:
    return ctypes.CDLL("libclblast.so.1")


def clblast_sgemm(queue: cl.CommandQueue, rng: Random) -> Work:
    n = 1024
    left, right = rng.random((2, n, n), f32)
    a, b, c = (
        to_device(queue, matrix) for matrix in (left, right, np.zeros_like(left))
    )
    arguments = (
        ROW_MAJOR,
        NOT_TRANSPOSED,
        NOT_TRANSPOSED,
        n,
        n,
        n,
        1.0,
        a,
        0,
        n,
        b,
        0,
        n,
        0.0,
        c,
        0,
        n,
    )
    clblast_library()
    return filling(
        c, lambda: clblast("CLBlastSgemm", queue, *arguments), left @ right, 1e-5
    )


def clblast_sgemv(queue: cl.CommandQueue, rng: Random) -> Work:
    n = 2048
    matrix, vector = rng.random((n, n), f32), rng.random(n, f32)
    a, x, y = (
        to_device(queue, array) for array in (matrix, vector, np.zeros_like(vector))
    )
    arguments = (ROW_MAJOR, NOT_TRANSPOSED, n, n, 1.0, a, 0, n, x, 0, 1, 0.0, y, 0, 1)
    clblast_library()
    return filling(
        y, lambda: clblast("CLBlastSgemv", queue, *arguments), matrix @ vector, 1e-5
    )


def pyopencl_scan(queue: cl.CommandQueue, rng: Random) -> Work:
    values = rng.integers(0, 100, 1 << 22, i32)
    x, out = to_device(queue, values), to_device(queue, np.zeros_like(values))
    scan = functools.cache(lambda: InclusiveScanKernel(queue.context, i32, "a+b", "0"))
    return filling(out, lambda: scan()(x, out), values.cumsum())


def pyopencl_sort(queue: cl.CommandQueue, rng: Random) -> Work:
    def launch() -> None:
        results[:], _ = sort()(keys, key_bits=32)
        queue.finish()

    values = rng.integers(0, 1 << 31, 1 << 18, i32)
    keys = to_device(queue, values)
    results: list[Any] = []
    sort = functools.cache(
        lambda: RadixSort(queue.context, "int *keys", "keys[i]", ["keys"])
    )
    return Work(
        launch, lambda: agrees(results[0].get(), np.sort(values)), results.clear
    )


def pyopencl_reduction(queue: cl.CommandQueue, rng: Random) -> Work:
    left, right = rng.random((2, 1 << 22), f32) - 0.25
    x, y, out = (to_device(queue, array) for array in (left, right, np.zeros((), f32)))
    parameters = "const float *x, const float *y"
    dot = functools.cache(
        lambda: ReductionKernel(queue.context, f32, "0", "a+b", "x[i]*y[i]", parameters)
    )
    return filling(out, lambda: dot()(x, y, out=out), left.astype(float) @ right, 1e-3)


def philox(counter: list[Array], key: list[Array]) -> Array:
    """Philox4x32-10, from Salmon and others, "Parallel random numbers: as easy as 1, 2, 3"."""
    (a, b, c, d), (k0, k1), word = counter, key, u64(0xFFFFFFFF)
    for _ in range(10):
        p, q = a * u64(0xD2511F53), c * u64(0xCD9E8D57)
        a, b, c, d = q >> u64(32) ^ b ^ k0, q & word, p >> u64(32) ^ d ^ k1, p & word
        k0, k1 = k0 + u64(0x9E3779B9) & word, k1 + u64(0xBB67AE85) & word
    return np.c_[a, b, c, d]


def pyopencl_philox(queue: cl.CommandQueue, _: Random) -> Work:
    def launch() -> None:
        generator.counter = [0] * 4
        generator.fill_uniform(out)
        queue.finish()

    def is_right() -> bool:
        # An item's id is its key, and it counts up from the generator's counter.
        (items,), _ = cl.array._splay(queue.device, out.size)
        turn, item = np.divmod(np.arange(out.size // 4, dtype=u64), u64(items))
        zero = np.zeros_like(item)
        want = (
            philox([turn, zero, zero, zero], [item, zero + u64(7)]).astype(u32) / 2**32
        )
        return agrees(out.get(), want, 1e-6)

    out = to_device(queue, np.zeros(1 << 22, f32))
    generator = PhiloxGenerator(queue.context, key=[7], counter=[0] * 4)
    return Work(launch, is_right, lambda: out.set(np.zeros(out.shape, f32)))


@dataclass
class LibraryTask:
    prepare: Callable[[cl.CommandQueue, Random], Work]

    def measure(self, queue: cl.CommandQueue, method: Method) -> Outcome:
        return self.prepare(queue, np.random.default_rng(1)).measure(method)


@dataclass
class ClpeakTask:
    """The time of 10^9 operations or bytes, at the geometric mean of the five vector widths' rates.

    clpeak times itself, by the wall clock, and does not check its results.
    """

    test: str

    def measure(self, queue: cl.CommandQueue, method: Method) -> Outcome:
        done = subprocess.run(
            ["clpeak", f"--{self.test}"], stdout=subprocess.PIPE, text=True, check=False
        )
        rates = re.findall(
            r"^ +(?:float|double|int)\d* +: ([\d.]+)$", done.stdout, re.MULTILINE
        )
        if len(rates) != 5:
            raise RuntimeError(done.stdout)
        print(
            f"  {queue.device.platform.name}, widths 1 to 16:", *rates, file=sys.stderr
        )
        return Times(1 / statistics.geometric_mean(map(float, rates)), None)


LIBRARIES = [
    clblast_sgemm,
    clblast_sgemv,
    pyopencl_scan,
    pyopencl_sort,
    pyopencl_reduction,
    pyopencl_philox,
]
TASKS: dict[str, Task] = {
    prepare.__name__: LibraryTask(prepare) for prepare in LIBRARIES
} | {
    "clpeak_bandwidth": ClpeakTask("global-bandwidth"),
    "clpeak_float": ClpeakTask("compute-sp"),
    "clpeak_double": ClpeakTask("compute-dp"),
    "clpeak_integer": ClpeakTask("compute-integer"),
}
TASKS |= clients.TASKS
