"""Removes node potentials from asymmetric costs.

Adding `p[i] - p[j]` to the cost from i to j, as a climb or a price difference does, adds the same to every round trip,
and to every path between fixed ends. But it changes which legs look cheap, and the search tries only those.
"""

from dataclasses import replace

import numpy as np

from greedyq.problems.common.cities import Cities
from greedyq.problems.kernels.arrays import Reals
from greedyq.problems.kernels.jit import fastmath_kernel, kernel

_SWEEPS = 4
_ROUNDING = 1e-13  # of the largest potential; costs that differ by less in the two directions count as symmetric


def without_potentials(cities: Cities) -> Cities:
    """Cities whose tours rank the same, up to rounding. They are symmetric if potentials were the only asymmetry."""
    if cities.symmetric or not (cities.closed or None not in (cities.start, cities.end)):
        return cities
    table = cities.table
    potentials = _potentials(table, np.ascontiguousarray(table.T))
    level = table - potentials[:, None]
    level += potentials
    tolerances = _ROUNDING, _ROUNDING * np.abs(potentials).max()
    # One row rules out most matrices.
    if np.allclose(level[-1], level[:, -1], *tolerances) and np.allclose(level, level.T, *tolerances):
        return replace(cities, table=(table + table.T) / 2)
    np.fill_diagonal(level, 0)
    # Where most legs are forbidden in one direction, the estimate is worse than none.
    return replace(cities, table=level) if _reduction_bound(level) > _reduction_bound(table) else cities


def _potentials(forwards: Reals, backwards: Reals) -> Reals:
    """Fit `p[i] - p[j]` to half the difference between the costs of the two directions. O(n^2)."""
    potentials, round_trips = _fit_spanning_tree(forwards, backwards)
    cheapest = round_trips.min()
    dearer = round_trips[round_trips > cheapest + _ROUNDING * np.abs(potentials).max()]
    if len(dearer):
        _fit_all_pairs(forwards, backwards, potentials, cheapest, float(np.median(dearer) - cheapest))
    return potentials


@kernel
def _fit_spanning_tree(forwards: Reals, backwards: Reals) -> tuple[Reals, Reals]:
    """Fit the edges of a minimum spanning tree of the round-trip costs, which potentials do not change.

    Returns the potentials, and the round-trip costs of the tree's edges.
    """
    size = len(forwards)
    potentials = np.zeros(size)
    round_trip = np.full(size, np.inf)  # to the nearest city in the tree
    in_tree = np.zeros(size, np.bool_)
    newest = 0
    for _ in range(size - 1):
        in_tree[newest] = True
        nearest = -1
        for city in range(size):
            if in_tree[city]:
                continue
            if forwards[newest, city] + backwards[newest, city] < round_trip[city]:
                round_trip[city] = forwards[newest, city] + backwards[newest, city]
                potentials[city] = potentials[newest] - (forwards[newest, city] - backwards[newest, city]) / 2
            if nearest < 0 or round_trip[city] < round_trip[nearest]:
                nearest = city
        newest = nearest
    return potentials, round_trip[1:]


@fastmath_kernel
def _fit_all_pairs(forwards: Reals, backwards: Reals, potentials: Reals, cheapest: float, usual: float) -> None:
    """Weighted least squares, by Gauss-Seidel sweeps. A pair counts less the dearer its round trip is."""
    for _ in range(_SWEEPS):
        for city in range(len(potentials)):
            total = weights = 0.0
            for other in range(len(potentials)):
                excess = max(forwards[city, other] + backwards[city, other] - cheapest, 0.0)
                weight = (other != city) * (usual / (usual + excess)) ** 2
                total += weight * (potentials[other] + (forwards[city, other] - backwards[city, other]) / 2)
                weights += weight
            if weights > 0:
                potentials[city] = total / weights


def _reduction_bound(table: Reals) -> float:
    """The sum of each row's least cost, and then of what is left of each column's. The tighter, the better a guide."""
    reduced = table.copy()
    np.fill_diagonal(reduced, np.inf)
    leaving = reduced.min(axis=1)
    reduced -= leaving[:, None]
    return float(leaving.sum() + reduced.min(axis=0).sum())
