"""Random numbers for kernels. Each search has its own generator state, so its seed determines every draw."""

import numpy as np
from numpy.typing import NDArray

from greedyq.problems.kernels.arrays import wide
from greedyq.problems.kernels.jit import inner

RngState = NDArray[np.uint64]  # [1]; an array, so that a kernel can advance it in place

_TABLE_BITS = 12
# 4,096 quantiles of the exponential distribution with mean 1: a table lookup is far cheaper than a logarithm.
_EXPONENTIAL = -np.log((np.arange(2**_TABLE_BITS) + 0.5) / 2**_TABLE_BITS).astype(np.float32)


def seeded_state(seed: int) -> RngState:
    return np.random.SeedSequence(seed).generate_state(1, np.uint64).astype(np.uint64)


@inner
def next_state(state: np.uint64) -> np.uint64:
    """The next state of Knuth's 64-bit linear congruential generator. Only its high bits are random enough."""
    return state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)


@inner
def exponential(state: np.uint64) -> float:
    """Map the state's top 12 bits to an exponential variate with mean 1. The caller advances the state."""
    return _EXPONENTIAL[state >> np.uint64(64 - _TABLE_BITS)]


@inner
def randint(rng_state: RngState, count: int) -> int:
    """Advance the state, and draw a uniform integer from 0 to `count - 1`. `count` must fit in 32 bits."""
    rng_state[0] = next_state(rng_state[0])
    return wide(((rng_state[0] >> np.uint64(32)) * np.uint64(count)) >> np.uint64(32))
