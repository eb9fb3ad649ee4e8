"""Divides a plan into regions that threads can change independently."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from greedyq.problems.kernels.arrays import Indices, indices
from greedyq.solvers.vrp.encoding import Encoding

_LEAST_ROUTES = 5  # in each part
_LEAST_STOPS = 100


class Part(NamedTuple):
    solution: Indices  # its stops are places
    stops: Indices  # those of `solution`, and some unserved ones
    vehicles: Indices  # [types], how many it may use


def split(encoding: Encoding, solution: Indices, stops: Indices, count: int, rng: Generator) -> list[Part]:
    """Return `count` parts with about equally many stops, or none if they would be too small.

    The routes and the unserved stops are put in order by how much nearer they are to one random stop than to another.
    """
    opens_route = solution < 0
    if np.count_nonzero(opens_route) < _LEAST_ROUTES * count or len(stops) < _LEAST_STOPS * count:
        return []
    originals = encoding.originals[: encoding.network.stops]
    one, other = (np.full(len(originals), pole) for pole in rng.choice(originals, 2, replace=False))
    sides = encoding.fleet.costs(one, originals) - encoding.fleet.costs(other, originals)
    route_of = opens_route.cumsum() - 1
    served = solution[~opens_route]
    sizes = np.bincount(route_of[~opens_route])
    route_sides = np.bincount(route_of[~opens_route], sides[served]) / sizes
    order = np.argsort(route_sides)
    part_of = np.empty(len(sizes), int)
    part_of[order] = (sizes[order].cumsum() - sizes[order] / 2) * count // len(served)
    if len(np.unique(part_of)) < count:
        return []
    unserved = np.setdiff1d(stops, served, assume_unique=True)
    part_of_unserved = part_of[order[np.searchsorted(route_sides[order], sides[unserved]).clip(max=len(order) - 1)]]
    types = -1 - solution[opens_route]
    free = encoding.counts - np.bincount(types, minlength=len(encoding.counts))
    parts = []
    for part, turn in enumerate(rng.permutation(count)):
        entries = solution[part_of[route_of] == part]
        own_stops = np.sort(np.concatenate([entries[entries >= 0], unserved[part_of_unserved == part]]))
        vehicles = np.bincount(types[part_of == part], minlength=len(free)) + (free + turn) // count
        parts.append(Part(entries, indices(own_stops), indices(vehicles)))
    return parts
