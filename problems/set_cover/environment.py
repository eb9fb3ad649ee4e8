"""The environment in which a set cover is built, one set at a time."""

import heapq
import math

import numpy as np

from greedyq.problems.environment import Environment, Observation, PartialSolution
from greedyq.problems.graph import Adjacency, extent, induce
from greedyq.problems.kernels.arrays import Flags, Indices, Reals, indices, wide
from greedyq.problems.kernels.clock import now
from greedyq.problems.kernels.jit import helper, kernel
from greedyq.problems.set_cover import features
from greedyq.problems.set_cover.sets import Sets

_COLD_ROUNDS = 4  # rounds of the relaxation in the first pass
_WARM_ROUNDS = 1  # rounds in a later pass, which starts from the values of the pass before
_MIN_UNIT_COST = 1e-30  # keeps every cost positive, so that it is safe to divide by one
# `apply` skips a set if earlier picks in the same pass left less than this fraction of its uncovered elements.
_MIN_UNCOVERED_SHARE = 0.9


def unit_costs(costs: Reals) -> Reals:
    """The costs divided by their mean, and raised to at least 1e-30."""
    return np.maximum(costs / (costs.mean() or 1.0), _MIN_UNIT_COST)


class SetCoverEnvironment(Environment):
    """Set cover on the bipartite graph whose nodes are the sets, followed by the elements.

    State: the uncovered elements, and an approximate solution of the linear relaxation of covering them.
    Action: take one of the sets that the relaxation favours.
    Move: [set, the number of uncovered elements that it had when it was observed].
    Reward: minus the set's cost, in units of the mean cost.
    End: every element is covered.
    """

    observation_specs = features.OBSERVATION_SPECS
    mutable = ("taken", "left", "values")

    def __init__(self, sets: Sets) -> None:
        self.adjacency, self.cost = sets.graph.adjacency, unit_costs(sets.costs)
        self.taken = np.zeros(sets.size, np.bool_)  # [sets]
        # [nodes]. For a set, the number of its uncovered elements. For an element, its degree, or 0 once it is covered.
        self.left = np.diff(self.adjacency.offsets)
        self.values = np.zeros(len(self.left))  # [nodes], the relaxation's variables, kept as a warm start

    @property
    def done(self) -> bool:
        return not self.left.any()

    def _observe(self) -> Observation:
        nodes, residual = induce(self.adjacency, self.left > 0)
        values, cost = self.values[nodes], self.cost[nodes[nodes < len(self.cost)]]
        rounds = _WARM_ROUNDS if self.values.any() else _COLD_ROUNDS
        state = features.observe(nodes, residual, cost, values, rounds)
        self.values[nodes] = values
        return state

    def apply(self, moves: Indices) -> float:
        return -_apply(self.adjacency, self.cost, self.taken, self.left, moves)

    def complete(self, deadline: float = math.inf) -> bool:
        if now() < deadline:
            _greedy_cover(self.adjacency, self.cost, self.taken, self.left, deadline)
        in_time = self.done
        _cover_by_element(self.adjacency, self.cost, self.taken, self.left)
        return in_time

    def solution(self) -> Indices:
        return indices(np.flatnonzero(self.taken))

    def agrees(self, moves: Indices) -> Flags:
        return self.taken[moves[:, 0]]

    def adopt(self, solution: Indices) -> None:
        self.taken[solution], self.left[:] = True, 0

    def partial_solution(self) -> PartialSolution:
        """For set cover, `edges_left` counts the uncovered elements."""
        uncovered = int(np.count_nonzero(self.left[len(self.cost) :]))
        return PartialSolution(indices(self.taken), frozenset(), uncovered, extent(self.adjacency, self.left > 0)[1])


@helper
def _take(adjacency: Adjacency, taken: Flags, left: Indices, node: int) -> None:
    """Take the set `node` and update `left`. O(its size + the degrees of the elements that it newly covers)."""
    offsets, neighbors = adjacency.offsets, adjacency.neighbors
    taken[node] = True
    for element in neighbors[offsets[node] : offsets[node + 1]]:
        if left[element]:
            left[element] = 0
            for arc in range(offsets[element], offsets[element + 1]):
                left[neighbors[arc]] -= 1


@kernel
def _apply(adjacency: Adjacency, cost: Reals, taken: Flags, left: Indices, moves: Indices) -> float:
    """Take each move's set, unless earlier moves covered too many of its elements. Returns the cost added."""
    spent = 0.0
    for move in range(len(moves)):
        node = wide(moves[move, 0])
        if left[node] >= _MIN_UNCOVERED_SHARE * moves[move, 1]:
            _take(adjacency, taken, left, node)
            spent += cost[node]
    return spent


@kernel
def _cover_by_element(adjacency: Adjacency, cost: Reals, taken: Flags, left: Indices) -> None:
    """Finish the cover quickly once the deadline has passed. O(pairs).

    For each uncovered element in index order, take its set of least cost per newly covered element.
    """
    for element in range(len(cost), len(left)):
        if left[element]:
            best = wide(adjacency.neighbors[adjacency.offsets[element]])
            for node in adjacency.neighbors[adjacency.offsets[element] : adjacency.offsets[element + 1]]:
                if cost[node] * left[best] < cost[best] * left[node]:
                    best = wide(node)
            _take(adjacency, taken, left, best)


@kernel
def _greedy_cover(adjacency: Adjacency, cost: Reals, taken: Flags, left: Indices, deadline: float) -> None:
    """Repeatedly take the set of least cost per newly covered element (Chvatal, 1979). O(pairs log sets).

    The heap is updated lazily. A set's ratio can only rise, so a popped entry that is still up to date is the minimum.
    The loop stops at the deadline, even if elements are still uncovered.
    """
    heap = [(cost[node] / left[node], node) for node in np.flatnonzero(left[: len(cost)])]
    heapq.heapify(heap)
    uncovered = np.count_nonzero(left[len(cost) :])
    while uncovered and now() < deadline:
        ratio, node = heapq.heappop(heap)
        if left[node] and ratio < cost[node] / left[node]:
            heapq.heappush(heap, (cost[node] / left[node], node))
        elif left[node]:
            uncovered -= left[node]
            _take(adjacency, taken, left, wide(node))
