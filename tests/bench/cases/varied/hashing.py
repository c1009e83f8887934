"""Hashes, checksums and hash tables."""

import hashlib
import zlib

import numpy as np
from job import Job, Random, i32, round_up, sample, u8, u32, u64


def case_sha256(rng: Random) -> Job:
    n, length = 100_000, 55
    primes = [p for p in range(2, 312) if all(p % q for q in range(2, p))]
    rounds = (np.cbrt(primes) % 1 * 2**32).astype(u32)
    blocks, digests = rng.integers(0, 256, (n, 64), u8), np.zeros((n, 8), u32)
    blocks[:, length:] = list(b"\x80" + (8 * length).to_bytes(8, "big"))
    at = sample(rng, n, 2048)
    want = b"".join(
        hashlib.sha256(block[:length].tobytes()).digest() for block in blocks[at]
    )
    return Job(
        (n,),
        None,
        [blocks, rounds, digests],
        digests,
        np.frombuffer(want, ">u4"),
        at=at,
    )


def case_crc32_packets(rng: Random) -> Job:
    n = 30_000
    starts = np.r_[0, rng.integers(64, 256, n).cumsum()].astype(u32)
    data, sums = rng.integers(0, 256, starts[-1], u8), np.zeros(n, u32)
    want = np.array(
        [zlib.crc32(packet.data) for packet in np.split(data, starts[1:-1])]
    )
    return Job((round_up(n, 64),), (64,), [data, starts, sums, u32(n)], sums, want)


def case_hash_join(rng: Random) -> Job:
    slots, stored, n = 1 << 16, 30_000, 1_000_000
    keys = rng.integers(1, 1 << 63, 2 * stored, u64)
    mixed = (keys ^ keys >> u64(30)) * u64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ mixed >> u64(27)) * u64(0x94D049BB133111EB)
    homes = (mixed ^ mixed >> u64(31)) % u64(slots)
    table = np.zeros(slots, np.dtype([("key", u64), ("value", i32)], align=True))
    for value, at in enumerate(homes[:stored].tolist()):
        while table["key"][at]:
            at = (at + 1) % slots
        table[at] = keys[value], value
    asked, found = rng.integers(0, 2 * stored, n), np.zeros(n, i32)
    want = np.where(asked < stored, asked, -1)
    return Job((n,), None, [table, u64(slots - 1), keys[asked], found], found, want)
