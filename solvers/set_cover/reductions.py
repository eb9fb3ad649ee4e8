"""Exact reduction rules for set cover. Each keeps at least one optimal cover.

1. A set is taken if it is the only set of some element, or if it costs nothing.
2. A set is dropped if another set has all its elements and costs no more.
3. An element is dropped if it is in every set of another element, since covering that one covers it too.
"""

from collections.abc import Generator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from greedyq.problems.graph import Adjacency
from greedyq.problems.kernels.arrays import Flags, Indices, indices, wide
from greedyq.problems.kernels.jit import inner, kernel
from greedyq.solvers.budget import Budget
from greedyq.solvers.common.fixed_point import IntWeights
from greedyq.solvers.set_cover.subproblem import Subproblem

_HEAD, _LENGTH, _REMOVED = range(3)  # indices into `_State.counters`
_STEPS_PER_WORK = 300
_STEPS_PER_CALL = 300_000
_TRIAL_SHARE = 0.15  # the rules may use this fraction of their work before they have removed anything
_WORK_PER_REMOVED_SHARE = 5  # removing 1% of the pairs earns them 5% more of it


class _State(NamedTuple):
    alive: Flags  # [nodes]
    degree: Indices  # [nodes], the number of neighbours that are alive
    # [nodes], a Bloom filter of each node's neighbours, which rules out most supersets in one step. It may still have
    # the bits of neighbours that are gone.
    signature: NDArray[np.uint64]
    mark: Indices  # [nodes], the last examined node that had this node as a neighbour
    queue: Indices  # [nodes], a ring of the nodes to examine
    queued: Flags  # [nodes]
    counters: IntWeights  # [3]: the queue's first place, its length, and the number of pairs removed
    taken: Flags  # [sets]
    cover: Flags  # [sets]; a dropped set passes its flag to the set that replaces it


def reduced(
    problem: Subproblem, cover: Flags, budget: Budget, work: float
) -> Generator[bool, None, tuple[Subproblem, Flags]]:
    """Apply the rules for at most about `work` units, and less if they remove little. Yields False between steps.

    Returns the smaller problem, and the sets of it that replace `cover`. If that was a cover they are one too, and
    with the taken sets they cost no more.
    """
    graph, size = problem.graph, len(problem.nodes)
    degree = np.diff(graph.offsets)
    elements = np.arange(problem.size, size)
    order = np.concatenate([elements[degree[elements] == 1], elements[degree[elements] > 1], np.arange(problem.size)])
    state = _State(
        np.ones(size, np.bool_),
        degree,
        _signatures(graph),
        np.full(size, -1, np.int32),
        indices(order),
        np.ones(size, np.bool_),
        np.array([0, size, 0], np.int64),
        np.zeros(problem.size, np.bool_),
        cover.copy(),
    )
    budget.work += problem.pass_work
    began, share = budget.work, _TRIAL_SHARE
    while state.counters[_LENGTH] and budget.work - began < share * work:
        budget.work += _apply_rules(graph, problem.cost, state, _STEPS_PER_CALL) / _STEPS_PER_WORK
        removed = 2 * state.counters[_REMOVED] / max(len(graph.neighbors), 1)
        share = min(1.0, _TRIAL_SHARE + _WORK_PER_REMOVED_SHARE * removed)
        if state.counters[_LENGTH]:
            yield False
    if state.alive.all():
        return problem, state.cover
    budget.work += 2 * problem.pass_work
    rows, smaller = problem.restricted(state.alive, state.taken)
    return smaller, state.cover[rows[: smaller.size]]


