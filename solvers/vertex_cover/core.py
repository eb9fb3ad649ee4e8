"""Vertex cover as the replica search sees it. The spins at 1 are the nodes that the cover leaves out."""

from collections.abc import Callable

import numpy as np

from greedyq.problems.common.spins import SpinSystem, independent_set_system
from greedyq.problems.graph import Adjacency, Graph
from greedyq.problems.kernels.arrays import Flags, Indices
from greedyq.problems.kernels.jit import kernel
from greedyq.solvers.common.fixed_point import IntWeights
from greedyq.solvers.common.replicas.core import Core
from greedyq.solvers.vertex_cover.reductions import Reduction


class CoverCore(Core):
    def __init__(self, graph: Graph, deadline: float) -> None:
        self.reduction = reduction = Reduction(graph, deadline)
        self.graph = Graph(reduction.edges, np.ones(len(reduction.edges)), reduction.weight.astype(np.float64))

    def project(self, solution: Flags) -> Flags:
        return self.reduction.project(solution)

    def lift(self, solution: Flags) -> Flags:
        return self.reduction.lift(solution)

    def spin_system(self) -> SpinSystem:
        return independent_set_system(self.graph.adjacency, self.graph.node_weights)

    def solution_of(self, spins: Flags) -> Flags:
        return _repaired(self.graph.adjacency, self.reduction.weight, ~spins)

    def value(self, solution: Flags) -> float:
        return -float(self.reduction.weight @ solution)

    def crossover(self, best: Flags, other: Flags) -> bool:
        return _crossover(self.graph.adjacency, self.reduction.weight, best, other)

    def disagreement(self, parents: Flags) -> tuple[Graph, Callable[[Flags], Flags]]:
        # The nodes in every cover are fixed there. A node in none has only such neighbours, so it stays out.
        undecided = parents.any(axis=0) & ~parents.all(axis=0)

        def expand(cover: Flags) -> Flags:
            whole = parents[0].copy()
            whole[undecided] = cover
            return whole

        edges = _edges_among(self.graph.adjacency, undecided)
        return Graph(edges, np.ones(len(edges)), self.graph.node_weights[undecided]), expand


@kernel
def _edges_among(adjacency: Adjacency, keep: Flags) -> Indices:
    """Return the edges [edges, 2] between the nodes in the mask, with those nodes renumbered from 0."""
    offsets, neighbors = adjacency.offsets.view(np.uint32), adjacency.neighbors.view(np.uint32)
    number, edges, count = np.cumsum(keep) - 1, np.empty((len(neighbors) // 2 + 1, 2), np.int32), 0
    for node in np.flatnonzero(keep):
        for arc in range(offsets[node], offsets[node + 1]):
            edges[count, 0], edges[count, 1] = number[node], number[neighbors[arc]]
            count += keep[neighbors[arc]] & (neighbors[arc] > node)
    return edges[:count].copy()


@kernel
def _repaired(adjacency: Adjacency, weight: IntWeights, cover: Flags) -> Flags:
    """Add the lighter end of each uncovered edge to `cover`, and return it."""
    offsets, neighbors = adjacency.offsets.view(np.uint32), adjacency.neighbors.view(np.uint32)
    for node in np.flatnonzero(~cover):
        for arc in range(offsets[node], offsets[node + 1]):
            if not cover[neighbors[arc]] and not cover[node]:
                cover[node if weight[node] <= weight[neighbors[arc]] else np.int64(neighbors[arc])] = True
    return cover


@kernel
def _crossover(adjacency: Adjacency, weight: IntWeights, cover: Flags, other: Flags) -> bool:
    """Improve `cover` in place with clusters from the cover `other`. Returns whether it changed. O(arcs).

    On each connected cluster where the two covers differ, it copies `other` if that is lighter there. `cover` stays
    valid, and ends at least as light as both covers.
    """
    pending, cluster = cover != other, np.empty(len(cover), np.int32)
    changed = False
    for root in range(len(cover)):
        if not pending[root]:
            continue
        pending[root], cluster[0] = False, root
        done, count, saved = 0, 1, 0
        while done < count:
            node = cluster[done]
            done += 1
            saved += weight[node] if cover[node] else -weight[node]
            for neighbor in adjacency.neighbors[adjacency.offsets[node] : adjacency.offsets[node + 1]]:
                if pending[neighbor]:
                    pending[neighbor], cluster[count] = False, neighbor
                    count += 1
        if saved > 0:
            changed = True
            for node in cluster[:count]:
                cover[node] = other[node]
    return changed
