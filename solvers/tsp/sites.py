"""Merges the cities that have the same coordinates, so that a search visits each site once."""

from dataclasses import replace

import numpy as np

from greedyq.problems.kernels.arrays import Indices, indices
from greedyq.problems.tsp.cities import Cities, Metric


class Sites:
    """Among repeated points, a city's nearest neighbours are all at its own site, and lead nowhere."""

    def __init__(self, cities: Cities) -> None:
        self._original = self.cities = cities
        if cities.code == Metric.MATRIX or not _may_repeat(cities):
            return
        # A path's fixed ends stay apart from the other cities at their sites. A round trip's start need not.
        end_mark = np.zeros(cities.size)
        if not cities.closed:
            end_mark[[city for city in (cities.start,) if city is not None]] = 1
            end_mark[[city for city in (cities.end,) if city is not None]] = 2
        columns = [end_mark, *cities.table.T]
        order = np.lexsort(columns)
        is_first = np.ones(cities.size, np.bool_)
        is_first[1:] = np.any([np.diff(column[order]) != 0 for column in columns], axis=0)
        self._site = np.empty(cities.size, np.int32)
        self._site[order] = is_first.cumsum() - 1
        start, end = (None if city is None else int(self._site[city]) for city in (cities.start, cities.end))
        self.cities = replace(cities, table=cities.table[order[is_first]], start=start, end=end)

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


def _may_repeat(cities: Cities) -> bool:
    """A quick test that is seldom true unless two cities have the same coordinates."""
    mixed = np.sort((cities.table * np.array([1.0, np.pi, np.e])[: cities.table.shape[1]]).sum(axis=1))
    return bool((mixed[1:] == mixed[:-1]).any())
