"""The shortest paths between the stops of a tour on roads, and the walk that they make of a tour."""

from dataclasses import dataclass

import numpy as np

from greedyq.problems.answers import membership
from greedyq.problems.base import Draft
from greedyq.problems.common.cities import Cities
from greedyq.problems.errors import InfeasibleError
from greedyq.problems.kernels.arrays import Indices, Reals, indices, reals
from greedyq.problems.libraries import csgraph, sparse
from greedyq.problems.limits import Limits

_SEARCH_ENTRIES = 2**21  # searches from several stops run in one call, up to this many (stop, node) pairs
# Estimates for one search, with the tracing of its paths.
_SEARCH_SECONDS_PER_NODE = 2e-7
_SEARCH_SECONDS_PER_WAY = 5e-9


@dataclass(frozen=True)
class RoadNetwork(Draft[Cities]):
    """A checked network whose shortest paths have not been searched yet. The first three fields are a CSR matrix."""

    lengths: Reals  # [ways]
    targets: Indices  # [ways], the node that each way leads to
    offsets: Indices  # [nodes + 1], where each node's ways begin
    stops: Indices | None  # the nodes of `visit`; None if every node is a stop
    start: int | None  # this and `end` are positions among the stops
    end: int | None
    closed: bool
    symmetric: bool
    max_steps: int  # the most nodes on all the paths together

    metric = "matrix"

    @property
    def size(self) -> int:
        return self._nodes if self.stops is None else len(self.stops)

    @property
    def edge_count(self) -> int:
        return self.size * (self.size - 1) // (2 if self.symmetric else 1)

    def traits(self) -> dict[str, float]:
        return {"nodes": self.size}

    @property
    def build_seconds(self) -> float:
        return self.size * (_SEARCH_SECONDS_PER_NODE * self._nodes + _SEARCH_SECONDS_PER_WAY * len(self.lengths))

    @property
    def junctions(self) -> Indices:
        """The nodes that are not stops. A walk numbers them in this order, after the stops."""
        return indices([] if self.stops is None else np.setdiff1d(np.arange(self._nodes), self.stops))

    def walk_nodes(self) -> int:
        """Estimate the nodes in a tour's walk from above: as if it went back to one stop after every other.

        Any real leg costs no more than that detour, but may have more nodes. So each node is also counted twice, as in
        a walk around a spanning tree.
        """
        stops = np.arange(self._nodes) if self.stops is None else self.stops
        between_ends = np.delete(stops, [end for end in (self.start, self.end) if end is not None])
        hub = int(between_ends[0] if len(between_ends) else stops[0])
        outward = _hops(self._roads, hub)
        back = outward if self.symmetric else _hops(self._roads.T.tocsr(), hub)
        return int(outward[stops].sum() + back[stops].sum()) + 2 * self._nodes

    def check(self, solution: Indices) -> None:
        check_tour(self, solution)

    def build(self) -> Cities:
        """Run one search from each stop."""
        roads = self._roads
        paths = None
        if self.stops is None:
            table, via = _between_all(roads)
        else:
            table, via, paths = _between_stops(roads, self.stops, Limits(edges=self.max_steps))
            paths[:, 0] = np.argsort(np.concatenate([self.stops, self.junctions]))[paths[:, 0]]
        if self.symmetric:
            table = np.minimum(table, table.T)  # the two directions' sums can round differently
        else:  # a leg without a path is one that no tour has: back to a path's start, or on from its end
            table[np.isinf(table)] = table.max(where=np.isfinite(table), initial=0)
        return Cities("matrix", reals(table), self.start, self.end, self.closed, via, paths)

    @property
    def _roads(self) -> "sparse.csr_array":
        return sparse.csr_array((self.lengths, self.targets, self.offsets), (self._nodes,) * 2)

    @property
    def _nodes(self) -> int:
        return len(self.offsets) - 1


