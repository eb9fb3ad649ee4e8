"""Max cut as the replica search sees it."""

from collections.abc import Callable

import numpy as np

from greedyq.problems.common.spins import SpinSystem, cut_system
from greedyq.problems.graph import Graph
from greedyq.problems.kernels.arrays import Flags, Indices, Reals
from greedyq.problems.kernels.jit import kernel
from greedyq.solvers.common.replicas.core import Core
from greedyq.solvers.max_cut.contraction import agreeing_groups, contracted
from greedyq.solvers.max_cut.reductions import Reduction


class CutCore(Core):
    def __init__(self, graph: Graph, deadline: float) -> None:
        self._reduction = Reduction(graph, deadline)
        self.graph = self._reduction.core

    def project(self, solution: Flags) -> Flags:
        return self._reduction.project(solution)

    def lift(self, solution: Flags) -> Flags:
        return self._reduction.lift(solution)

    def spin_system(self) -> SpinSystem:
        return cut_system(self.graph.adjacency, self.graph.weights)

    def solution_of(self, spins: Flags) -> Flags:
        return spins

    def value(self, solution: Flags) -> float:
        return _cut_weight(self.graph.edges, self.graph.weights, solution)

    def crossover(self, best: Flags, other: Flags) -> bool:
        return _crossover(self.graph.edges, self.graph.weights, best, other)

    def disagreement(self, parents: Flags) -> tuple[Graph, Callable[[Flags], Flags]]:
        group, count = agreeing_groups(self.graph.edges, parents)
        return contracted(self.graph, group, parents[0], count), lambda side: side[group] ^ parents[0]


@kernel
def _cut_weight(edges: Indices, weights: Reals, side: Flags) -> float:
    ends, total = edges.view(np.uint32), 0.0
    for edge in range(len(ends)):
        total += weights[edge] * (side[ends[edge, 0]] != side[ends[edge, 1]])
    return total


def _crossover(edges: Indices, weights: Reals, side: Flags, other: Flags) -> bool:
    cluster, count = agreeing_groups(edges, np.array([side, other]))
    return _flip_clusters(edges, weights, side, side != other, cluster, count)


@kernel
def _flip_clusters(edges: Indices, weights: Reals, side: Flags, differs: Flags, cluster: Indices, count: int) -> bool:
    """Flip each cluster on which two cuts differ, and then each on which they agree, if that increases the cut.

    Clusters of the same kind share no edge, so `side` ends at least as good as both cuts. Returns whether it changed.
    """
    ends, between, found = edges.view(np.uint32), np.empty(len(edges) + 1, np.uint32), 0
    for edge in range(len(ends)):
        between[found] = edge
        found += differs[ends[edge, 0]] != differs[ends[edge, 1]]
    changed = False
    for kind in (True, False):
        gain = np.zeros(count)
        for edge in between[:found]:
            one, two = ends[edge, 0], ends[edge, 1]
            change = weights[edge] * (2 * (side[one] == side[two]) - 1)
            # The margin keeps a rounding error from passing for a gain.
            gain[cluster[one if differs[one] == kind else two]] += change - 1e-14 * abs(change)
        if gain.max() > 0:
            changed = True
            for node in range(len(side)):
                side[node] ^= gain[cluster[node]] > 0
    return changed
