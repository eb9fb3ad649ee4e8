"""The symmetric round trip with forced edges that every variant of the TSP reduces to."""

from functools import cached_property

import numpy as np

from greedyq.problems.common.cities import Cities, Metric
from greedyq.problems.kernels.arrays import Indices, Reals, indices
from greedyq.problems.tsp.candidates import NEAREST, Neighborhoods, distinct

_MAX_LANDMARKS = 16  # cities sampled to find a central city
_MAX_SCALED_COST = 1e15  # in multiples of `Circuit.unit`; the kernels need costs that are finite even in float32

# Generous time estimates for `Circuit.nearest` and `Circuit.candidates`.
_NEAREST_SECONDS_PER_ENTRY = 2e-8  # per entry of a cost matrix
_CANDIDATES_SECONDS_PER_ENTRY = 4e-8
_NEAREST_SECONDS_PER_NODE = 6e-6  # where the cities have coordinates
_CANDIDATES_SECONDS_PER_2D_NODE = 2e-5
_CANDIDATES_SECONDS_PER_3D_NODE = 8e-5


class Circuit:
    """A TSP instance as a symmetric round trip through `size` nodes, with some edges forced into the tour.

    The first `real_node_count` nodes stand for cities. If the instance asks for a path, the remaining nodes stand for a
    virtual city that closes the path at no cost. Forced edges join it to a fixed start or end.

    With symmetric costs a city is one node. Otherwise city i becomes an entry node 2i and an exit node 2i + 1, joined
    by a forced edge, and every other edge must join an exit to an entry (Jonker and Volgenant, 1983).

    A cost matrix is shifted to start at 0, and all costs are scaled to about 1. Neither changes which of two tours is
    shorter: a tour's true cost is `unit` times the sum of its `costs`, plus the sum of `shifts`.
    """

    def __init__(self, cities: Cities, hilbert: bool = True) -> None:
        self._cities = cities
        self.nodes_per_city = nodes_per_city = 1 if cities.symmetric else 2
        self.real_node_count = cities.size * nodes_per_city
        self.size = self.real_node_count + nodes_per_city * (not cities.closed)

        forced = [(entry, entry + 1) for entry in range(0, self.size, 2)] if nodes_per_city == 2 else []
        if not cities.closed and cities.start is not None:
            forced.append((self.size - 1, cities.start * nodes_per_city))
        if cities.end is not None:
            forced.append((cities.end * nodes_per_city + nodes_per_city - 1, self.real_node_count))
        self.forced = indices(forced).reshape(-1, 2)  # [forced edges, 2]

        self.shifted_cities, self.shifts = _reduced(cities)  # the cities with shifted costs, and the amounts subtracted
        input_legs = cities.legs(indices(np.arange(cities.size)))
        self.unit = (
            self.shifted_cities.costs(input_legs).sum() / cities.size or np.ptp(self.shifted_cities.table) or 1.0
        )
        if cities.code == Metric.MATRIX:
            self.unit = max(self.unit, self.shifted_cities.table.max() / _MAX_SCALED_COST)
        self._neighborhoods = Neighborhoods(self.real_node_count, self.matrix, cities.positions())
        # Virtual nodes come first: they have an edge to every city, so one of them should be the 1-tree's special node.
        self.order = indices(
            np.concatenate([np.arange(self.real_node_count, self.size), self._neighborhoods.locality_order(hilbert)])
        )
        self.rank = np.empty_like(self.order)  # [nodes]: each node's index in `order`
        self.rank[self.order] = np.arange(self.size)

        # How long `nearest` and `candidates` may take on all the nodes.
        if cities.code == Metric.MATRIX:
            self.nearest_seconds = _NEAREST_SECONDS_PER_ENTRY * self.size**2
            self.candidates_seconds = _CANDIDATES_SECONDS_PER_ENTRY * self.size**2
        else:
            self.nearest_seconds = _NEAREST_SECONDS_PER_NODE * self.size
            per_node = _CANDIDATES_SECONDS_PER_2D_NODE if cities.planar else _CANDIDATES_SECONDS_PER_3D_NODE
            self.candidates_seconds = per_node * self.size

    def costs(self, pairs: Indices) -> Reals:
        """The shifted and scaled cost of each pair of nodes. An edge to a virtual node costs 0."""
        if self.nodes_per_city == 2:
            pairs = np.where(pairs[:, :1] % 2, pairs, pairs[:, ::-1]) // 2
        if not self._cities.closed:
            pairs = pairs * (pairs < self._cities.size).all(axis=1, keepdims=True)
        return self.shifted_cities.costs(indices(pairs)) / self.unit

    @cached_property
    def distance_from_center(self) -> Reals:
        """[nodes]: the cost from each node to a central city and back, or 0 for a virtual node.

        The central city minimizes the sum of squared round-trip costs to a few landmark cities.
        """
        cities = np.arange(self._cities.size)

        def round_trips(city: int) -> Reals:
            pairs = np.column_stack([np.full_like(cities, city), cities])
            return self._cities.costs(indices(pairs)) + self._cities.costs(indices(pairs[:, ::-1]))

        landmarks = (
            self.order[self.size - self.real_node_count :: -(-self.real_node_count // _MAX_LANDMARKS)]
            // self.nodes_per_city
        )
        center = int(np.argmin(sum(round_trips(city) ** 2 for city in landmarks)))
        return np.pad(round_trips(center).repeat(self.nodes_per_city), (0, self.size - self.real_node_count))

    def candidates(self, nodes: Indices, link_clusters: bool = True) -> Indices:
        """Candidate edges among `nodes`, which must be a subsequence of `order`, as [edges, 2] indices into `nodes`.

        Each edge appears once with its smaller index first, and the edges are sorted by that index. `link_clusters`
        adds Delaunay or Gabriel edges to the nearest neighbours. Without it, this takes about as long as `nearest`.
        """
        virtual = int((nodes[:2] >= self.real_node_count).sum())
        near, real_nodes = self._neighborhoods, nodes[virtual:]
        pairs = [(near.connected(real_nodes) if link_clusters else near.nearest(real_nodes, NEAREST)) + virtual]
        for row in range(virtual):
            others = virtual + np.flatnonzero((self.nodes_per_city == 1) | (nodes[virtual:] % 2 != nodes[row] % 2))
            pairs.append(np.column_stack([np.full_like(others, row), others]))
        return distinct(len(nodes), indices(np.concatenate(pairs)))

    def two_way_candidates(self) -> Indices:
        """For asymmetric costs: both directions of each edge that is a candidate by its round-trip cost, as nodes.

        `candidates` cannot link clusters there, because its Gabriel test needs the cost between two entry nodes.
        """
        table, cities = self._cities.table, indices(np.arange(self._cities.size))
        pairs = Neighborhoods(len(cities), lambda _: table + table.T, None).connected(cities)
        return indices(2 * np.concatenate([pairs, pairs[:, ::-1]]) + [1, 0])

    def nearest(self, nodes: Indices, count: int) -> Indices:
        """The distinct edges from each real node in `nodes` to its `count` nearest, as [edges, 2] node numbers."""
        nodes = nodes[nodes < self.real_node_count]
        return nodes[distinct(len(nodes), self._neighborhoods.nearest(nodes, count))]

    def encode(self, tour: Indices) -> Indices:
        """Convert a tour or path of cities to a cycle through all the nodes."""
        nodes = (self.nodes_per_city * tour[:, None] + np.arange(self.nodes_per_city)).ravel()
        return indices(np.concatenate([nodes, np.arange(self.real_node_count, self.size)]))

    def decode(self, cycle: Indices) -> Indices:
        """Convert a cycle through all the nodes to a tour or path of cities."""
        cities = self._cities
        if self.nodes_per_city == 2:
            cycle = np.roll(cycle, -int(cycle.argmin()))
            cycle = (cycle if cycle[1] == 1 else np.roll(cycle[::-1], 1))[::2] // 2
        if cities.closed:
            return cities.from_start(cycle)
        path = np.roll(cycle, -int(cycle.argmax()))[1:]
        return indices(path if cities.start in (None, path[0]) and cities.end in (None, path[-1]) else path[::-1])

    def matrix(self, nodes: Indices) -> Reals:
        """The shifted, unscaled costs between these real nodes. It is infinite between two entries or two exits."""
        if self.nodes_per_city == 1:
            return self.shifted_cities.matrix(nodes)
        exits, entries = np.flatnonzero(nodes % 2), np.flatnonzero(nodes % 2 == 0)
        block = self.shifted_cities.table[np.ix_(nodes[exits] // 2, nodes[entries] // 2)]
        matrix = np.full((len(nodes), len(nodes)), np.inf)
        matrix[np.ix_(exits, entries)], matrix[np.ix_(entries, exits)] = block, block.T
        return matrix


def _reduced(cities: Cities) -> tuple[Cities, Reals]:
    """Subtract from a cost matrix the amounts that every tour pays. Return the reduced cities and those amounts.

    The reduced matrix is non-negative with a zero diagonal. Cities with coordinates are returned unchanged.
    """
    if cities.code != Metric.MATRIX or cities.size == 1:
        return cities, np.zeros(0)
    table = cities.table.copy()
    np.fill_diagonal(table, np.inf)
    if cities.closed and not cities.symmetric:
        table -= (leaving := table.min(axis=1))[:, None]
        table -= (arriving := table.min(axis=0))
        shifts = np.concatenate([leaving, arriving])
    else:
        shifts = np.full(cities.size - (not cities.closed), table.min())
        table -= shifts[0]
    np.fill_diagonal(table, 0)
    return Cities("matrix", table), shifts
