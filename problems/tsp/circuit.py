"""The symmetric round trip with forced edges that every variant of the TSP reduces to."""

from functools import cached_property

import numpy as np

from greedyq.problems.kernels.arrays import Indices, Reals, indices
from greedyq.problems.tsp.candidates import NEAREST, Neighborhoods, distinct
from greedyq.problems.tsp.cities import Cities, Metric

_LANDMARKS = 16
_DEAREST = 1e15  # units; the kernels need finite costs, in single precision too


class Circuit:
    """Nodes below `real` stand for cities, and the rest for a virtual city that closes a path at no cost.

    With symmetric costs a city is one node. Otherwise city i is an entry 2i and an exit 2i + 1, held together
    by a forced edge, and only an exit and an entry can be joined (Jonker and Volgenant, 1983).

    Costs are shifted to start at 0 and scaled to about 1, which changes no tour's rank: its true cost is
    `unit` times the sum of its `costs`, plus the sum of `shifts`.
    """

    def __init__(self, cities: Cities) -> None:
        self._cities = cities
        self.ports = ports = 1 if cities.symmetric else 2
        self.real = cities.size * ports
        self.size = self.real + ports * (not cities.closed)

        forced = [(entry, entry + 1) for entry in range(0, self.size, 2)] if ports == 2 else []
        if not cities.closed and cities.start is not None:
            forced.append((self.size - 1, cities.start * ports))
        if cities.end is not None:
            forced.append((cities.end * ports + ports - 1, self.real))
        self.forced = indices(forced).reshape(-1, 2)

        self.costed, self.shifts = _reduced(cities)
        in_turn = cities.legs(indices(np.arange(cities.size)))
        self.unit = self.costed.costs(in_turn).sum() / cities.size or np.ptp(self.costed.table) or 1.0
        if cities.code == Metric.MATRIX:
            self.unit = max(self.unit, self.costed.table.max() / _DEAREST)
        self._neighborhoods = Neighborhoods(self.real, self._matrix, cities.positions())
        # Virtual nodes first: they are next to every node, so one of them should be the 1-tree's special node.
        self.order = indices(np.concatenate([np.arange(self.real, self.size), self._neighborhoods.locality_order()]))
        self.rank = np.empty_like(self.order)
        self.rank[self.order] = np.arange(self.size)

        # Generous estimates for `nearest` and `candidates` on all the nodes.
        if cities.code == Metric.MATRIX:
            self.nearest_seconds, self.candidates_seconds = 2e-8 * self.size**2, 4e-8 * self.size**2
        else:
            self.nearest_seconds = 6e-6 * self.size
            self.candidates_seconds = (2e-5 if cities.planar else 8e-5) * self.size

    def costs(self, pairs: Indices) -> Reals:
        if self.ports == 2:
            pairs = np.where(pairs[:, :1] % 2, pairs, pairs[:, ::-1]) // 2
        if not self._cities.closed:
            pairs = pairs * (pairs < self._cities.size).all(axis=1, keepdims=True)
        return self.costed.costs(indices(pairs)) / self.unit

    @cached_property
    def remoteness(self) -> Reals:
        """Each node's cost to and from a central city, which is the one nearest to a few others. 0 if it is virtual."""
        cities = np.arange(self._cities.size)

        def round_trips(city: int) -> Reals:
            pairs = np.column_stack([np.full_like(cities, city), cities])
            return self._cities.costs(indices(pairs)) + self._cities.costs(indices(pairs[:, ::-1]))

        landmarks = self.order[self.size - self.real :: -(-self.real // _LANDMARKS)] // self.ports
        center = int(np.argmin(sum(round_trips(city) ** 2 for city in landmarks)))
        return np.pad(round_trips(center).repeat(self.ports), (0, self.size - self.real))

    def candidates(self, nodes: Indices, bridged: bool = True) -> Indices:
        """Likely joins among nodes that come in `order`: each pair of positions once, in order of the smaller.

        Without the bridges between clusters it takes about as long as `nearest`.
        """
        virtual = int((nodes[:2] >= self.real).sum())
        near = self._neighborhoods
        pairs = [(near.connected(nodes[virtual:]) if bridged else near.nearest(nodes[virtual:], NEAREST)) + virtual]
        for row in range(virtual):
            others = virtual + np.flatnonzero((self.ports == 1) | (nodes[virtual:] % 2 != nodes[row] % 2))
            pairs.append(np.column_stack([np.full_like(others, row), others]))
        return distinct(len(nodes), indices(np.concatenate(pairs)))

    def nearest(self, nodes: Indices, count: int) -> Indices:
        """Each real node among these with its `count` nearest, as distinct pairs of nodes."""
        nodes = nodes[nodes < self.real]
        return nodes[distinct(len(nodes), self._neighborhoods.nearest(nodes, count))]

    def encode(self, tour: Indices) -> Indices:
        """The cycle through all the nodes that a tour or path stands for."""
        nodes = (self.ports * tour[:, None] + np.arange(self.ports)).ravel()
        return indices(np.concatenate([nodes, np.arange(self.real, self.size)]))

    def decode(self, cycle: Indices) -> Indices:
        """The user's tour or path, from a cycle through all the nodes."""
        cities = self._cities
        if self.ports == 2:
            cycle = np.roll(cycle, -int(cycle.argmin()))
            cycle = (cycle if cycle[1] == 1 else np.roll(cycle[::-1], 1))[::2] // 2
        if cities.closed:
            return cities.from_start(cycle)
        path = np.roll(cycle, -int(cycle.argmax()))[1:]
        return indices(path if cities.start in (None, path[0]) and cities.end in (None, path[-1]) else path[::-1])

    def _matrix(self, nodes: Indices) -> Reals:
        if self.ports == 1:
            return self.costed.matrix(nodes)
        exits, entries = np.flatnonzero(nodes % 2), np.flatnonzero(nodes % 2 == 0)
        block = self.costed.table[np.ix_(nodes[exits] // 2, nodes[entries] // 2)]
        matrix = np.full((len(nodes), len(nodes)), np.inf)
        matrix[np.ix_(exits, entries)], matrix[np.ix_(entries, exits)] = block, block.T
        return matrix


def _reduced(cities: Cities) -> tuple[Cities, Reals]:
    """A matrix less what every tour pays anyway, and those amounts. Its diagonal is then 0 and the rest is no less."""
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
