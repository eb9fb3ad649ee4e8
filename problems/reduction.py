"""Maps an instance onto another one that we can solve, and maps that one's solutions and bounds back.

A problem such as independent set is solved as another problem. `include` and `exclude` are reductions too: onto an
instance of the same problem in which the fixed nodes play no part.
"""

import math
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from greedyq.problems.errors import InfeasibleError
from greedyq.problems.kernels.arrays import Flags, Indices, Reals, indices

_EXACT_BITS = 50  # a float has 53, which leaves room to halve or double a sum


class Fixed(NamedTuple):
    """The nodes that every solution must list, and those that none may. No node is in both."""

    include: Indices
    exclude: Indices

    def masks(self, size: int) -> tuple[Flags, Flags]:
        return np.bincount(self.include, minlength=size) > 0, np.bincount(self.exclude, minlength=size) > 0

    def allows(self, solution: Indices) -> bool:
        return bool(np.isin(self.include, solution).all() and not np.isin(self.exclude, solution).any())

    def check(self, solution: Indices) -> None:
        if len(missing := self.include[~np.isin(self.include, solution)]):
            raise InfeasibleError("the solution lacks {}, which is in `include`", int(missing[0]))
        if len(barred := self.exclude[np.isin(self.exclude, solution)]):
            raise InfeasibleError("the solution has {}, which is in `exclude`", int(barred[0]))


def _unchanged(solution: Indices) -> Indices:
    return solution


@dataclass(frozen=True)
class Reduction:
    """An instance to solve in place of the asked one.

    The asked optimum is no better than `offset + slope * optimum`, to within `error`. So a bound on this instance gives
    a bound on the asked one, and if that meets a lifted solution's own objective, the solution is optimal.
    """

    problem: str  # the name of the problem that `instance` belongs to
    instance: Any
    lift: Callable[[Indices], Indices] = _unchanged  # from a feasible solution of `instance` to one of the asked
    project: Callable[[Indices], Indices] = _unchanged  # the other way
    offset: float = 0.0
    slope: float = 1.0  # negative if one problem minimizes and the other maximizes
    error: float = 0.0  # the most by which rounding can have moved an objective, in the asked problem's units
    fixed: Fixed | None = None  # the nodes of `instance` that are still to be fixed

    def bound(self, value: float, sign: int) -> float:
        """Convert a bound on `instance`. `sign` is the asked problem's: 1 if it minimizes, and otherwise -1."""
        return self.offset + self.slope * value - sign * self.error

    def then(self, other: "Reduction") -> "Reduction":
        """Compose this reduction with one of its own instance."""
        return replace(
            other,
            lift=lambda solution: self.lift(other.lift(solution)),
            project=lambda solution: other.project(self.project(solution)),
            offset=self.offset + self.slope * other.offset,
            slope=self.slope * other.slope,
            error=self.error + abs(self.slope) * other.error,
        )


def restriction(problem: str, instance: Any, taken: Flags, free: Flags, weights: Reals) -> Reduction:
    """The reduction onto an instance with the same node numbers, in which only the nodes `free` [nodes] matter.

    Every solution gains the nodes `taken` [nodes]. `weights` holds what that adds to the objective.
    """

    def project(solution: Indices) -> Indices:
        return solution[free[solution]]

    def lift(solution: Indices) -> Indices:
        return indices(np.sort(np.concatenate([np.flatnonzero(taken), project(solution)])))

    return Reduction(problem, instance, lift, project, math.fsum(weights), error=rounding_error(weights))


def complement(size: int, solution: Indices) -> Indices:
    """The nodes that `solution` does not list."""
    return indices(np.flatnonzero(np.bincount(solution, minlength=size) == 0))


def rounding_error(values: Reals, roundings: int = 2) -> float:
    """The most by which a signed sum of some of the values is wrong, if each passes through this many roundings.

    It is 0 if all are multiples of one power of two, as small whole numbers and halves are.
    """
    total = float(np.abs(values).sum())
    scaled = np.ldexp(values, _EXACT_BITS - math.frexp(total)[1])
    return 0.0 if (scaled == np.rint(scaled)).all() else roundings * sys.float_info.epsilon * total
