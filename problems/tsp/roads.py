"""A TSP given by edges, or by a matrix with gaps, where a pair with no direct way costs its shortest path."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, dijkstra

from greedyq.problems.base import Route
from greedyq.problems.common.edge_rules import simple_edges
from greedyq.problems.errors import InputError, quoted
from greedyq.problems.kernels.arrays import Indices, Reals, indices
from greedyq.problems.limits import Limits
from greedyq.problems.source import Source

_SEARCH_ENTRIES = 2**21  # searches from several stops run in one call, up to this many (stop, node) pairs


def cost_matrix(source: Source, route: Route, limits: Limits) -> tuple[Reals, Indices | None]:
    """Return the [cities, cities] cost matrix and the predecessor matrix `via`, which is None if no pair is missing.

    `via[a, b]` is the city before b on a shortest path from a. Where a has a direct way to b, the entry is stored as
    its bitwise complement, so it is negative. Such a way keeps its own cost even if a detour is cheaper.
    """
    size = len(source.labels)
    if source.matrix is not None:
        matrix = _both_triangles(source, source.matrix)
    else:
        try:
            limits.check_matrix(size, "the table of shortest paths")
        except InputError as error:
            raise InputError(f"{error}; if only some of the nodes are stops, list them in `visit`") from None
        ways, matrix = _network(source).tocoo(), np.full((size, size), np.inf)
        matrix[ways.coords] = ways.data
        np.fill_diagonal(matrix, 0)
    if not (missing := np.isinf(matrix)).any():
        return matrix, None
    symmetric, origins = bool((matrix == matrix.T).all()), np.flatnonzero(missing.any(axis=1))
    roads = _finite_entries(matrix)
    _check_roads(source, roads, indices(np.arange(size)))
    via = np.full((size, size), -1, np.int32)
    shortest, via[origins] = dijkstra(roads, indices=origins, return_predecessors=True)
    matrix[missing] = shortest[missing[origins]]
    via[origins] = np.where(missing[origins], via[origins], ~via[origins])
    count = int(missing.sum()) // (1 + symmetric)
    source.warnings.append(f"Pairs without a direct way ({count:,}) cost their shortest path; see `walk`.")
    return _finished(matrix, symmetric, source, indices(np.arange(size)), route), via


def between_stops(source: Source, stops: Indices, route: Route, limits: Limits) -> tuple[Reals, Indices, Indices]:
    """Return the [stops, stops] costs of the shortest paths, and the paths as `via` and `paths`. One search per stop.

    A row of `paths` is a node, and the row of the node before it on a path, or -1 if the path starts there. `via[a, b]`
    is the row at which the path from a to b ends. The source keeps the stops, and as junctions the paths' other nodes.
    """
    limits.check_matrix(len(stops), "the table of shortest paths")
    roads = _network(source) if source.matrix is None else _finite_entries(_both_triangles(source, source.matrix))
    _check_roads(source, roads, stops)
    matrix, via = np.empty((len(stops),) * 2), np.empty((len(stops),) * 2, np.int32)
    trees, rows, step = [], 0, max(1, _SEARCH_ENTRIES // len(source.labels))
    for first in range(0, len(stops), step):
        costs, predecessors = dijkstra(roads, indices=stops[first : first + step], return_predecessors=True)
        matrix[first : first + step] = costs[:, stops]
        for origin, before in enumerate(predecessors, first):
            nodes = _on_paths(before, stops)
            via[origin] = rows + np.searchsorted(nodes, stops)
            earlier = np.where(before[nodes] < 0, -1, rows + np.searchsorted(nodes, before[nodes]))
            trees.append(indices(np.column_stack([nodes, earlier])))
            limits.check(edges=(rows := rows + len(nodes)))
    matrix = _finished(matrix, _is_symmetric(roads), source, stops, route)

    paths = np.concatenate(trees)
    junctions = indices(np.setdiff1d(paths[:, 0], stops))
    number = np.zeros(len(source.labels), np.int32)
    number[np.concatenate([stops, junctions])] = np.arange(len(stops) + len(junctions))
    paths[:, 0] = number[paths[:, 0]]
    source.keep_only(stops, junctions)
    return matrix, via, paths


def _on_paths(before: Indices, stops: Indices) -> Indices:
    """Return, in ascending order, the nodes on the paths to the stops in the shortest-path tree `before`."""
    found: set[int] = set()
    for node in stops.tolist():
        while node >= 0 and node not in found:
            found.add(node)
            node = before.item(node)
    return indices(sorted(found))


def _network(source: Source) -> csr_array:
    """Return the cheapest direct way from each node to each other, and settle `source.directed`."""
    if source.directed is None and (pair := _pair_that_differs(source)):
        source.directed = True
        source.warnings.append(
            f"Costs differ by direction, as between {pair}, so each edge runs one way. If not, set directed=false."
        )
    one_way = bool(source.directed)
    repeats_mean = "keep their cheapest cost" + "; if each runs one way, set directed=true" * (not one_way)
    edges, weights = simple_edges(source, "tsp", np.minimum, repeats_mean, "were ignored", one_way=one_way)
    if source.weights is None and len(edges):
        source.warnings.append("The edges have no weights, so each costs 1.")
    if not one_way:
        edges, weights = np.concatenate([edges, edges[:, ::-1]]), np.tile(weights, 2)
    return csr_array((weights, tuple(edges.T)), (len(source.labels),) * 2)


def _pair_that_differs(source: Source) -> str | None:
    """Name two nodes whose cheapest edge costs more in one direction than in the other, if there are any."""
    if source.edges is None or source.weights is None:
        return None
    size, by_cost = np.int64(len(source.labels)), np.argsort(source.weights)
    keys, first = np.unique((source.edges[:, 0] * size + source.edges[:, 1])[by_cost], return_index=True)
    cheapest = source.weights[by_cost[first]]
    _, there, back = np.intersect1d(keys, keys % size * size + keys // size, assume_unique=True, return_indices=True)
    differing = keys[there[cheapest[there] != cheapest[back]]]
    return " and ".join(quoted(source.label(node)) for node in divmod(differing[0], size)) if len(differing) else None


def _both_triangles(source: Source, matrix: Reals) -> Reals:
    """Return the matrix with a zero diagonal and infinity for no way. An empty or zero triangle mirrors the other."""
    np.fmin(matrix, np.inf, out=matrix)  # replaces NaN
    np.fill_diagonal(matrix, 0)
    if source.directed or len(matrix) < 2:
        return matrix
    for view, side in ((matrix, "lower"), (matrix.T, "upper")):
        if (filler := view[1, 0]) == np.inf or (filler == 0 and len(matrix) > 2):
            below = np.tri(len(matrix), k=-1, dtype=np.bool_)
            if (view[below] == filler).all() and 2 * np.count_nonzero(view.T[below] != filler) > below.sum() * (
                filler == 0
            ):
                view[below] = view.T[below]
                source.warnings.append(
                    f"The matrix's {side} triangle is {'empty' if filler else 'all zeros'}, so each cost holds in both "
                    "directions. If not, set directed=true."
                )
    if matrix.min() == -1 and not ((matrix < 0) & (matrix != -1)).any():
        source.warnings.append("Entries of -1 were read as costs. If they mean no direct way, leave them empty.")
    if np.count_nonzero(matrix == 0) - len(matrix) > matrix.size / 10:
        source.warnings.append("Entries of 0 were read as free legs. If they mean no direct way, leave them empty.")
    if source.directed is False and (matrix != matrix.T).any():
        source.warnings.append(
            "Where the two directions differ, the cheaper holds for both, since `directed` is false."
        )
        return np.minimum(matrix, matrix.T)
    return matrix


def _finite_entries(matrix: Reals) -> csr_array:
    ends = np.nonzero(np.isfinite(matrix))
    return csr_array((matrix[ends], ends), matrix.shape)


def _is_symmetric(roads: csr_array) -> bool:
    """Compare the stored entries, since a way that costs 0 is not the same as no way."""
    there, back = roads.sorted_indices(), roads.T.tocsr().sorted_indices()
    return all(np.array_equal(getattr(there, part), getattr(back, part)) for part in ("indptr", "indices", "data"))


def _check_roads(source: Source, roads: csr_array, stops: Indices) -> None:
    part_of = connected_components(roads, directed=False)[1][stops]
    if (apart := part_of != part_of[0]).any():
        one, other = (quoted(source.label(stops[at])) for at in (0, apart.argmax()))
        parts = len(np.unique(part_of))
        raise InputError(f"the graph is not connected: it has {parts:,} parts, and no path from {one} to {other}")
    if roads.data.min(initial=0) < 0:
        raise InputError("missing pairs cost their shortest path, which negative edge weights leave undefined")


def _finished(matrix: Reals, symmetric: bool, source: Source, stops: Indices, route: Route) -> Reals:
    """Require a path for every leg that a tour could have. A path never returns to its start, or leaves its end."""
    if symmetric:
        return np.minimum(matrix, matrix.T)  # the two directions' sums can round differently
    needed = np.isinf(matrix)
    if not route.closed and route.start is not None:
        needed[:, route.start] = False
    if route.end is not None:
        needed[route.end] = False
    if needed.any():
        one, other = (quoted(source.label(stops[at])) for at in np.argwhere(needed)[0])
        raise InputError(
            f"the one-way edges do not connect the stops: there is no path from {one} to {other}; "
            "if the edges run both ways, set directed=false"
        )
    return np.where(np.isinf(matrix), matrix.max(where=np.isfinite(matrix), initial=0), matrix)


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


def follow(via: Indices, paths: Indices, first: int, legs: Indices) -> Indices:
    """Expand the legs into one walk from the stop `first`, along the paths that `between_stops` found."""
    walk = [first]
    for origin, stop in legs:
        row, backwards = via[origin, stop], []
        while paths[row, 1] >= 0:
            backwards.append(paths[row, 0])
            row = paths[row, 1]
        walk.extend(reversed(backwards))
    return indices(walk)
