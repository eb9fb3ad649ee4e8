"""Merges the cities that are at the same place, so that a search visits each site once."""

from dataclasses import replace

import numpy as np

from greedyq.problems.common.cities import Cities, Metric
from greedyq.problems.kernels.arrays import Indices, Reals, indices, reals
from greedyq.problems.kernels.jit import inner, kernel

_SHORT_CUT_FACTOR = 1.1  # a smaller saving is usually due to rounding
_SAMPLED_ROWS = 50  # of a matrix, in the search for a short cut


class Sites:
    """Among repeated points, a city's nearest neighbours are all at its own site, and lead nowhere."""

    def __init__(self, cities: Cities) -> None:
        self._original = self.cities = cities
        if (places := _repeated_places(cities)) is None:
            return
        # A path's fixed ends stay apart from the other cities at their sites. A round trip's start need not.
        end_mark = np.zeros(cities.size)
        if not cities.closed:
            end_mark[[city for city in (cities.start,) if city is not None]] = 1
            end_mark[[city for city in (cities.end,) if city is not None]] = 2
        columns = [end_mark, *places.T]
        order = np.lexsort(columns)
        is_first = np.ones(cities.size, np.bool_)
        is_first[1:] = np.any([np.diff(column[order]) != 0 for column in columns], axis=0)
        self._site = np.empty(cities.size, np.int32)
        self._site[order] = is_first.cumsum() - 1
        start, end = (None if city is None else int(self._site[city]) for city in (cities.start, cities.end))
        kept = order[is_first]
        table = cities.table[np.ix_(kept, kept) if cities.code == Metric.MATRIX else kept]
        self.cities = replace(cities, table=table, start=start, end=end)

    def project(self, tour: Indices) -> Indices:
        """The sites in the order of their first visits."""
        if self.cities is self._original:
            return tour
        sites = self._site[tour]
        return sites[np.sort(np.unique(sites, return_index=True)[1])]

    def lift(self, tour: Indices) -> Indices:
        """The cities in the order of their sites."""
        if self.cities is self._original:
            return tour
        lifted = indices(np.argsort(np.argsort(tour)[self._site], kind="stable"))
        return self._original.from_start(lifted) if self._original.closed else lifted


def _repeated_places(cities: Cities) -> Reals | None:
    """For each city, a row that it shares with the cities at its site. None if no cities can be merged."""
    table = cities.table
    if cities.code != Metric.MATRIX:
        # A quick test that is seldom true unless two cities have the same coordinates.
        mixed = np.sort((table * np.array([1.0, np.pi, np.e])[: table.shape[1]]).sum(axis=1))
        return table if (mixed[1:] == mixed[:-1]).any() else None
    first = _first_twins(table)
    return reals(first[:, None]) if (first != np.arange(cities.size)).any() else None


@kernel
def _first_twins(matrix: Reals) -> Indices:
    """Each city's first twin, or the city itself. Twins have the same row and the same column."""
    first = np.arange(len(matrix), dtype=np.int32)
    for city in range(len(matrix)):
        if first[city] != city:
            continue
        twins = [other for other in range(city + 1, len(matrix)) if _are_twins(matrix, city, other)]
        if len(twins) and not _is_short_cut(matrix, city):
            for twin in twins:
                first[twin] = city
    return first


@inner
def _are_twins(matrix: Reals, one: int, other: int) -> bool:
    if matrix[one, other] != 0:
        return False
    for city in range(len(matrix)):
        if matrix[one, city] != matrix[other, city] or matrix[city, one] != matrix[city, other]:
            return False
    return True


@inner
def _is_short_cut(matrix: Reals, via: int) -> bool:
    """Whether a leg is clearly cheaper by way of this city. A tour may then gain by visiting its twins apart."""
    step = 1 + len(matrix) // _SAMPLED_ROWS
    for tail in range(via % step, len(matrix), step):
        for head in range(len(matrix)):
            if _SHORT_CUT_FACTOR * (matrix[tail, via] + matrix[via, head]) < matrix[tail, head]:
                return True
    return False
