"""`lin_kernighan`: the fast-tsp library, which takes a symmetric matrix of 16-bit costs."""

import fast_tsp
import numpy as np

from greedyq.problems.kernels.arrays import Reals, indices
from greedyq.problems.tsp.cities import Cities
from greedyq.solvers.base import Answer, SkippedError, SolverContext
from greedyq.solvers.common import greedy

_MOST_CITIES = 10_000  # the matrix in floats takes 800 MB
_ENTRY_SECONDS = 4e-8
_EXACT = 20  # up to here it runs a dynamic program, whatever the time
_LARGEST = 2**16 - 1


def solve(context: SolverContext[Cities]) -> Answer:
    cities, size = context.instance, context.instance.size
    if not cities.closed or not cities.symmetric:
        raise SkippedError("fast-tsp solves round trips with symmetric costs only")
    if context.options.work_limit is not None:
        raise SkippedError("fast-tsp takes neither a seed nor a work_limit")
    if size > _MOST_CITIES:
        raise SkippedError(f"its matrix would not fit in memory beyond {_MOST_CITIES:,} cities")
    slow = 2.5 if cities.metric in ("geo", "haversine") else 1
    needed = 1e-9 * 2**size * size**2 if size <= _EXACT else 2 * slow * _ENTRY_SECONDS * size**2
    context.require(needed, f"fast-tsp on {size:,} cities")
    tour = greedy.solve(context).solution
    if size > 3:
        matrix = _in_16_bits(cities.matrix(indices(np.arange(size))), cities.costs(cities.legs(tour)))
        tour = cities.from_start(indices(fast_tsp.find_tour(matrix, max(context.search_seconds, 1e-3), max_threads=1)))
    return Answer(tour, settings={"method": f"fast-tsp {fast_tsp.__version__}"})


def _in_16_bits(matrix: Reals, known_legs: Reals) -> np.ndarray:
    """A leg far dearer than any of a known tour is as good as forbidden, and need not take up the range."""
    np.fill_diagonal(matrix, np.inf)
    least = matrix.min()
    matrix -= least
    np.fill_diagonal(matrix, 0)
    np.minimum(matrix, 4 * (known_legs.max() - least) or np.inf, out=matrix)
    if matrix.max() > _LARGEST or (np.rint(known_legs) != known_legs).any():
        matrix /= matrix.max() or 1.0
        matrix *= _LARGEST
    return np.rint(matrix, out=matrix).astype(np.uint16)
