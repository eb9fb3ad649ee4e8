"""Simulated annealing for set cover, in which an element may stay uncovered for a penalty.

Weighting repairs one place at a time. Annealing works on every part of the instance in each sweep, so it is the
stronger of the two on large instances without local structure.
"""

from collections.abc import Generator
from typing import NamedTuple

import numpy as np

from greedyq.problems.graph import Adjacency
from greedyq.problems.kernels.arrays import Features, Flags, Indices, indices
from greedyq.problems.kernels.jit import inner, kernel
from greedyq.problems.kernels.rng import RngState, exponential, next_state
from greedyq.solvers.budget import Budget
from greedyq.solvers.common.fixed_point import IntWeights
from greedyq.solvers.set_cover.subproblem import Subproblem

_PENALTY = 0.95  # an element's penalty, as a fraction of the cost of its cheapest set
# Subtracted from each exponential variate, so that a flip that changes nothing is not certain. Otherwise a sweep would
# always undo the flips of the one before.
_SHIFT = 0.3
_LEVELS = 2**10  # the integer cost of an average set of the starting cover
_MAX_COST = 2**20  # a set that costs more than this is as good as ruled out
_STEPS_PER_WORK = 600
_WORK_PER_CALL = 1000
_MIN_TEMPERATURES = 20  # a short run still has this many
_MAX_SHARE = 0.85  # on a slow machine the run is hurried, so that it takes at most this fraction of the time left


class _State(NamedTuple):
    chosen: Flags  # [sets]
    # [nodes]. An element's penalty, or for a set the change in the cost plus the penalties that a flip would make.
    change: IntWeights
    times: Indices  # [nodes], for an element: the number of chosen sets that cover it
    owner: Indices  # [nodes], for an element: the XOR of those sets
    scale: Features  # [sets], the costs
    cursor: Indices  # [1], the next set of the sweep


def anneal(
    problem: Subproblem,
    start: Flags,
    temperatures: tuple[float, float],
    work: float,
    rng_state: RngState,
    budget: Budget,
) -> Generator[bool, None, Flags]:
    """Cool from the cover `start` in `work` units. Returns the last state, which may leave some elements uncovered.

    `temperatures` are a set's first and last, as fractions of its cost.
    """
    graph, size, (hot, cold) = problem.graph, len(problem.nodes), temperatures
    typical = max(problem.cost[start].mean(), 1.0)
    cost = np.clip(np.rint(problem.cost * (_LEVELS / typical)), 1, _MAX_COST).astype(np.float32)
    zeros = np.zeros(size, np.int32)
    state = _State(np.zeros_like(start), np.zeros(size, np.int64), zeros, zeros.copy(), cost, indices([0]))
    _load(graph, state, start)
    budget.work += 3 * problem.pass_work
    rate = _STEPS_PER_WORK / problem.slowdown
    steps = int(rate * min(_WORK_PER_CALL, work / _MIN_TEMPERATURES)) + 1
    began, used, progress = budget.work, budget.used, 0.0
    while progress < 1:
        temperature = 1 / (1 / hot + progress * (1 / cold - 1 / hot))
        budget.work += _sweep(graph, state, temperature, rng_state, steps) / rate
        progress = max((budget.work - began) / work, (budget.used - used) / (_MAX_SHARE * (1 - used) + 1e-9))
        yield False
    return state.chosen


@inner
def _flip(graph: Adjacency, state: _State, node: np.uint32) -> int:
    """Add or drop a set, and return the steps taken. O(its size + the degrees of the elements that change state)."""
    offsets, neighbors, change = graph.offsets, graph.neighbors, state.change
    dropped, own, steps = state.chosen[node], change[node], 20
    sign = -1 if dropped else 1
    for arc in range(np.uint32(offsets[node]), np.uint32(offsets[node + np.uint32(1)])):
        element = np.uint32(neighbors[arc])
        others, penalty = state.times[element] - dropped, sign * change[element]
        if others == 0:
            first, stop = np.uint32(offsets[element]), np.uint32(offsets[element + np.uint32(1)])
            for element_arc in range(first, stop):
                change[np.uint32(neighbors[element_arc])] += penalty
            steps += 6 + int(np.int64(stop - first))
        owner = np.uint32(state.owner[element])
        state.owner[element] = owner ^ node
        # Without a branch: unless exactly one other set covers the element, this updates `node`, which is reset below.
        change[np.uint32(owner ^ (node * dropped)) if others == 1 else node] -= penalty
        state.times[element] += sign
        steps += 4
    state.chosen[node], change[node] = not dropped, -own
    return steps


@kernel
def _load(graph: Adjacency, state: _State, start: Flags) -> None:
    """Set the penalties, and add the sets of `start`. O(pairs)."""
    offsets, neighbors = graph.offsets, graph.neighbors
    for node in range(len(start)):
        state.change[node] = state.scale[node]
    for element in range(len(start), len(state.change)):
        cheapest = np.inf
        for arc in range(offsets[element], offsets[element + 1]):
            cheapest = min(cheapest, state.scale[neighbors[arc]])
        state.change[element] = _PENALTY * cheapest + 0.5
        for arc in range(offsets[element], offsets[element + 1]):
            state.change[neighbors[arc]] -= state.change[element]
    for node in range(len(start)):
        if start[node]:
            _flip(graph, state, np.uint32(node))


@kernel
def _sweep(graph: Adjacency, state: _State, temperature: float, rng_state: RngState, steps: int) -> int:
    """Offer each set in turn a flip, for about `steps` elementary steps. Returns the number taken."""
    random, node, sets, taken = rng_state[0], int(state.cursor[0]), len(state.chosen), 0
    while taken < steps:
        random = next_state(random)
        if state.change[np.uint32(node)] < temperature * state.scale[np.uint32(node)] * (exponential(random) - _SHIFT):
            taken += _flip(graph, state, np.uint32(node))
        node, taken = node + 1 if node + 1 < sets else 0, taken + 1
    rng_state[0], state.cursor[0] = random, node
    return taken
