"""Vertex cover as the replica search sees it. The spins at 1 are the nodes that the cover leaves out."""

from collections.abc import Callable, Iterator

import numpy as np

from greedyq.problems.common.spins import SpinSystem, independent_set_system
from greedyq.problems.graph import Adjacency, Graph, adjacency_of, reverse_arcs
from greedyq.problems.kernels.arrays import Flags, Indices
from greedyq.problems.kernels.jit import kernel
from greedyq.problems.kernels.rng import RngState
from greedyq.solvers.budget import Budget
from greedyq.solvers.common.fixed_point import IntWeights
from greedyq.solvers.common.replicas.core import Core
from greedyq.solvers.vertex_cover.flow import augment
from greedyq.solvers.vertex_cover.local_search import local_search
from greedyq.solvers.vertex_cover.reductions import Reduction

_MAX_PHASES = 100  # of a crossover's flow


class CoverCore(Core):
    def __init__(self, graph: Graph, deadline: float) -> None:
        self._reduction = reduction = Reduction(graph, deadline)
        self.graph = Graph(reduction.edges, np.ones(len(reduction.edges)), reduction.weight.astype(np.float64))
        self.optimum = None if len(reduction.edges) else reduction.scale.real(reduction.offset)

    def project(self, solution: Flags) -> Flags:
        return self._reduction.project(solution)

    def lift(self, solution: Flags) -> Flags:
        return self._reduction.lift(solution)

    def spin_system(self) -> SpinSystem:
        return independent_set_system(self.graph.adjacency, self.graph.node_weights)

    def solution_of(self, spins: Flags) -> Flags:
        return _repaired(self.graph.adjacency, self._reduction.weight, ~spins)

    def value(self, solution: Flags) -> float:
        return -float(self._reduction.weight @ solution)

    def crossover(self, best: Flags, other: Flags) -> bool:
        return _crossover(self.graph.adjacency, self._reduction.weight, best, other)

    def local_search(self, best: Callable[[], Flags], budget: Budget, rng_state: RngState) -> Iterator[Flags]:
        return local_search(self.graph, self._reduction.weight, best, budget, rng_state)

    def disagreement(self, parents: Flags) -> tuple[Graph, Callable[[Flags], Flags]]:
        # The nodes in every cover are fixed there. A node in none has only such neighbours, so it stays out.
        undecided = np.ptp(parents.view(np.uint8), axis=0) > 0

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
    """Make `cover` the lightest cover that agrees with both covers wherever they agree. Returns whether it changed.

    The nodes on which they differ form a bipartite graph, whose lightest cover is a minimum cut (Aggarwal, Orlin and
    Tai, 1997). If the flow takes too many phases, `cover` still ends at least as light as both.
    """
    differs = cover != other
    nodes = np.flatnonzero(differs)
    offsets, neighbors, edge_ids = adjacency_of(len(nodes), _edges_among(adjacency, differs))
    part = Adjacency(offsets, neighbors, edge_ids)
    reverse, flow = reverse_arcs(part), np.zeros(len(neighbors), np.int64)
    supply, demand, dropped = (
        np.zeros(len(nodes), np.int64),
        np.zeros(len(nodes), np.int64),
        np.empty(len(nodes), np.bool_),
    )
    for row, node in enumerate(nodes):
        dropped[row] = cover[node]
        (supply if cover[node] else demand)[row] = weight[node]
    for _ in range(_MAX_PHASES):
        pushed, reached = augment(part, reverse, supply, demand, flow, np.inf)
        if not pushed:
            dropped = reached
            break
    changed = dropped.copy()
    for node in np.flatnonzero(dropped):
        for arc in range(offsets[node], offsets[node + 1]):
            changed[neighbors[arc]] = True
    growth = 0
    for row, node in enumerate(nodes):
        growth += weight[node] * (changed[row] - 2 * dropped[row])
    if growth >= 0:
        return False
    for row, node in enumerate(nodes):
        cover[node] ^= changed[row]
    return True
