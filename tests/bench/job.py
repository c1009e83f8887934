"""What a case returns: one launch of the kernel that is named after it, and the right answer."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray[Any, Any]
Random: TypeAlias = np.random.Generator

f16, f32, f64 = np.float16, np.float32, np.float64
i8, i32, i64 = np.int8, np.int32, np.int64
u8, u32, u64 = np.uint8, np.uint32, np.uint64

CL3 = "-cl-std=CL3.0"


def sample(rng: Random, n: int, count: int) -> Array:
    """Random indices below `n`, with the first and the last."""
    return np.unique(np.r_[0, n - 1, rng.integers(0, n, count)])


def round_up(n: int, multiple: int) -> int:
    return -(-n // multiple) * multiple


def agrees(got: Array, want: Array, tolerance: float = 0, outliers: float = 0) -> bool:
    """See `Job` for the meaning of `tolerance` and `outliers`."""
    got, want = got.ravel(), want.ravel()
    if got.size != want.size:
        return False
    if tolerance:
        close = np.abs(got.astype(f64) - want) <= tolerance * np.abs(want).max()
    else:
        close = got == want
    return bool(np.mean(~close) <= outliers)


@dataclass
class Local:
    """A `local` pointer argument of this many bytes."""

    size: int


@dataclass
class Shared:
    """An array in coarse-grained shared virtual memory."""

    values: Array


@dataclass
class Image:
    """An image of normalised bytes. The array's last axis holds one or four channels."""

    pixels: Array


@dataclass
class Sampler:
    """A sampler for unnormalised coordinates, by the names of its modes."""

    addressing: str
    filter: str


@dataclass
class Job:
    """Arrays in `arguments` become buffers. `out` is one of them or an image's, and the only one written.

    `want` is the right value of `out`, or of `out[at]` where a full reference would be slow.
    `tolerance` is relative to the largest wanted value. `outliers` is the share of values that may
    miss it, for kernels whose branches depend on rounding.
    """

    global_size: tuple[int, ...]
    local_size: tuple[int, ...] | None
    arguments: list[Any]
    out: Array
    want: Array
    tolerance: float = 0.0
    outliers: float = 0.0
    at: Array | tuple[Array, ...] | None = None
    build_options: str = ""
    as_spirv: bool = False

    def is_right(self, got: Array) -> bool:
        checked = got if self.at is None else got[self.at]
        return agrees(checked, self.want, self.tolerance, self.outliers)
