"""A maximum coverage instance, and the greedy algorithm on it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from greedyq.problems.common.knapsack import Knapsack, Prices
from greedyq.problems.graph import Adjacency, adjacency_of
from greedyq.problems.kernels.arrays import Flags, Indices, Reals, indices, reals
from greedyq.problems.kernels.heap import ABSENT, heap_of, pop, update
from greedyq.problems.kernels.jit import kernel

FREE_PRICE = 1e-30  # what a set that costs nothing counts as, where a gain is divided by the price


@dataclass(frozen=True)
class Coverage(Knapsack):
    """Sets with prices, and elements with values. The sets are the instance's nodes."""

    members: Indices  # [pairs, 2]: a set and one of its elements, each numbered from 0; no pair is listed twice
    values: Reals  # [elements]
    edges: Indices | None = None  # [elements, 2], if the sets are a graph's nodes and the elements are its edges

    @property
    def edge_count(self) -> int:
        return len(self.members if self.edges is None else self.edges)

    def traits(self) -> dict[str, float]:
        return {"nodes": self.size}

    @cached_property
    def adjacency(self) -> Adjacency:
        """Of the bipartite graph in which set i is node i, and element j is node `size + j`."""
        return Adjacency(*adjacency_of(self.size + len(self.values), self.members + indices([0, self.size])))

    def times_covered(self, chosen: Flags) -> Indices:
        """For each element, the number of chosen sets that contain it."""
        return indices(np.bincount(self.members[chosen.take(self.members[:, 0]), 1], minlength=len(self.values)))

    def totals(self, values: Reals) -> Reals:
        """For each set, the sum of `values` [elements] over its elements."""
        return reals(np.bincount(self.members[:, 0], values.take(self.members[:, 1]), self.size))

    def greedy(self, prices: Prices, capacity: int, per_price: bool) -> tuple[Indices, Reals]:
        """Repeatedly take the affordable set that gains most, in all or `per_price`. Returns the sets and gains."""
        divisors = np.maximum(prices, FREE_PRICE) if per_price else np.ones(self.size)
        return _lazy_greedy(self.adjacency, reals(self.values), np.array(prices), capacity, divisors)

    def by_gain(self, solution: Indices) -> tuple[Indices, Reals]:
        """The order in which the greedy algorithm takes these sets if no others can be had, and their gains."""
        prices = np.ones(self.size, np.int64)
        prices[solution] = 0
        picks, gains = self.greedy(prices, 0, per_price=False)
        useless = np.setdiff1d(solution, picks)
        return indices(np.append(picks, useless)), np.append(gains, np.zeros(len(useless)))


@kernel
def _lazy_greedy(
    adjacency: Adjacency, uncovered: Reals, prices: Prices, room: int, divisors: Reals
) -> tuple[Indices, Reals]:
    """A set's gain never rises, so only the set at the top of the queue needs a new one (Minoux, 1978).

    `uncovered` [elements] starts as the values, and each is set to 0 once it is covered.
    """
    offsets, neighbors, _ = adjacency
    size, count = len(prices), 0
    queue, picks, gains = heap_of(np.full(size, -np.inf)), np.empty(size, np.int32), np.empty(size)
    while queue.keys[1] != ABSENT:
        node, gain = pop(queue), 0.0
        if prices[node] > room:
            continue
        for arc in range(offsets[node], offsets[node + 1]):
            gain += uncovered[neighbors[arc] - size]
        if gain > 0 and -gain / divisors[node] > queue.keys[1]:
            update(queue, node, -gain / divisors[node])
        elif gain > 0:
            picks[count], gains[count] = node, gain
            count, room = count + 1, room - prices[node]
            for arc in range(offsets[node], offsets[node + 1]):
                uncovered[neighbors[arc] - size] = 0
    return picks[:count], gains[:count]
