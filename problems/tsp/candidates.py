"""Sparse graphs that hold nearly every edge of a good tour."""

from collections.abc import Callable

import numpy as np
from scipy.spatial import Delaunay, KDTree

from greedyq.problems.graph import adjacency_of
from greedyq.problems.kernels.arrays import Indices, Reals, indices
from greedyq.problems.kernels.jit import kernel

NEAREST = 7
_BRIDGES = 8  # at most, for each city
_FEW = 250  # up to here, looking at every pair beats building a tree
_JITTER = 1e-7  # of the extent


class Neighborhoods:
    """Candidate edges among any subset of some nodes, as rows of positions in that subset.

    `matrix` gives the symmetric costs within a subset. With `positions`, it is asked about few nodes only.
    """

    def __init__(self, size: int, matrix: Callable[[Indices], Reals], positions: Reals | None) -> None:
        self._size, self._matrix, self._positions = size, matrix, None
        if positions is not None and size > _FEW:
            # Trees and triangulations slow down or fail on repeated and collinear points.
            noise = np.random.default_rng(0).normal(0, _JITTER, positions.shape)
            self._positions = (positions - positions.mean(0)) / (np.ptp(positions, axis=0).max() or 1.0) + noise

    def locality_order(self) -> Indices:
        """All the nodes, with near ones mostly near each other: arrays in this order stay in the cache."""
        return indices(np.arange(self._size) if self._positions is None else KDTree(self._positions).indices)

    def nearest(self, subset: Indices, count: int) -> Indices:
        """Each node to its `count` nearest."""
        if self._positions is None or len(subset) <= _FEW:
            return _scan(self._matrix(subset), count, 0)
        return _nearest_points(self._positions[subset], count)

    def connected(self, subset: Indices) -> Indices:
        """Nearest neighbours, and the longer edges that lead from cluster to cluster."""
        if self._positions is None or len(subset) <= _FEW:
            return _scan(self._matrix(subset), NEAREST, _BRIDGES)
        points = self._positions[subset]
        return np.concatenate([_nearest_points(points, NEAREST), _triangulation(points)])


def _nearest_points(points: Reals, count: int) -> Indices:
    neighbors = KDTree(points, balanced_tree=False).query(points, count + 1)[1]
    return indices(np.column_stack([np.arange(len(points)).repeat(count + 1), neighbors.ravel()]))


def _triangulation(points: Reals) -> Indices:
    """Delaunay edges. Points that Qhull cannot tell from a vertex are tied to that vertex."""
    delaunay = Delaunay(points)
    offsets, neighbors = delaunay.vertex_neighbor_vertices
    arcs = np.column_stack([np.arange(len(points)).repeat(np.diff(offsets)), neighbors])
    return indices(np.concatenate([arcs[arcs[:, 0] < arcs[:, 1]], delaunay.coplanar[:, [0, 2]]]))


@kernel
def _scan(matrix: Reals, nearest: int, bridges: int) -> Indices:
    """Each city's nearest neighbours and Gabriel neighbours, from costs alone. Infinite costs are no edges.

    The Gabriel neighbours are found nearest first, each one hiding the cities that lie behind it.
    """
    size = len(matrix)
    pairs = np.empty((size * (nearest + bridges), 2), np.int32)
    closest = np.empty(nearest, np.int32)
    visible = np.empty(size, np.int32)
    count = 0
    for city in range(size):
        row = matrix[city]
        found = left = 0
        for shift in range(1, size):  # a different order for each city, so that ties do not make hubs
            other = city + shift - size * (city + shift >= size)
            if row[other] == np.inf:
                continue
            visible[left] = other
            left += 1
            if found == nearest and row[other] >= row[closest[found - 1]]:
                continue
            found = min(found + 1, nearest)
            slot = found - 1
            while slot > 0 and row[closest[slot - 1]] > row[other]:
                closest[slot] = closest[slot - 1]
                slot -= 1
            closest[slot] = other
        for other in closest[:found]:
            pairs[count, 0], pairs[count, 1] = city, other
            count += 1
        bridge = closest[0]
        for _ in range(bridges):
            if left == 0:
                break
            pairs[count, 0], pairs[count, 1] = city, bridge
            count += 1
            left, bridge = _hide_behind(row, matrix[bridge], bridge, visible[:left])
    return pairs[:count]


@kernel
def _hide_behind(row: Reals, bridge_row: Reals, bridge: int, visible: Indices) -> tuple[int, int]:
    """Move the cities that stay visible to the front. Returns how many, and the nearest."""
    left, nearest, least = 0, -1, np.inf
    for other in visible:
        if other != bridge and row[other] ** 2 <= row[bridge] ** 2 + bridge_row[other] ** 2:
            visible[left] = other
            left += 1
            if row[other] < least:
                nearest, least = other, row[other]
    return left, nearest


@kernel
def distinct(size: int, pairs: Indices) -> Indices:
    """Each pair of two cities once, the smaller first, in order of that one. O(pairs)."""
    offsets, neighbors, _ = adjacency_of(size, pairs)
    seen_from = np.full(size, -1, np.int32)
    edges = np.empty_like(pairs)
    count = 0
    for city in range(size):
        for other in neighbors[offsets[city] : offsets[city + 1]]:
            if other > city and seen_from[other] != city:
                seen_from[other] = city
                edges[count, 0], edges[count, 1] = city, other
                count += 1
    return edges[:count]
