"""Lets several threads share each sweep of one set of replicas.

Each thread updates its own part of a colour in its own copy of the spins, and then all exchange their parts. If they
used one array, most reads of a neighbour would have to fetch a cache line from another core.
"""

from typing import NamedTuple

import numpy as np
from numba import types
from numpy.typing import NDArray

from greedyq.problems.common.spins import SpinSystem
from greedyq.problems.kernels.arrays import Indices, indices
from greedyq.problems.kernels.clock import now
from greedyq.problems.kernels.jit import inner
from greedyq.problems.kernels.simd16 import LANES, Shorts, aligned_zeros

ARCS_PER_NODE = 8  # updating a node takes as long as reading this many arcs
_MAX_WAIT_SECONDS = 0.02
_WORDS_PER_CACHE_LINE = 8
_yield_core = types.ExternalFunction("sched_yield", types.int32())


class Team(NamedTuple):
    parts: Indices  # [threads, colours, 2]: the nodes (start, stop) that each thread updates
    published: Shorts  # the spins, as each thread last finished them
    finished: NDArray[np.int64]  # [threads, a cache line]: the first column counts the thread's finished parts


def team_for(system: SpinSystem, count: int, threads: int) -> Team:
    """Divide each colour into parts of about equal work, each of which starts a multiple of 16 nodes into it."""
    colors = system.colors if count == 1 or threads > 1 else system.colors[[0, -1]]
    bounds = np.column_stack([colors[:-1], colors[1:]])
    if threads > 1:
        work, starts = system.offsets + ARCS_PER_NODE * np.arange(system.size + 1), bounds[:, :1]
        before, after = work[bounds].T
        inner_bounds = np.searchsorted(work, np.linspace(before, after, threads, endpoint=False, axis=1))
        bounds = np.column_stack([starts + (inner_bounds - starts) // LANES * LANES, colors[1:]])
    parts = indices(np.stack([bounds[:, :-1].T, bounds[:, 1:].T], axis=2))
    published = aligned_zeros(system.size * count * (threads > 1))
    return Team(parts, published, np.zeros((threads, _WORDS_PER_CACHE_LINE), np.int64))


@inner
def exchange(team: Team, thread: int, color: int, spins: Shorts, count: int) -> None:
    """Publish this thread's part of the colour, wait for the others' parts, and copy them into `spins`.

    The wait is bounded, in case a thread has stalled. The spins are then a sweep old, which a search can bear.
    """
    _copy(spins, team.published, team.parts[thread, color], count)
    give_up = now() + _MAX_WAIT_SECONDS  # the compiler cannot move a read or a write past the call
    team.finished[thread, 0] += 1
    for other in range(len(team.parts)):
        if other != thread:
            while team.finished[other, 0] < team.finished[thread, 0] and now() < give_up:
                _yield_core()
            _copy(team.published, spins, team.parts[other, color], count)


@inner
def _copy(source: Shorts, target: Shorts, nodes: Indices, count: int) -> None:
    for at in range(np.uint64(nodes[0] * count), np.uint64(nodes[1] * count)):
        target[at] = source[at]
