"""Hash functions."""

import numpy as np
from job import Array, Job, Random, sample, u8, u32, u64


def siphash(words: Array, key: Array) -> Array:
    """The hash of each row of padded words."""

    def rotated(x: Array, bits: int) -> Array:
        return x << u64(bits) | x >> u64(64 - bits)

    def mix(rounds: int) -> None:
        for _ in range(rounds):
            for a, b, bits in (0, 1, 13), (2, 3, 16), (2, 1, 17), (0, 3, 21):
                v[a] += v[b]
                v[b] = rotated(v[b], bits) ^ v[a]
                if b == 1:
                    v[a] = rotated(v[a], 32)

    start = np.frombuffer(b"somepseudorandomlygeneratedbytes", ">u8") ^ np.tile(key, 2)
    v = start[:, None].repeat(len(words), 1)
    for word in words.T:
        v[3] ^= word
        mix(2)
        v[0] ^= word
    v[2] ^= u64(255)
    mix(4)
    hashes: Array = np.bitwise_xor.reduce(v)
    return hashes


def case_siphash_strings(rng: Random) -> Job:
    count = 200_000
    lengths, key = rng.integers(3, 61, count), rng.integers(0, 1 << 64, 2, u64)
    offsets = np.r_[0, lengths.cumsum()].astype(u32)
    text, out = rng.integers(32, 127, offsets[-1], u8), np.zeros(count, u64)
    at = sample(rng, count, 20_000)
    want = np.zeros(len(at), u64)
    for length in np.unique(lengths[at]):
        these = lengths[at] == length
        padded = np.zeros((these.sum(), length // 8 * 8 + 8), u8)
        padded[:, :length] = text[offsets[at[these], None] + np.arange(length)]
        padded[:, -1] = length
        want[these] = siphash(padded.view(u64), key)
    return Job((count,), None, [text, offsets, out, *key], out, want, at=at)
