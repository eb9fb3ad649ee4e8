"""Families of random instances. Each maps a random generator and a number of sets to [set, element] pairs."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from greedyq.problems.generators import GRAPHS, POINTS, random_edges, spread
from greedyq.problems.kernels.arrays import Indices, indices
from greedyq.problems.libraries import spatial


def scattered(rng: Generator, sets: int, elements: int, pairs: int, skew: float = 0.0) -> Indices:
    """Draw `pairs` random pairs, and two more for each element so that a cover exists. Pairs may repeat.

    The k-th set or element is drawn with probability proportional to k ** -skew, so a skew of 0 is uniform.
    """
    popularity = [np.arange(1.0, count + 1) ** -skew for count in (sets, elements)]
    drawn = np.column_stack([rng.choice(len(weights), pairs, p=weights / weights.sum()) for weights in popularity])
    guaranteed = np.column_stack([rng.integers(sets, size=2 * elements), np.arange(elements).repeat(2)])
    return indices(np.concatenate([drawn, guaranteed]))


def _random(rng: Generator, size: int, skew: float = 0.0) -> Indices:
    elements = int(size * spread(rng, 0.15, 3)) + 1
    return scattered(rng, size, elements, int(max(size, elements) * spread(rng, 2, 12)), skew)


def _skewed(rng: Generator, size: int) -> Indices:
    return _random(rng, size, rng.uniform(0.2, 0.7))


def _discs(rng: Generator, size: int) -> Indices:
    """Facility location: each set is a site in the plane, and its elements are the points nearest to it."""
    points = POINTS[rng.choice(["uniform", "clustered"])](rng, size + int(size * spread(rng, 0.5, 3)) + 2)
    reach = min(int(spread(rng, 4, 25)), len(points) - size)
    _, near = spatial.KDTree(points[size:]).query(points[:size], reach)
    served = np.arange(reach) < rng.integers(rng.choice([1, reach]), reach + 1, (size, 1))
    return indices(np.column_stack([np.nonzero(served)[0], near[served]]))


def _neighborhoods(rng: Generator, size: int) -> Indices:
    """Dominating set: each set is a node of a random graph together with its neighbours."""
    count, edges = random_edges(rng, rng.choice([name for name in GRAPHS if name != "dense"]), size)
    return indices(np.concatenate([edges, edges[:, ::-1], np.arange(count).repeat(2).reshape(-1, 2)]))


def _shifts(rng: Generator, size: int) -> Indices:
    """Crew scheduling: each set is a duty, made of two or three runs of consecutive hours."""
    elements, runs, longest = int(size * spread(rng, 0.15, 1)) + 2, int(rng.integers(2, 4)), int(rng.integers(2, 7))
    worked = np.arange(longest) < rng.integers(1, longest + 1, (size, runs, 1))
    hours = rng.integers(elements, size=(size, runs, 1)) + np.arange(longest)
    return indices(np.column_stack([np.nonzero(worked)[0], hours[worked] % elements]))


SETS: dict[str, Callable[[Generator, int], Indices]] = {
    "random": _random,
    "skewed": _skewed,
    "discs": _discs,
    "neighborhoods": _neighborhoods,
    "shifts": _shifts,
}
