"""Random numbers for kernels, from a state that the search owns, so that a seed fixes every draw."""

import numpy as np
from numpy.typing import NDArray

from greedyq.problems.kernels.arrays import wide
from greedyq.problems.kernels.jit import inner

RngState = NDArray[np.uint64]  # [1]

_LEVEL_BITS = 12
# The quantiles of the exponential distribution: a table lookup is far cheaper than a logarithm.
_EXPONENTIAL = -np.log((np.arange(2**_LEVEL_BITS) + 0.5) / 2**_LEVEL_BITS).astype(np.float32)


def seeded_state(seed: int) -> RngState:
    return np.random.SeedSequence(seed).generate_state(1, np.uint64).astype(np.uint64)


@inner
def next_state(state: np.uint64) -> np.uint64:
    """The next state of Knuth's 64-bit linear congruential generator. Only its high bits are random enough."""
    return state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)


@inner
def exponential(state: np.uint64) -> float:
    return _EXPONENTIAL[state >> np.uint64(64 - _LEVEL_BITS)]


@inner
def randint(rng_state: RngState, count: int) -> int:
    rng_state[0] = next_state(rng_state[0])
    return wide(((rng_state[0] >> np.uint64(32)) * np.uint64(count)) >> np.uint64(32))
