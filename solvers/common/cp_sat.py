"""A linear objective over Booleans for CP-SAT, with real weights and a bound that survives their rounding."""

import contextlib
import math
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
from ortools.sat.python import cp_model

from greedyq.problems.kernels.arrays import Flags, Indices, Reals
from greedyq.solvers.base import Answer, SkippedError, SolverContext
from greedyq.solvers.common.fixed_point import fixed_point
from greedyq.solvers.types import Settings

_CONSTRAINTS_PER_SECOND = 60_000  # what can be built, loaded and presolved with time left to search
_MOST_CONSTRAINTS = 2_000_000  # several gigabytes
_WIND_DOWN_SECONDS = 2e-6  # for each variable and constraint: CP-SAT looks at its clock that much later


def require_room(context: SolverContext[Any], constraints: int) -> None:
    if constraints > _MOST_CONSTRAINTS:
        raise SkippedError(f"a model of {constraints:,} constraints would not fit in memory")
    context.require(constraints / _CONSTRAINTS_PER_SECOND, f"a model of {constraints:,} constraints")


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


class _Offers(cp_model.CpSolverSolutionCallback):
    def __init__(self, context: SolverContext[Any], decode: Callable[[Flags], Indices]) -> None:
        super().__init__()
        self._context, self._decode = context, decode

    def on_solution_callback(self) -> None:
        self._context.offer(lambda: self._decode(_values(self)))
        if self._context.solved:
            self.stop_search()


def optimize(
    context: SolverContext[Any],
    model: cp_model.CpModel,
    weights: Reals,
    hint: Flags,
    decode: Callable[[Flags], Indices],
    share: float = 1.0,
) -> Answer:
    """The best solution found in a share of the time left, which is the hint where CP-SAT finds none better.

    `weights` give the objective in the problem's own sense.
    """
    context.offer(lambda: decode(hint))
    if context.solved:
        return Answer(
            decode(hint), context.bound, settings={"method": "the hint for CP-SAT, which already met the bound"}
        )
    sign, costs = context.problem.sign, context.problem.sign * weights
    scale = fixed_point(costs, np.floor)
    used = np.flatnonzero(scale.integers)
    model.proto.objective.vars.extend(used.tolist())
    model.proto.objective.coeffs.extend(scale.integers[used].tolist())
    model.proto.solution_hint.vars.extend(range(len(hint)))
    model.proto.solution_hint.values.extend(hint.astype(int).tolist())

    wind_down = _WIND_DOWN_SECONDS * (len(hint) + len(model.proto.constraints))
    solver = _solver(context, share, wind_down)
    with _stopping(context, solver):
        status = solver.solve(model, _Offers(context, decode))
    settings: Settings = {"method": "CP-SAT, hinted", "seed": context.options.seed, "linearization_level": 2}
    values, bound = hint, None
    if status in (cp_model.OPTIMAL, cp_model.FEASIBLE):
        values = min(_values(solver), hint, key=lambda chosen: math.fsum(costs[chosen]))
        bound = 0.0 + sign * scale.real(solver.response_proto.inner_objective_lower_bound)
    elif status != cp_model.UNKNOWN:
        raise RuntimeError(f"CP-SAT ended with {solver.status_name(status)}")
    bound = context.bound if context.solved and status != cp_model.OPTIMAL else bound
    return Answer(decode(values), bound, status != cp_model.OPTIMAL, settings, solver.parameters.num_workers)


def _values(source: Any) -> Flags:
    return np.array(list(source.response_proto.solution), np.bool_)


def _solver(context: SolverContext[Any], share: float, wind_down: float) -> cp_model.CpSolver:
    """Up to 8 threads. With fewer, CP-SAT's default choice of strategies leaves out its strongest relaxation."""
    solver, work_limit = cp_model.CpSolver(), context.options.work_limit
    parameters = solver.parameters
    parameters.max_time_in_seconds = max(0.0, share * context.search_seconds - wind_down)
    parameters.random_seed = context.options.seed % 2**31
    parameters.catch_sigint_signal = False
    parameters.linearization_level = 2
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if work_limit is not None:  # threads that race give different answers from run to run
        parameters.num_workers, parameters.max_deterministic_time = 1, share * work_limit / 1e6
        return solver
    parameters.num_workers = min(max(cores, 2), 8)
    if cores < 8:
        parameters.subsolvers.append("max_lp")
    return solver


@contextlib.contextmanager
def _stopping(context: SolverContext[Any], solver: cp_model.CpSolver) -> Iterator[None]:
    """Pass a request to stop on to the solver."""
    ended = threading.Event()

    def poll() -> None:
        while not ended.wait(0.05):
            if context.callback.stopped():
                solver.stop_search()

    thread = threading.Thread(target=poll, daemon=True)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()
