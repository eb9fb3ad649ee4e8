"""Costs given by edges, or by a matrix with gaps, where a pair with no direct way costs its shortest path."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from greedyq.problems.common.cities import Cities
from greedyq.problems.common.edge_rules import simple_edges
from greedyq.problems.common.shortest_paths import RoadNetwork, direct_costs
from greedyq.problems.errors import InputError, quoted
from greedyq.problems.kernels.arrays import Indices, Reals, indices, reals
from greedyq.problems.libraries import csgraph, sparse
from greedyq.problems.limits import Limits
from greedyq.problems.source import Source


class Route(NamedTuple):
    """A tour's ends, as nodes. A field is None if the user did not set it."""

    start: int | None
    end: int | None  # which makes the tour an open path
    closed: bool | None


def cities_of(source: Source, stops: Indices | None, route: Route, limits: Limits) -> Cities | RoadNetwork:
    """Check the roads, and search their shortest paths unless that would take more than `limits.build_seconds`.

    With `stops`, the source keeps only those, and as junctions the other nodes that a walk may pass through.
    """
    size, ends = len(source.labels), (route.start, route.end, bool(route.closed))
    if stops is not None:
        limits.check_matrix(len(stops), "the table of shortest paths")
    elif source.matrix is None:
        try:
            limits.check_matrix(size, "the table of shortest paths")
        except InputError as error:
            raise InputError(f"{error}; if only some of the nodes are stops, list them in `visit`") from None
    if source.matrix is None:
        roads = _network(source)
        missing = size * (size - 1) - roads.nnz
        if stops is None and not missing:
            return Cities("matrix", reals(direct_costs(roads)), *ends)
    else:
        missing = np.count_nonzero(np.isinf(matrix := _both_triangles(source, source.matrix)))
        if stops is None and not missing:
            return Cities("matrix", reals(matrix), *ends)
        roads = _finite_entries(matrix)
    symmetric, all_stops = _is_symmetric(roads), indices(np.arange(size)) if stops is None else stops
    _check_roads(source, roads, all_stops)
    if not symmetric:
        _check_directions(source, roads, all_stops, route)
    network = RoadNetwork(roads.data, roads.indices, roads.indptr, stops, *ends, symmetric, limits.edges)
    source.walk_nodes = network.walk_nodes()
    if stops is None:
        count = missing // (1 + symmetric)
        source.warnings.append(f"Pairs without a direct way ({count:,}) cost their shortest path; see `walk`.")
        return network if network.build_seconds > limits.build_seconds else network.build()
    if network.build_seconds > limits.build_seconds:
        source.keep_only(stops, network.junctions)
        return network
    cities, junctions = _without_unused_junctions(network.build())
    source.keep_only(stops, network.junctions[junctions])
    return cities


def _without_unused_junctions(cities: Cities) -> tuple[Cities, Indices]:
    """Number only the junctions that are on some path. Also returns which those are."""
    assert cities.paths is not None
    used, numbers = np.unique(cities.paths[:, 0], return_inverse=True)  # every stop is on a path, so keeps its number
    paths = indices(np.column_stack([numbers, cities.paths[:, 1]]))
    return replace(cities, paths=paths), used[cities.size :] - cities.size


def _network(source: Source) -> "sparse.csr_array":
    """Return the cheapest direct way from each node to each other, and settle `source.directed`."""
    if source.directed is None and (pair := _pair_that_differs(source)):
        source.directed = True
        source.warnings.append(
            f"Costs differ by direction, as between {pair}, so each edge runs one way. If not, set directed=false."
        )
    if source.weights is not None and source.edges is not None:
        _refuse_minus_one(source.weights[source.edges[:, 0] != source.edges[:, 1]])
    one_way = source.directed = bool(source.directed)
    repeats_mean = "keep their cheapest cost" + "; if each runs one way, set directed=true" * (not one_way)
    edges, weights = simple_edges(source, "tsp", np.minimum, repeats_mean, "were ignored", one_way=one_way)
    if source.weights is None and len(edges):
        source.warnings.append("The edges have no weights, so each costs 1.")
    edges, weights = edges[np.isfinite(weights)], weights[np.isfinite(weights)]
    if not one_way:
        edges, weights = np.concatenate([edges, edges[:, ::-1]]), np.tile(weights, 2)
    return sparse.csr_array((weights, tuple(edges.T)), (len(source.labels),) * 2)


def _refuse_minus_one(costs: Reals) -> None:
    """Many programs write -1 for no way. Read as a cost, it would put every such leg in the tour."""
    if costs.min(initial=0) == -1 and not ((costs < 0) & (costs != -1)).any():
        raise InputError(
            "the only negative cost is -1, which may mean no direct way: if so, leave those costs empty or null, and "
            "if not, add 1 to every cost"
        )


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
    _refuse_minus_one(matrix)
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
    if np.count_nonzero(matrix == 0) - len(matrix) > matrix.size / 10:
        source.warnings.append("Entries of 0 were read as free legs. If they mean no direct way, leave them empty.")
    if source.directed is False and (matrix != matrix.T).any():
        source.warnings.append(
            "Where the two directions differ, the cheaper holds for both, since `directed` is false."
        )
        return np.minimum(matrix, matrix.T)
    return matrix


def _finite_entries(matrix: Reals) -> "sparse.csr_array":
    ends = np.nonzero(np.isfinite(matrix))
    return sparse.csr_array((matrix[ends], ends), matrix.shape)


def _is_symmetric(roads: "sparse.csr_array") -> bool:
    """Compare the stored entries, since a way that costs 0 is not the same as no way."""
    there, back = roads.sorted_indices(), roads.T.tocsr().sorted_indices()
    return all(np.array_equal(getattr(there, part), getattr(back, part)) for part in ("indptr", "indices", "data"))


def _check_roads(source: Source, roads: "sparse.csr_array", stops: Indices) -> None:
    part_of = csgraph.connected_components(roads, directed=False)[1][stops]
    if (apart := part_of != part_of[0]).any():
        one, other = (quoted(source.label(stops[at])) for at in (0, apart.argmax()))
        parts = len(np.unique(part_of))
        raise InputError(f"the graph is not connected: it has {parts:,} parts, and no path from {one} to {other}")
    if roads.data.min(initial=0) < 0:
        raise InputError("missing pairs cost their shortest path, which negative edge weights leave undefined")


def _check_directions(source: Source, roads: "sparse.csr_array", stops: Indices, route: Route) -> None:
    """Require a path for every leg that a tour could have. A path never returns to its start, or leaves its end.

    It is enough that one stop between the two ends can reach every target, and can be reached from every origin.
    """
    origins = np.delete(stops, [] if route.end is None else [route.end])
    targets = np.delete(stops, [] if route.closed or route.start is None else [route.start])
    if not len(origins):
        return
    between = origins[np.isin(origins, targets)]
    hub = between[0] if len(between) else origins[0]
    for ways, needed, order in ((roads, targets, 1), (roads.T.tocsr(), origins, -1)):
        if len(
            unreached := needed[~np.isin(needed, csgraph.breadth_first_order(ways, hub, return_predecessors=False))]
        ):
            one, other = (quoted(source.label(node)) for node in (hub, unreached[0])[::order])
            raise InputError(
                f"the one-way edges do not connect the stops: there is no path from {one} to {other}; "
                "if the edges run both ways, set directed=false"
            )
