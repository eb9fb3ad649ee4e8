"""Chooses and runs the local search that takes turns with annealing on a vertex cover's core."""

from collections.abc import Callable, Iterator

import numpy as np

from greedyq.problems.graph import Graph
from greedyq.problems.kernels.arrays import Flags
from greedyq.problems.kernels.rng import RngState
from greedyq.solvers.budget import Budget
from greedyq.solvers.common.fixed_point import IntWeights
from greedyq.solvers.vertex_cover import penalties, weighting

_MIN_DENSE_DEGREE = 16
_PENALTY_STEPS = 8000  # of one call
# The search with penalties gets a few calls, and a few more each time that it comes near the best cover.
_FIRST_CALLS, _CALLS_PER_MATCH, _NEAR_NODES = 4, 2, 2
_WEIGHTING_STEPS = 200_000  # of one call, at least
_WEIGHTING_STEPS_PER_WORK = 300


def local_search(
    graph: Graph, weight: IntWeights, best: Callable[[], Flags], budget: Budget, rng_state: RngState
) -> Iterator[Flags]:
    """Yield covers, as `Core.local_search` does. On a dense graph that neither search suits, it yields none."""
    if 2 * graph.edge_count < _MIN_DENSE_DEGREE * graph.size:
        yield from _edge_weighting(graph, weight, best, budget, rng_state)
    elif graph.size <= penalties.MAX_NODES and not np.ptp(weight):
        yield from _node_penalties(graph, best, budget, rng_state)


def _node_penalties(graph: Graph, best: Callable[[], Flags], budget: Budget, rng_state: RngState) -> Iterator[Flags]:
    walk, calls_left = penalties.walk_on(graph), _FIRST_CALLS
    while calls_left:
        cover = penalties.search(walk, rng_state, _PENALTY_STEPS)
        budget.work += _PENALTY_STEPS * (0.05 + graph.size / 10_000)
        calls_left += _CALLS_PER_MATCH * bool(cover.sum() <= best().sum() + _NEAR_NODES) - 1
        yield cover


def _edge_weighting(
    graph: Graph, weight: IntWeights, best: Callable[[], Flags], budget: Budget, rng_state: RngState
) -> Iterator[Flags]:
    """Starts again from the best cover whenever annealing has improved that."""
    inverse_weight, steps, known = 1.0 / np.maximum(weight, 1), max(_WEIGHTING_STEPS, 2 * graph.edge_count), np.inf
    while lightest := int(weight @ best()):
        if lightest < known:
            walk = weighting.walk_from(graph.edges, weight, best())
        weighting.swap(graph.adjacency, graph.edges, weight, inverse_weight, walk, rng_state, lightest, steps)
        budget.work += steps / _WEIGHTING_STEPS_PER_WORK
        cover = weighting.repaired(walk, graph.edges)
        known = min(lightest, int(weight @ cover))
        yield cover
