"""Vertex cover as a decision process on the uncovered edges."""

import heapq
import math

import numpy as np

from greedyq.problems.common.belief_propagation import Beliefs
from greedyq.problems.environment import Environment, Observation, PartialSolution
from greedyq.problems.graph import Adjacency, Graph, extent, induce
from greedyq.problems.kernels.arrays import Flags, Indices, Reals, indices
from greedyq.problems.kernels.clock import now
from greedyq.problems.kernels.jit import kernel
from greedyq.problems.vertex_cover import features
from greedyq.problems.vertex_cover.belief_propagation import SCHEDULES
from greedyq.problems.vertex_cover.cliques import partition
from greedyq.problems.vertex_cover.features import TAKE

_LIGHTEST = 1e-30  # of the mean weight, so that ratios of weights exist


class VertexCoverEnvironment(Environment):
    """State: the uncovered edges.

    Actions: for each node on one, TAKE it into the cover, or LEAVE it out and take its neighbours.
    Reward: minus the weight taken, in units of the mean node weight. Nodes with self-loops start in the cover.
    """

    observation_specs = features.OBSERVATION_SPECS
    mutable = ("beliefs", "taken", "degree")

    def __init__(self, graph: Graph) -> None:
        self.adjacency, self.beliefs = graph.adjacency, Beliefs()
        self.cost = np.maximum(graph.node_weights / (graph.node_weights.mean() or 1.0), _LIGHTEST)
        self.taken = np.zeros(graph.size, np.bool_)
        self.degree = np.diff(self.adjacency.offsets)  # uncovered edges at each node
        looped = graph.edges[graph.edges[:, 0] == graph.edges[:, 1], 0]
        self.apply(indices(np.column_stack([looped, np.full_like(looped, TAKE)])))
        self.taken[looped] = True

    @property
    def done(self) -> bool:
        return not self.degree.any()

    def _observe(self) -> Observation:
        nodes, rest = induce(self.adjacency, self.degree > 0)
        version = self.observation_spec.version
        clique = partition(rest) if version >= 3 else indices(np.arange(len(nodes)))
        return features.observe(nodes, rest, self.cost[nodes], clique, *self.beliefs.resume(rest, SCHEDULES[version]))

    def apply(self, moves: Indices) -> float:
        return -_apply(self.adjacency, self.cost, self.taken, self.degree, moves)

    def complete(self, deadline: float = math.inf) -> bool:
        if now() < deadline:
            _minimum_degree_rule(self.adjacency, self.cost, self.taken, self.degree, deadline)
        in_time = self.done
        _leave_out_in_turn(self.adjacency, self.taken, self.degree)
        return in_time

    def solution(self) -> Indices:
        return indices(np.flatnonzero(self.taken))

    def agrees(self, moves: Indices) -> Flags:
        return self.taken[moves[:, 0]] == (moves[:, 1] == TAKE)

    def adopt(self, solution: Indices) -> None:
        self.taken[solution], self.degree[:] = True, 0

    def partial_solution(self) -> PartialSolution:
        return PartialSolution(indices(self.taken), frozenset(), *extent(self.adjacency, self.degree > 0))

    def adds(self, moves: Indices) -> Flags:
        return moves[:, 1] == TAKE


@kernel
def take(adjacency: Adjacency, taken: Flags, degree: Indices, node: int) -> None:
    """Put a node in the cover, keeping `degree` the count of uncovered edges at each node."""
    taken[node] = True
    degree[node] = 0
    for arc in range(adjacency.offsets[node], adjacency.offsets[node + 1]):
        if degree[adjacency.neighbors[arc]] > 0:
            degree[adjacency.neighbors[arc]] -= 1


@kernel
def _apply(adjacency: Adjacency, cost: Reals, taken: Flags, degree: Indices, moves: Indices) -> float:
    spent = 0.0
    for move in range(len(moves)):
        node = moves[move, 0]
        if degree[node] == 0:
            continue
        if moves[move, 1] == TAKE:
            take(adjacency, taken, degree, node)
            spent += cost[node]
            continue
        for other in adjacency.neighbors[adjacency.offsets[node] : adjacency.offsets[node + 1]]:
            if not taken[other]:
                take(adjacency, taken, degree, other)
                spent += cost[other]
    return spent


@kernel
def _leave_out_in_turn(adjacency: Adjacency, taken: Flags, degree: Indices) -> None:
    """Reads only the arcs of the nodes that it leaves out."""
    for node in range(len(degree)):
        if degree[node] and not taken[node]:
            for arc in range(adjacency.offsets[node], adjacency.offsets[node + 1]):
                taken[adjacency.neighbors[arc]] = True
        degree[node] = 0


@kernel
def _minimum_degree_rule(adjacency: Adjacency, cost: Reals, taken: Flags, degree: Indices, deadline: float) -> None:
    """Leave out the node whose neighbours cost least for its weight, and repeat. O(edges log nodes).

    A node's key only falls, so its first entry off the heap is the current one.
    """
    offsets, neighbors = adjacency.offsets, adjacency.neighbors
    around = np.zeros(len(cost))
    for node in np.flatnonzero(degree):
        for other in neighbors[offsets[node] : offsets[node + 1]]:
            around[node] += cost[other] * (degree[other] > 0)
    heap = [(around[node] / cost[node], node) for node in np.flatnonzero(degree)]
    heapq.heapify(heap)
    uncovered = degree.sum() // 2
    while uncovered and now() < deadline:
        node = heapq.heappop(heap)[1]
        if degree[node] == 0:
            continue
        for other in neighbors[offsets[node] : offsets[node + 1]]:
            if taken[other]:
                continue
            uncovered -= degree[other]
            take(adjacency, taken, degree, other)
            for beyond in neighbors[offsets[other] : offsets[other + 1]]:
                if degree[beyond] > 0:
                    around[beyond] -= cost[other]
                    heapq.heappush(heap, (around[beyond] / cost[beyond], np.int64(beyond)))
