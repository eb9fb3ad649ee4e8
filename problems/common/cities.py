"""The cities of a tour, and the cost of going between them."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import TypeVar

import numpy as np

from greedyq.problems.kernels.arrays import Indices, Reals, indices
from greedyq.problems.kernels.jit import helper, kernel

EARTH_RADIUS_KM = 6371.0088

_Angle = TypeVar("_Angle", float, Reals)


class Metric(IntEnum):
    """How costs are computed from `Cities.table`. EUC and those after it are TSPLIB's, and give integer costs."""

    MATRIX = 0
    EUCLIDEAN = 1
    MANHATTAN = 2
    HAVERSINE = 3
    EUC = 4
    CEIL = 5
    ATT = 6
    MAN = 7
    MAX = 8
    GEO = 9
    XRAY1 = 10
    XRAY2 = 11


def legs_of(cycle: Indices) -> Indices:
    """The edges of a cycle as [from, to] rows, including the one from the last node back to the first."""
    return indices(np.column_stack([cycle, np.roll(cycle, -1)]))


@dataclass(frozen=True)
class Cities:
    metric: str  # a `Metric`'s name in lower case
    table: Reals  # [from, to] costs with a zero diagonal for "matrix", otherwise [cities, 2 or 3] coordinates
    start: int | None = None
    end: int | None = None  # set only for a path
    closed: bool = True  # True for a round trip, False for a path
    via: Indices | None = None  # [cities, cities] shortest-path predecessors; see `shortest_paths.py`
    paths: Indices | None = None  # [steps, 2], with `visit` the paths that `via` points into; see `shortest_paths.py`

    @property
    def size(self) -> int:
        return len(self.table)

    @property
    def edge_count(self) -> int:
        return self.size * (self.size - 1) // (2 if self.symmetric else 1)

    def traits(self) -> dict[str, float]:
        return {"nodes": self.size}

    @cached_property
    def symmetric(self) -> bool:
        return self.code != Metric.MATRIX or bool((self.table == self.table.T).all())

    @property
    def code(self) -> int:
        """The metric as the integer that the `cost` kernel takes."""
        return Metric[self.metric.upper()].value

    @property
    def planar(self) -> bool:
        """Whether `positions` has two coordinates."""
        return self.code not in (Metric.MATRIX, Metric.GEO, Metric.HAVERSINE) and self.table.shape[1] == 2

    def input_order(self) -> Indices:
        """Every city in input order, except that `start` comes first and `end` last."""
        first, last = ([] if city is None else [city] for city in (self.start, self.end))
        if first == last:
            last = []
        return indices(np.concatenate([first, np.delete(np.arange(self.size), first + last), last]))

    def costs(self, pairs: Indices) -> Reals:
        """The cost of each [from, to] row."""
        return _pair_costs(self.code, self.table, pairs)

    def legs(self, tour: Indices) -> Indices:
        """The [from, to] rows that a tour or path travels."""
        legs = legs_of(tour)
        return legs if self.closed else legs[:-1]

    def from_start(self, tour: Indices) -> Indices:
        """Rotate a round trip to begin at `start`, or at city 0 if there is no start."""
        return np.roll(tour, -int(np.argmax(tour == (self.start or 0))))

    def matrix(self, cities: Indices) -> Reals:
        """The cost matrix of the given cities. It takes quadratic memory, so avoid it for many points."""
        if self.code == Metric.MATRIX:
            return self.table[np.ix_(cities, cities)]
        return _matrix(self.code, self.table, cities)

    def positions(self) -> Reals | None:
        """Coordinates in which nearby points are cheap to travel between, or None for a cost matrix.

        Latitudes and longitudes become 3D points on the unit sphere.
        """
        if self.code == Metric.MATRIX:
            return None
        if self.code not in (Metric.GEO, Metric.HAVERSINE):
            return self.table
        latitude, longitude = (_geo_radians if self.code == Metric.GEO else np.radians)(self.table).T
        ring = np.cos(latitude)
        return np.column_stack([ring * np.cos(longitude), ring * np.sin(longitude), np.sin(latitude)])


@kernel
def _geo_radians(value: _Angle) -> _Angle:
    """Convert TSPLIB's degrees.minutes format to radians, with TSPLIB's value of pi."""
    degrees = np.trunc(value)
    return 3.141592 * (degrees + 5.0 * (value - degrees) / 3.0) / 180.0