@inner
def _bit(node: int) -> np.uint64:
    """The node's bit in a signature, by Fibonacci hashing."""
    return np.uint64(1) << ((np.uint64(node) * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(58))


@kernel
def _signatures(graph: Adjacency) -> NDArray[np.uint64]:
    signature = np.zeros(len(graph.offsets) - 1, np.uint64)
    for node in range(len(signature)):
        for arc in range(np.uint32(graph.offsets[node]), np.uint32(graph.offsets[node + 1])):
            signature[node] |= _bit(graph.neighbors[arc])
    return signature


@inner
def _remove(graph: Adjacency, state: _State, node: int) -> int:
    """Remove a node and queue its neighbours, since only a node that has shrunk can become a subset. Returns steps."""
    state.alive[node] = False
    state.counters[_REMOVED] += state.degree[node]
    for arc in range(graph.offsets[node], graph.offsets[node + 1]):
        other = graph.neighbors[arc]
        state.degree[other] -= 1
        if state.alive[other] and not state.queued[other]:
            state.queue[(state.counters[_HEAD] + state.counters[_LENGTH]) % len(state.queue)] = other
            state.queued[other] = True
            state.counters[_LENGTH] += 1
    return 2 * wide(graph.offsets[node + 1] - graph.offsets[node])


@inner
def _contains(graph: Adjacency, state: _State, other: int, node: int) -> tuple[bool, int]:
    """Whether `other` has every neighbour of `node`, which must be marked. Also returns the steps taken."""
    first, stop = wide(graph.offsets[other]), wide(graph.offsets[other + 1])
    spare = stop - first - state.degree[node]  # how many of its neighbours may be unmarked
    for arc in range(first, stop):
        spare -= state.mark[np.uint32(graph.neighbors[arc])] != node
        if spare < 0:
            return False, arc - first + 4
    return True, stop - first


@kernel
def _apply_rules(graph: Adjacency, cost: IntWeights, state: _State, steps: int) -> int:
    """Examine queued nodes for about `steps` elementary steps, and return the number taken.

    Rules 2 and 3 both look for supersets of a node's neighbours. Any superset is a neighbour of the pivot, which is
    the node's neighbour of least degree. No element that is alive ever loses its last set.
    """
    offsets, neighbors, alive, degree = graph.offsets, graph.neighbors, state.alive, state.degree
    counters, sets, spent = state.counters, len(cost), 0
    while counters[_LENGTH] and spent < steps:
        node = wide(state.queue[counters[_HEAD]])
        counters[_HEAD], counters[_LENGTH] = (counters[_HEAD] + 1) % len(alive), counters[_LENGTH] - 1
        state.queued[node] = False
        if not alive[node]:
            continue
        pivot, signature = -1, np.uint64(0)
        for arc in range(offsets[node], offsets[node + 1]):
            other = wide(neighbors[arc])
            state.mark[other] = node if alive[other] else -1
            if alive[other]:
                signature |= _bit(other)
                pivot = other if pivot < 0 or degree[other] < degree[pivot] else pivot
        state.signature[node] = signature
        spent += 20 + 2 * (offsets[node + 1] - offsets[node])
        if pivot < 0:
            alive[node] = False
        elif cost[node] == 0 if node < sets else degree[node] == 1:
            chosen = min(node, pivot)
            state.taken[chosen], alive[chosen] = True, False
            for arc in range(offsets[chosen], offsets[chosen + 1]):
                if alive[neighbors[arc]]:
                    spent += _remove(graph, state, wide(neighbors[arc]))
        else:
            limit = spent + steps  # one node of a very dense instance must not hold up the caller
            for arc in range(offsets[pivot], offsets[pivot + 1]):
                other, spent = wide(np.uint32(neighbors[arc])), spent + 1
                if signature & ~state.signature[other] or other == node or not alive[other]:
                    continue
                if degree[other] < degree[node] or (node < sets and cost[other] > cost[node]):
                    continue
                contains, looked_at = _contains(graph, state, other, node)
                spent += looked_at
                if contains:
                    spent += _remove(graph, state, node if node < sets else other)
                    if node < sets:
                        state.cover[other] |= state.cover[node]
                        break
                if spent > limit:
                    break
    return spent
