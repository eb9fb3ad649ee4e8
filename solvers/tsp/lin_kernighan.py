"""The `lin_kernighan` solver: the fast-tsp library, which takes a symmetric matrix of 16-bit costs."""

import fast_tsp
import numpy as np

from greedyq.problems.common.cities import Cities
from greedyq.problems.kernels.arrays import Reals, indices
from greedyq.solvers.base import Answer, SkippedError, SolverContext
from greedyq.solvers.common import greedy

_MAX_CITIES = 10_000  # the float64 cost matrix takes 800 MB at this size
_SECONDS_PER_ENTRY = 4e-8  # to prepare the cost matrix
_SPHERICAL_SLOWDOWN = 2.5  # how much longer that takes for latitudes and longitudes
_MAX_EXACT_CITIES = 20  # up to this size fast-tsp runs an exact dynamic program, whatever the time limit
_DP_SECONDS_PER_TRANSITION = 1e-9  # there are 2^n * n^2 transitions for n cities
_MAX_COST = 2**16 - 1


def solve(context: SolverContext[Cities]) -> Answer:
    cities, size = context.instance, context.instance.size
    if not cities.closed or not cities.symmetric:
        raise SkippedError("fast-tsp solves round trips with symmetric costs only")
    if context.options.work_limit is not None:
        raise SkippedError("fast-tsp takes neither a seed nor a work_limit")
    if size > _MAX_CITIES:
        raise SkippedError(f"the cost matrix would not fit in memory beyond {_MAX_CITIES:,} cities")
    slowdown = _SPHERICAL_SLOWDOWN if cities.metric in ("geo", "haversine") else 1
    if size <= _MAX_EXACT_CITIES:
        needed = _DP_SECONDS_PER_TRANSITION * 2**size * size**2
    else:
        needed = 2 * slowdown * _SECONDS_PER_ENTRY * size**2
    context.require(needed, f"fast-tsp on {size:,} cities")
    tour = greedy.solve(context).solution
    threads = 1 if size <= _MAX_EXACT_CITIES else context.options.threads
    if size > 3:
        matrix = _to_uint16(cities.matrix(indices(np.arange(size))), cities.costs(cities.legs(tour)))
        found = fast_tsp.find_tour(matrix, max(context.search_seconds, 1e-3), max_threads=threads)
        tour = cities.from_start(indices(found))
    return Answer(tour, settings={"method": f"fast-tsp {fast_tsp.__version__}"}, threads=threads)


def _to_uint16(matrix: Reals, known_legs: Reals) -> np.ndarray:
    """Convert the costs to 16-bit integers, overwriting `matrix`.

    Costs are shifted to start at 0 and capped at 4 times the costliest of `known_legs`, the legs of a known tour. A
    good tour is unlikely to use a costlier leg, and the cap leaves more of the range for the others.
    """
    np.fill_diagonal(matrix, np.inf)
    min_cost = matrix.min()
    matrix -= min_cost
    np.fill_diagonal(matrix, 0)
    np.minimum(matrix, 4 * (known_legs.max() - min_cost) or np.inf, out=matrix)
    if matrix.max() > _MAX_COST or (np.rint(known_legs) != known_legs).any():
        matrix /= matrix.max() or 1.0
        matrix *= _MAX_COST
    return np.rint(matrix, out=matrix).astype(np.uint16)