@kernel
def cost(metric: int, table: Reals, a: int, b: int) -> float:
    """The cost from city `a` to a different city `b`. O(1)."""
    if metric == Metric.MATRIX:
        return table[a, b]
    dx, dy = abs(table[a, 0] - table[b, 0]), abs(table[a, 1] - table[b, 1])
    dz = abs(table[a, 2] - table[b, 2]) if table.shape[1] == 3 else 0.0
    if metric == Metric.HAVERSINE:
        return _haversine(table[a, 0], table[b, 0], dy)
    if metric == Metric.GEO:
        return _geo(table[a, 0], table[a, 1], table[b, 0], table[b, 1])
    return cost_across(metric, dx, dy, dz)


@helper
def cost_across(metric: int, dx: float, dy: float, dz: float) -> float:
    """The cost from the absolute differences of the coordinates, for a metric other than MATRIX, HAVERSINE and GEO."""
    if metric == Metric.EUCLIDEAN:
        squared = dx * dx + dy * dy + dz * dz
        return np.sqrt(squared) if squared > 1e-290 else np.hypot(np.hypot(dx, dy), dz)
    if metric == Metric.MANHATTAN:
        return dx + dy + dz
    return _rounded(metric, dx, dy, dz)


@helper
def _haversine(latitude_a: float, latitude_b: float, longitude_gap: float) -> float:
    """The great-circle distance in kilometres. The arguments are in degrees."""
    north, east = np.sin(np.radians(latitude_a - latitude_b) / 2), np.sin(np.radians(longitude_gap) / 2)
    chord = north**2 + np.cos(np.radians(latitude_a)) * np.cos(np.radians(latitude_b)) * east**2
    return 2 * EARTH_RADIUS_KM * np.arcsin(np.sqrt(min(1.0, chord)))


@helper
def _geo(latitude_a: float, longitude_a: float, latitude_b: float, longitude_b: float) -> float:
    """TSPLIB's GEO distance, in whole kilometres."""
    cos_longitude_gap = np.cos(_geo_radians(longitude_a) - _geo_radians(longitude_b))
    cos_latitude_gap = np.cos(_geo_radians(latitude_a) - _geo_radians(latitude_b))
    cos_latitude_sum = np.cos(_geo_radians(latitude_a) + _geo_radians(latitude_b))
    cosine = 0.5 * ((1.0 + cos_longitude_gap) * cos_latitude_gap - (1.0 - cos_longitude_gap) * cos_latitude_sum)
    return np.floor(6378.388 * np.arccos(max(-1.0, min(1.0, cosine))) + 1.0)


@helper
def _rounded(metric: int, dx: float, dy: float, dz: float) -> float:
    """TSPLIB's integer distances other than GEO, from the absolute differences of the coordinates."""
    if metric == Metric.EUC:
        return np.floor(np.sqrt(dx * dx + dy * dy + dz * dz) + 0.5)
    if metric == Metric.CEIL:
        return np.ceil(np.sqrt(dx * dx + dy * dy))
    if metric == Metric.ATT:
        return np.ceil(np.sqrt((dx * dx + dy * dy) / 10.0))
    if metric == Metric.MAN:
        return np.floor(dx + dy + dz + 0.5)
    if metric == Metric.MAX:
        return np.floor(max(dx, dy, dz) + 0.5)
    turn = min(dx, abs(dx - 360.0))
    if metric == Metric.XRAY1:
        return np.floor(100.0 * max(turn, dy, dz) + 0.5)
    return np.floor(100.0 * max(turn / 1.25, dy / 1.5, dz / 1.15) + 0.5)


@kernel
def _pair_costs(metric: int, table: Reals, pairs: Indices) -> Reals:
    costs = np.zeros(len(pairs))
    for row in range(len(pairs)):
        if pairs[row, 0] != pairs[row, 1]:
            costs[row] = cost(metric, table, pairs[row, 0], pairs[row, 1])
    return costs


@kernel
def _matrix(metric: int, table: Reals, cities: Indices) -> Reals:
    matrix = np.zeros((len(cities), len(cities)))
    for row in range(len(cities)):
        for column in range(row):
            matrix[row, column] = matrix[column, row] = cost(metric, table, cities[row], cities[column])
    return matrix