def check_tour(cities: Cities | RoadNetwork, tour: Indices) -> None:
    """Raise InfeasibleError unless the tour has every city once, and begins and ends where it must."""
    if not (visited := membership(cities.size, tour)).all():
        raise InfeasibleError("the tour misses {}", int(visited.argmin()))
    if cities.start is not None and tour[0] != cities.start:
        raise InfeasibleError("the tour does not begin at {}", cities.start)
    if cities.end is not None and tour[-1] != cities.end:
        raise InfeasibleError("the path does not finish at {}", cities.end)


def direct_costs(roads: "sparse.csr_array") -> Reals:
    """The [nodes, nodes] costs of the direct ways, with a zero diagonal and infinity for no way."""
    ways, matrix = roads.tocoo(), np.full(roads.shape, np.inf)
    matrix[ways.coords] = ways.data
    np.fill_diagonal(matrix, 0)
    return matrix


def _hops(roads: "sparse.csr_array", origin: int) -> Indices:
    """The number of ways on the shortest path to each node, or 0 if there is none. By pointer jumping."""
    before = csgraph.dijkstra(roads, indices=origin, return_predecessors=True)[1]
    hops = indices(before >= 0)
    ancestor = np.where(before >= 0, before, origin)
    while (ancestor != origin).any():
        hops += hops[ancestor]
        ancestor = ancestor[ancestor]
    return hops


def _between_all(roads: "sparse.csr_array") -> tuple[Reals, Indices]:
    """Return the [cities, cities] cost matrix and the predecessor matrix `via`.

    `via[a, b]` is the city before b on a shortest path from a. Where a has a direct way to b, the entry is stored as
    its bitwise complement, so it is negative. Such a way keeps its own cost even if a detour is cheaper.
    """
    missing = np.isinf(matrix := direct_costs(roads))
    origins, via = np.flatnonzero(missing.any(axis=1)), np.full(roads.shape, -1, np.int32)
    shortest, via[origins] = csgraph.dijkstra(roads, indices=origins, return_predecessors=True)
    matrix[missing] = shortest[missing[origins]]
    via[origins] = np.where(missing[origins], via[origins], ~via[origins])
    return matrix, via


def _between_stops(roads: "sparse.csr_array", stops: Indices, limits: Limits) -> tuple[Reals, Indices, Indices]:
    """Return the [stops, stops] costs of the shortest paths, and the paths as `via` and `paths`.

    A row of `paths` is a node, and the row of the node before it on a path, or -1 if the path starts there. `via[a, b]`
    is the row at which the path from a to b ends.
    """
    matrix, via = np.empty((len(stops),) * 2), np.empty((len(stops),) * 2, np.int32)
    trees, rows, step = [], 0, max(1, _SEARCH_ENTRIES // roads.shape[0])
    for first in range(0, len(stops), step):
        costs, predecessors = csgraph.dijkstra(roads, indices=stops[first : first + step], return_predecessors=True)
        matrix[first : first + step] = costs[:, stops]
        for origin, before in enumerate(predecessors, first):
            nodes = _on_paths(before, stops)
            via[origin] = rows + np.searchsorted(nodes, stops)
            earlier = np.where(before[nodes] < 0, -1, rows + np.searchsorted(nodes, before[nodes]))
            trees.append(indices(np.column_stack([nodes, earlier])))
            limits.check(edges=(rows := rows + len(nodes)))
    return matrix, via, np.concatenate(trees)


def _on_paths(before: Indices, stops: Indices) -> Indices:
    """Return, in ascending order, the nodes on the paths to the stops in the shortest-path tree `before`."""
    found: set[int] = set()
    for node in stops.tolist():
        while node >= 0 and node not in found:
            found.add(node)
            node = before.item(node)
    return indices(sorted(found))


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
    """Expand the legs into one walk from the stop `first`, along the paths that `_between_stops` found."""
    walk = [first]
    for origin, stop in legs:
        row, backwards = via[origin, stop], []
        while paths[row, 1] >= 0:
            backwards.append(paths[row, 0])
            row = paths[row, 1]
        walk.extend(reversed(backwards))
    return indices(walk)
