"""A linear objective over Booleans for CP-SAT, with real weights and a bound that survives their rounding."""

import math
import os
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from ortools.sat.python import cp_model

from greedyq.problems.arrays import Flags, Reals
from greedyq.solvers.solver import SkippedError, Task

_TOTAL_BITS = 59  # of the scaled weights' sum; CP-SAT's integers have 62
_CONSTRAINTS_PER_SECOND = 60_000  # what can be built, loaded and presolved with time left to search
_MOST_CONSTRAINTS = 2_000_000  # several gigabytes


class Outcome(NamedTuple):
    values: Flags
    bound: float | None
    cut_short: bool


def require_room(task: Task[Any], constraints: int) -> None:
    if constraints > _MOST_CONSTRAINTS:
        raise SkippedError(f"a model of {constraints:,} constraints would not fit in memory")
    if (needed := constraints / _CONSTRAINTS_PER_SECOND) > task.options.time_limit:
        raise SkippedError(f"a model of {constraints:,} constraints needs a time_limit of at least {needed:.2g} s")


def new_model(booleans: int) -> cp_model.CpModel:
    model = cp_model.CpModel()
    for _ in range(booleans):
        model.proto.variables.add().domain.extend((0, 1))
    return model


def add_clauses(model: cp_model.CpModel, clauses: Iterable[list[int]]) -> None:
    """In a clause, `v` is variable v and `~v` its negation."""
    constraints = model.proto.constraints
    for clause in clauses:
        constraints.add().bool_or.literals.extend(clause)


def minimize(task: Task[Any], model: cp_model.CpModel, weights: Reals, hint: Flags, seconds: float) -> Outcome:
    """The best values found, which are the hint's where CP-SAT finds none better in the time."""
    whole, exponent = _integers(weights)
    used = np.flatnonzero(whole)
    model.proto.objective.vars.extend(used.tolist())
    model.proto.objective.coeffs.extend(whole[used].tolist())
    model.proto.solution_hint.vars.extend(range(len(hint)))
    model.proto.solution_hint.values.extend(hint.astype(int).tolist())

    solver = cp_model.CpSolver()
    solver.parameters.max_time_in_seconds = max(0.0, min(seconds, task.remaining))
    solver.parameters.random_seed = task.options.seed % 2**31
    solver.parameters.catch_sigint_signal = False
    _use_cores(solver)
    status = solver.solve(model)
    if status == cp_model.UNKNOWN:
        return Outcome(hint, None, cut_short=True)
    if status not in (cp_model.OPTIMAL, cp_model.FEASIBLE):
        raise RuntimeError(f"CP-SAT ended with {solver.status_name(status)}")

    values = np.array(list(solver.response_proto.solution), np.bool_)
    if math.fsum(weights[hint]) < math.fsum(weights[values]):
        values = hint
    # At worst, a solution takes every weight that was rounded up and none that was rounded down.
    overstated = math.fsum(np.maximum(whole - np.ldexp(weights, exponent), 0))
    least = solver.response_proto.inner_objective_lower_bound
    return Outcome(values, math.ldexp(least - overstated, -exponent), status != cp_model.OPTIMAL)


def _integers(weights: Reals) -> tuple[np.ndarray, int]:
    """The weights times a power of two, rounded, and that power: the least one that is exact, if there is one."""
    exponent = _TOTAL_BITS - math.frexp(np.abs(weights).sum())[1]
    whole = np.rint(np.ldexp(weights, exponent)).astype(np.int64)
    bits = int(np.bitwise_or.reduce(whole, initial=0))
    spare = (bits & -bits).bit_length() - 1 if bits else 0
    return whole >> spare, exponent - spare


def _use_cores(solver: cp_model.CpSolver) -> None:
    """Up to 8 threads. With fewer, CP-SAT's default choice of strategies leaves out its strongest relaxation."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    solver.parameters.num_workers = min(max(cores, 2), 8)
    solver.parameters.linearization_level = 2
    if cores < 8:
        solver.parameters.subsolvers.append("max_lp")
