"""Set cover as a decision process on the uncovered elements."""

import heapq
import math

import numpy as np

from greedyq.problems.environment import Environment, Observation, PartialSolution
from greedyq.problems.graph import Adjacency, extent, induce
from greedyq.problems.kernels.arrays import Flags, Indices, Reals, indices, wide
from greedyq.problems.kernels.clock import now
from greedyq.problems.kernels.jit import kernel
from greedyq.problems.set_cover import features
from greedyq.problems.set_cover.sets import Sets

_ROUNDS = 4, 1  # of the relaxation: from nothing, and from the values of the pass before
_CHEAPEST = 1e-30  # of the mean cost, so that ratios of costs exist
_INTACT = 0.9  # of a set's uncovered elements, which the earlier moves of a pass must leave for its own to stand


def unit_costs(costs: Reals) -> Reals:
    return np.maximum(costs / (costs.mean() or 1.0), _CHEAPEST)


class SetCoverEnvironment(Environment):
    """State: the uncovered elements, and the linear relaxation of covering them.

    Actions: take one of the sets that the relaxation favours. A move is the set, and how many elements it would cover.
    Reward: minus its cost, in units of the mean cost.
    """

    observation_specs = features.OBSERVATION_SPECS
    mutable = ("taken", "left", "values")

    def __init__(self, sets: Sets) -> None:
        self.adjacency, self.cost = sets.graph.adjacency, unit_costs(sets.costs)
        self.taken = np.zeros(sets.size, np.bool_)
        self.left = np.diff(self.adjacency.offsets)  # a set's uncovered elements; for an element, 0 once it is covered
        self.values = np.zeros(len(self.left))

    @property
    def done(self) -> bool:
        return not self.left.any()

    def _observe(self) -> Observation:
        nodes, rest = induce(self.adjacency, self.left > 0)
        values, cost = self.values[nodes], self.cost[nodes[nodes < len(self.cost)]]
        state = features.observe(nodes, rest, cost, values, _ROUNDS[bool(self.values.any())])
        self.values[nodes] = values
        return state

    def apply(self, moves: Indices) -> float:
        return -_apply(self.adjacency, self.cost, self.taken, self.left, moves)

    def complete(self, deadline: float = math.inf) -> bool:
        if now() < deadline:
            _cheapest_rate_rule(self.adjacency, self.cost, self.taken, self.left, deadline)
        in_time = self.done
        _cover_in_turn(self.adjacency, self.cost, self.taken, self.left)
        return in_time

    def solution(self) -> Indices:
        return indices(np.flatnonzero(self.taken))

    def agrees(self, moves: Indices) -> Flags:
        return self.taken[moves[:, 0]]

    def adopt(self, solution: Indices) -> None:
        self.taken[solution], self.left[:] = True, 0

    def partial_solution(self) -> PartialSolution:
        """What is left is the elements to cover."""
        uncovered = int(np.count_nonzero(self.left[len(self.cost) :]))
        return PartialSolution(indices(self.taken), frozenset(), uncovered, extent(self.adjacency, self.left > 0)[1])


@kernel
def _take(adjacency: Adjacency, taken: Flags, left: Indices, node: int) -> None:
    offsets, neighbors = adjacency.offsets, adjacency.neighbors
    taken[node] = True
    for element in neighbors[offsets[node] : offsets[node + 1]]:
        if left[element]:
            left[element] = 0
            for arc in range(offsets[element], offsets[element + 1]):
                left[neighbors[arc]] -= 1


@kernel
def _apply(adjacency: Adjacency, cost: Reals, taken: Flags, left: Indices, moves: Indices) -> float:
    spent = 0.0
    for move in range(len(moves)):
        node = wide(moves[move, 0])
        if left[node] >= _INTACT * moves[move, 1]:
            _take(adjacency, taken, left, node)
            spent += cost[node]
    return spent


@kernel
def _cover_in_turn(adjacency: Adjacency, cost: Reals, taken: Flags, left: Indices) -> None:
    for element in range(len(cost), len(left)):
        if left[element]:
            best = wide(adjacency.neighbors[adjacency.offsets[element]])
            for node in adjacency.neighbors[adjacency.offsets[element] : adjacency.offsets[element + 1]]:
                if cost[node] * left[best] < cost[best] * left[node]:
                    best = wide(node)
            _take(adjacency, taken, left, best)


@kernel
def _cheapest_rate_rule(adjacency: Adjacency, cost: Reals, taken: Flags, left: Indices, deadline: float) -> None:
    """Take the set that costs least for each element that it newly covers (Chvatal, 1979). O(pairs log sets).

    A set's rate only rises, so an entry that comes off the heap still current is the least.
    """
    heap = [(cost[node] / left[node], node) for node in np.flatnonzero(left[: len(cost)])]
    heapq.heapify(heap)
    uncovered = np.count_nonzero(left[len(cost) :])
    while uncovered and now() < deadline:
        rate, node = heapq.heappop(heap)
        if left[node] and rate < cost[node] / left[node]:
            heapq.heappush(heap, (cost[node] / left[node], node))
        elif left[node]:
            uncovered -= left[node]
            _take(adjacency, taken, left, wide(node))
