"""Vertex cover as a Markov decision process on the uncovered edges."""

import math

import numpy as np

from greedyq.problems.common.belief_propagation import MessageCache
from greedyq.problems.environment import Environment, Observation, PartialSolution
from greedyq.problems.graph import Adjacency, Graph, extent, induce
from greedyq.problems.kernels.arrays import Flags, Indices, Reals, indices, wide
from greedyq.problems.kernels.clock import now
from greedyq.problems.kernels.heap import ABSENT, heap_of, pop, update
from greedyq.problems.kernels.jit import kernel
from greedyq.problems.vertex_cover import features
from greedyq.problems.vertex_cover.belief_propagation import SCHEDULES
from greedyq.problems.vertex_cover.cliques import partition
from greedyq.problems.vertex_cover.features import TAKE

_MIN_WEIGHT = 1e-30  # as a fraction of the mean weight; prevents division by zero
_STEPS_PER_CLOCK = 16  # greedy steps between two checks of the deadline


class VertexCoverEnvironment(Environment):
    """Builds a vertex cover by deciding one node at a time.

    State: the nodes in the cover, and the residual graph of the edges that are still uncovered. Nodes with self-loops
    start in the cover. The episode ends when every edge is covered.
    Actions: for any node with an uncovered edge, TAKE it into the cover, or LEAVE it out and take all its neighbours. A
    move is (node, TAKE or LEAVE).
    Reward: minus the weight added to the cover, in units of the mean node weight.
    """

    observation_specs = features.OBSERVATION_SPECS
    mutable = ("message_cache", "taken", "degree")

    def __init__(self, graph: Graph) -> None:
        self.adjacency, self.message_cache = graph.adjacency, MessageCache()
        self.weight = np.maximum(graph.node_weights / (graph.node_weights.sum() / graph.size or 1.0), _MIN_WEIGHT)
        self.taken = np.zeros(graph.size, np.bool_)  # [nodes]: whether the node is in the cover
        self.degree = np.diff(self.adjacency.offsets)  # [nodes]: the number of uncovered edges at the node
        if len(self.adjacency.neighbors) < 2 * graph.edge_count:  # the adjacency lists omit self-loops
            looped = graph.edges[graph.edges[:, 0] == graph.edges[:, 1], 0]
            self.apply(indices(np.column_stack([looped, np.full_like(looped, TAKE)])))
            self.taken[looped] = True

    @property
    def done(self) -> bool:
        return not np.count_nonzero(self.degree)

    def _observe(self) -> Observation:
        nodes, residual = induce(self.adjacency, self.degree > 0)
        version = self.observation_spec.version
        clique = partition(residual) if version >= 3 else indices(np.arange(len(nodes)))
        return features.observe(
            nodes, residual, self.weight[nodes], clique, *self.message_cache.resume(residual, SCHEDULES[version])
        )

    def apply(self, moves: Indices) -> float:
        return -_apply(self.adjacency, self.weight, self.taken, self.degree, moves)

    def complete(self, deadline: float = math.inf) -> bool:
        if now() < deadline:
            _minimum_degree_rule(self.adjacency, self.weight, self.taken, self.degree, deadline)
        in_time = self.done
        _leave_out_in_index_order(self.adjacency, self.taken, self.degree)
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
    """Put a node in the cover, and update `degree`, the number of uncovered edges at each node."""
    taken[node] = True
    degree[node] = 0
    for arc in range(adjacency.offsets[node], adjacency.offsets[node + 1]):
        if degree[adjacency.neighbors[arc]] > 0:
            degree[adjacency.neighbors[arc]] -= 1


@kernel
def _apply(adjacency: Adjacency, weight: Reals, taken: Flags, degree: Indices, moves: Indices) -> float:
    """Make each move whose node still has an uncovered edge, and return the weight added to the cover."""
    spent = 0.0
    for move in range(len(moves)):
        node = moves[move, 0]
        if degree[node] == 0:
            continue
        if moves[move, 1] == TAKE:
            take(adjacency, taken, degree, node)
            spent += weight[node]
            continue
        for other in adjacency.neighbors[adjacency.offsets[node] : adjacency.offsets[node + 1]]:
            if not taken[other]:
                take(adjacency, taken, degree, other)
                spent += weight[other]
    return spent


@kernel
def _leave_out_in_index_order(adjacency: Adjacency, taken: Flags, degree: Indices) -> None:
    """Finish the cover: leave out each undecided node and take its neighbours. Reads only the left-out nodes' arcs."""
    for node in range(len(degree)):
        if degree[node] and not taken[node]:
            for arc in range(adjacency.offsets[node], adjacency.offsets[node + 1]):
                taken[adjacency.neighbors[arc]] = True
        degree[node] = 0


@kernel
def _minimum_degree_rule(adjacency: Adjacency, weight: Reals, taken: Flags, degree: Indices, deadline: float) -> None:
    """Repeatedly leave out the node with the lowest ratio of its neighbours' weight to its own. O(edges log nodes)."""
    offsets, neighbors = adjacency.offsets.view(np.uint32), adjacency.neighbors.view(np.uint32)
    neighbor_cost, ratio, undecided, left = np.zeros(len(weight)), np.empty(len(weight)), degree > 0, 0
    for node in range(len(weight)):
        ratio[node] = ABSENT
        if undecided[node]:
            for arc in range(offsets[node], offsets[node + 1]):
                neighbor_cost[node] += weight[neighbors[arc]] * undecided[neighbors[arc]]
            ratio[node], left = neighbor_cost[node] / weight[node], left + 1
    queue, step = heap_of(ratio), 0
    while left and (step % _STEPS_PER_CLOCK or now() < deadline):
        node = wide(pop(queue))
        undecided[node], left, step = False, left - 1, step + 1
        for arc in range(offsets[node], offsets[node + 1]):
            other = neighbors[arc]
            if not undecided[other]:
                continue
            taken[other], undecided[other], left = True, False, left - 1
            update(queue, other, ABSENT)
            for onward in range(offsets[other], offsets[other + 1]):
                second = neighbors[onward]
                if undecided[second]:
                    neighbor_cost[second] -= weight[other]
                    update(queue, second, neighbor_cost[second] / weight[second])
    for node in range(len(weight)):
        degree[node] = 0
        if undecided[node]:
            for arc in range(offsets[node], offsets[node + 1]):
                degree[node] += undecided[neighbors[arc]]
