"""The classic greedy rules for vertex cover."""

import heapq
import math
from collections.abc import Iterator

import numpy as np

from greedyq.problems.graph import Adjacency, Graph
from greedyq.problems.kernels.arrays import Flags, Indices, Reals, indices
from greedyq.problems.kernels.clock import now
from greedyq.problems.kernels.jit import kernel
from greedyq.problems.vertex_cover.environment import VertexCoverEnvironment, take
from greedyq.solvers.base import Answer, SkippedError, SolverContext
from greedyq.solvers.common.greedy import finish_by

_SETUP_TIME_FACTOR = 3  # a rule needs this many times the problem's estimated setup time
_GRACE_SECONDS = 0.05  # the solver is skipped if that time exceeds the time limit by more than this


def edge_greedy(context: SolverContext[Graph]) -> Answer:
    """Repeatedly take both ends of the uncovered edge of largest total degree."""
    graph = context.instance
    if np.ptp(graph.node_weights):
        raise SkippedError("this heuristic ignores node weights")
    environment = _new_environment(context)
    _maximum_edge_degree_rule(
        graph.adjacency, _without_loops(graph), environment.taken, environment.degree, finish_by(context)
    )
    return _finish(environment)


def node_greedy(context: SolverContext[Graph]) -> Answer:
    """Repeatedly take the node that covers the most uncovered edges per unit of weight (Chvatal, 1979)."""
    environment = _new_environment(context)
    _maximum_degree_rule(
        context.instance.adjacency, environment.weight, environment.taken, environment.degree, finish_by(context)
    )
    return _finish(environment)


def edge_steps(graph: Graph, environment: VertexCoverEnvironment) -> Iterator[Indices]:
    """Apply `edge_greedy`'s moves to the environment one at a time, yielding the two nodes that each takes."""
    return _replay(
        environment,
        _maximum_edge_degree_rule(
            graph.adjacency, _without_loops(graph), environment.taken.copy(), environment.degree.copy(), math.inf
        ),
    )


def node_steps(graph: Graph, environment: VertexCoverEnvironment) -> Iterator[Indices]:
    """Apply `node_greedy`'s moves to the environment one at a time, yielding the node that each takes."""
    order = _maximum_degree_rule(
        graph.adjacency, environment.weight, environment.taken.copy(), environment.degree.copy(), math.inf
    )
    return _replay(environment, order[:, None])


def _replay(environment: VertexCoverEnvironment, order: Indices) -> Iterator[Indices]:
    for nodes in order:
        for node in nodes.tolist():
            take(environment.adjacency, environment.taken, environment.degree, node)
        yield nodes


def _without_loops(graph: Graph) -> Indices:
    return indices(graph.edges[graph.edges[:, 0] != graph.edges[:, 1]])


def _new_environment(context: SolverContext[Graph]) -> VertexCoverEnvironment:
    setup = context.problem.time_estimate(context.instance).setup
    context.require(_SETUP_TIME_FACTOR * setup - _GRACE_SECONDS, "a graph of this size")
    return VertexCoverEnvironment(context.instance)


def _finish(environment: VertexCoverEnvironment) -> Answer:
    in_time = environment.complete(deadline=0.0)
    return Answer(environment.solution(), cut_short=not in_time)


@kernel
def _maximum_edge_degree_rule(
    adjacency: Adjacency, edges: Indices, taken: Flags, degree: Indices, deadline: float
) -> Indices:
    """Run `edge_greedy`'s rule, and return the edges taken, in order.

    Edges are kept in a bucket queue by total degree. Totals only decrease, so an edge with a stale total is moved to a
    lower bucket when it is popped.
    """
    first = np.full(2 * degree.max() + 1, -1, np.int32)
    next_edge, order, count = np.empty(len(edges), np.int32), np.empty((len(taken), 2), np.int32), 0
    for edge in range(len(edges) - 1, -1, -1):
        total = degree[edges[edge, 0]] + degree[edges[edge, 1]]
        next_edge[edge], first[total] = first[total], edge
    for bucket in range(len(first) - 1, 1, -1):
        while first[bucket] >= 0 and (first[bucket] % 64 or now() < deadline):
            edge = first[bucket]
            first[bucket] = next_edge[edge]
            one, other = edges[edge, 0], edges[edge, 1]
            total = degree[one] + degree[other]
            if taken[one] or taken[other]:
                continue
            if total < bucket:
                next_edge[edge], first[total] = first[total], edge
            else:
                take(adjacency, taken, degree, one)
                take(adjacency, taken, degree, other)
                order[count, 0], order[count, 1], count = one, other, count + 1
    return order[:count]


@kernel
def _maximum_degree_rule(
    adjacency: Adjacency, weight: Reals, taken: Flags, degree: Indices, deadline: float
) -> Indices:
    """Run `node_greedy`'s rule, and return the nodes taken, in order. O(edges log nodes).

    A node's key, weight / degree, only increases, so a node with a stale key is pushed back when it is popped.
    """
    heap = [(weight[node] / degree[node], node) for node in np.flatnonzero(degree)]
    heapq.heapify(heap)
    order, count = np.empty(len(taken), np.int32), 0
    while heap and now() < deadline:
        key, node = heapq.heappop(heap)
        if degree[node] == 0:
            continue
        if key < weight[node] / degree[node]:
            heapq.heappush(heap, (weight[node] / degree[node], node))
        else:
            take(adjacency, taken, degree, int(node))
            order[count], count = node, count + 1
    return order[:count]
