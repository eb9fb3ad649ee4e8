"""A TSP given by edges, where a missing pair costs its shortest path."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, dijkstra

from greedyq.problems.common.edge_rules import simple_edges
from greedyq.problems.errors import InputError, quoted
from greedyq.problems.kernels.arrays import Indices, Reals, indices
from greedyq.problems.limits import Limits
from greedyq.problems.source import Source


def cost_matrix(source: Source, limits: Limits) -> tuple[Reals, Indices | None]:
    """Return the [cities, cities] cost matrix and the predecessor matrix `via`, which is None for a complete graph.

    `via[a, b]` is the city before b on a shortest path from a. Where a and b share an edge, the entry is stored as its
    bitwise complement, so it is negative. Such an edge keeps its own cost even if a detour is cheaper.
    """
    size = len(source.labels)
    limits.check_matrix(size, "the table of shortest paths")
    edges, weights = simple_edges(source, "tsp", np.minimum, "keep their cheapest cost", "were ignored")
    if source.weights is None and len(edges):
        source.warnings.append("The edges have no weights, so each costs 1.")
    tails, heads = np.concatenate([edges, edges[:, ::-1]]).T
    weights = np.tile(weights, 2)
    missing = size * (size - 1) // 2 - len(edges)
    matrix, via = np.zeros((size, size)), None
    if missing:
        roads = csr_array((weights, (tails, heads)), (size, size))
        part_count, part_of = connected_components(roads)
        if part_count > 1:
            one, other = quoted(source.label(0)), quoted(source.label(int(np.argmax(part_of != part_of[0]))))
            raise InputError(
                f"the graph is not connected: it has {part_count:,} parts, and no path from {one} to {other}"
            )
        if weights.min() < 0:
            raise InputError("missing pairs cost their shortest path, which negative edge weights leave undefined")
        matrix, via = dijkstra(roads, return_predecessors=True)
        matrix = np.minimum(matrix, matrix.T)  # the two directions' sums can round differently
        via[tails, heads] = ~via[tails, heads]
        source.warnings.append(f"Pairs without an edge ({missing:,}) cost their shortest path; see `walk`.")
    matrix[tails, heads] = weights
    return matrix, via


def expand(via: Indices, legs: Indices) -> Indices:
    """Expand the legs into one walk along the input's edges: a leg without an edge becomes its shortest path."""
    walk = [legs[0, 0]]
    for origin, city in legs:
        backwards = [city]
        if via[origin, city] >= 0:
            while (city := max(via[origin, city], ~via[origin, city])) != origin:
                backwards.append(city)
        walk.extend(reversed(backwards))
    return indices(walk)
