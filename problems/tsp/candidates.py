"""Candidate edges: sparse graphs that contain nearly every edge of a good tour."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from greedyq.problems.graph import adjacency_of
from greedyq.problems.kernels.arrays import Indices, Reals, indices, wide
from greedyq.problems.kernels.jit import helper, kernel
from greedyq.problems.libraries import spatial

NEAREST = 7  # nearest neighbours per node
_MAX_GABRIEL_NEIGHBORS = 8  # per node
MAX_BRUTE_FORCE_NODES = 250  # up to this size, scanning every pair is faster than building a k-d tree
_HILBERT_BITS = 28  # of each coordinate
_JITTER = 1e-7  # the noise added to coordinates, as a fraction of the points' extent


class Neighborhoods:
    """Finds candidate edges within any subset of the nodes, as [edges, 2] indices into that subset.

    `matrix` returns the symmetric cost matrix of a subset. If `positions` is given, `matrix` is called only for subsets
    of up to 250 nodes, and larger ones use a k-d tree and a Delaunay triangulation.
    """

    def __init__(self, size: int, matrix: Callable[[Indices], Reals], positions: Reals | None) -> None:
        self._size, self._matrix, self._positions = size, matrix, None
        if positions is not None and size > MAX_BRUTE_FORCE_NODES:
            self._positions = (positions - positions.mean(0)) / extent(positions) + jitter(positions)

    def locality_order(self, hilbert: bool) -> Indices:
        """All the nodes, ordered so that nearby nodes are mostly close in memory, which reduces cache misses.

        The order is a k-d tree's. With `hilbert`, points in a plane follow a Hilbert curve instead, which is faster.
        """
        if self._positions is None:
            return indices(np.arange(self._size))
        if hilbert and self._positions.shape[1] == 2:
            return indices(np.argsort(_hilbert_keys(self._positions)))
        return indices(spatial.KDTree(self._positions).indices)

    def nearest(self, subset: Indices, count: int) -> Indices:
        """The edges from each node to its `count` nearest neighbours."""
        if self._positions is None or len(subset) <= MAX_BRUTE_FORCE_NODES:
            return _scan(self._matrix(subset), count, 0)
        return _nearest_points(self._positions[subset], count)

    def connected(self, subset: Indices) -> Indices:
        """Nearest-neighbour edges, plus the Delaunay or Gabriel edges that connect separate clusters."""
        if self._positions is None or len(subset) <= MAX_BRUTE_FORCE_NODES:
            return _scan(self._matrix(subset), NEAREST, _MAX_GABRIEL_NEIGHBORS)
        points = self._positions[subset]
        return np.concatenate([_nearest_points(points, NEAREST), _triangulation(points)])


def extent(points: Reals) -> float:
    return float(np.ptp(points, axis=0).max()) or 1.0


def jitter(points: Reals) -> Reals:
    """The same noise on every call. Trees and triangulations slow down or fail on repeated and collinear points."""
    return np.random.default_rng(0).normal(0, _JITTER, points.shape)


@kernel
def _hilbert_keys(points: Reals) -> NDArray[np.int64]:
    """Each point's place along a Hilbert curve. Coordinates must lie between -1.01 and 1.01."""
    keys = np.zeros(len(points), np.int64)
    for point in range(len(points)):
        x, y = (
            wide((points[point, 0] / 2.04 + 0.5) * 2**_HILBERT_BITS),
            wide((points[point, 1] / 2.04 + 0.5) * 2**_HILBERT_BITS),
        )
        for bit in range(_HILBERT_BITS - 1, -1, -1):
            right, upper = x >> bit & 1, y >> bit & 1
            keys[point] = keys[point] << 2 | 3 * right ^ upper
            # In a lower quadrant the curve is mirrored in a diagonal. The masks are 0 or -1, which saves branches.
            flip, swap = -(right & ~upper), (x ^ y) & upper - 1
            x, y = x ^ flip ^ swap, y ^ flip ^ swap
    return keys


def _nearest_points(points: Reals, count: int) -> Indices:
    neighbors = spatial.KDTree(points, balanced_tree=False).query(points, count + 1)[1]
    return indices(np.column_stack([np.arange(len(points)).repeat(count + 1), neighbors.ravel()]))


def _triangulation(points: Reals) -> Indices:
    """The Delaunay edges. A point that Qhull cannot distinguish from a vertex gets an edge to that vertex."""
    delaunay = spatial.Delaunay(points)
    offsets, neighbors = delaunay.vertex_neighbor_vertices
    arcs = np.column_stack([np.arange(len(points)).repeat(np.diff(offsets)), neighbors])
    return indices(np.concatenate([arcs[arcs[:, 0] < arcs[:, 1]], delaunay.coplanar[:, [0, 2]]]))


@kernel
def _scan(matrix: Reals, nearest: int, max_gabriel: int) -> Indices:
    """The edges from each city to its nearest neighbours and its Gabriel neighbours, from a cost matrix alone.

    An infinite cost means that there is no edge. Gabriel neighbours are taken nearest first, and each one rules out the
    cities that it blocks (see `_drop_blocked`). O(cities^2 * (nearest + max_gabriel)).
    """
    size = len(matrix)
    pairs = np.empty((size * (nearest + max_gabriel), 2), np.int32)
    closest = np.empty(nearest, np.int32)
    visible = np.empty(size, np.int32)
    count = 0
    for city in range(size):
        row = matrix[city]
        found = visible_count = 0
        for shift in range(1, size):  # each city scans in its own order, so ties do not all go to one city
            other = city + shift - size * (city + shift >= size)
            if row[other] == np.inf:
                continue
            visible[visible_count] = other
            visible_count += 1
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
        neighbor = closest[0]
        for _ in range(max_gabriel):
            if visible_count == 0:
                break
            pairs[count, 0], pairs[count, 1] = city, neighbor
            count += 1
            visible_count, neighbor = _drop_blocked(row, matrix[neighbor], neighbor, visible[:visible_count])
    return pairs[:count]


@helper
def _drop_blocked(row: Reals, neighbor_row: Reals, neighbor: int, visible: Indices) -> tuple[int, int]:
    """Remove from `visible` the neighbour and the cities that it blocks. Return how many remain, and the nearest.

    The neighbour blocks a city if it lies inside the circle whose diameter is the edge to that city (the Gabriel test).
    The remaining cities move to the front of `visible`. O(len(visible)).
    """
    visible_count, nearest, min_cost = 0, -1, np.inf
    for other in visible:
        if other != neighbor and row[other] ** 2 <= row[neighbor] ** 2 + neighbor_row[other] ** 2:
            visible[visible_count] = other
            visible_count += 1
            if row[other] < min_cost:
                nearest, min_cost = other, row[other]
    return visible_count, nearest


@kernel
def distinct(size: int, pairs: Indices) -> Indices:
    """Drop loops and duplicate edges. Each edge has its smaller node first, and they are sorted by it. O(pairs)."""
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
