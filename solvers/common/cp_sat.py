"""Runs CP-SAT on a linear objective over Booleans. Real weights are rounded so that its bound stays valid."""

import contextlib
import math
import threading
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
from ortools.sat.python import cp_model

from greedyq.problems.kernels.arrays import Flags, Indices, Reals
from greedyq.solvers.base import Answer, SkippedError, SolverContext
from greedyq.solvers.common.fixed_point import fixed_point
from greedyq.solvers.cores import usable_cores
from greedyq.solvers.types import Settings

_CONSTRAINTS_PER_SECOND = 60_000  # this many can be built, loaded and presolved with time left to search
_MIN_THREADS, _FULL_THREADS = 2, 8  # with the second, CP-SAT runs all of its main strategies
_MAX_LP_THREADS = 6  # with fewer, CP-SAT's default strategies leave out its strongest relaxation
_MAX_CONSTRAINTS = 2_000_000  # a model of this size takes several gigabytes
_OVERRUN_SECONDS_PER_ITEM = 2e-6  # CP-SAT overruns its limit by this much for each variable and constraint


def require_room(context: SolverContext[Any], constraints: int) -> None:
    """Raise SkippedError if a model of this size would need too much memory or time."""
    if constraints > _MAX_CONSTRAINTS:
        raise SkippedError(f"a model of {constraints:,} constraints would not fit in memory")
    context.require(constraints / _CONSTRAINTS_PER_SECOND, f"a model of {constraints:,} constraints")


class _Model(cp_model.CpModel):
    def _add_pre_pep8_methods(self) -> None:
        """Leave out the methods' former names. They are slow to add, and keep the model alive in a reference cycle."""


def new_model(booleans: int) -> cp_model.CpModel:
    model = _Model()
    for _ in range(booleans):
        model.proto.variables.add().domain.extend((0, 1))
    return model


def add_clauses(model: cp_model.CpModel, clauses: Iterable[list[int]]) -> None:
    """In a clause, `v` is variable v and `~v` its negation."""
    constraints = model.proto.constraints
    for clause in clauses:
        constraints.add().bool_or.literals.extend(clause)


class _SolutionCallback(cp_model.CpSolverSolutionCallback):
    def __init__(self, context: SolverContext[Any], decode: Callable[[Flags], Indices]) -> None:
        super().__init__()
        self._context, self._decode = context, decode

    def on_solution_callback(self) -> None:
        # CP-SAT reports each solution only once, so one that may end the job must be scored.
        options = self._context.options
        urgent = options.stop_at is not None or options.stop_gap is not None
        self._context.offer(lambda: self._decode(_values(self)), urgent)
        if self._context.good_enough:
            self.stop_search()


def optimize(
    context: SolverContext[Any],
    model: cp_model.CpModel,
    weights: Reals,
    hint: Flags,
    decode: Callable[[Flags], Indices],
    share: float = 1.0,
) -> Answer:
    """Solve `model` for at most the fraction `share` of the time left. Returns the hint if CP-SAT finds nothing better.

    `weights` holds each variable's objective coefficient, minimized or maximized according to the problem's sense.
    `hint` is a feasible assignment of all the variables, and `decode` turns an assignment into a solution.
    """
    context.offer(lambda: decode(hint))
    if context.solved:
        return Answer(
            decode(hint), context.bound, settings={"method": "the hint for CP-SAT, which already met the bound"}
        )
    if context.good_enough:
        return Answer(decode(hint), settings={"method": "the hint for CP-SAT, which was already good enough"})
    sign, costs = context.problem.sign, context.problem.sign * weights
    scale = fixed_point(costs, np.floor)
    used = np.flatnonzero(scale.integers)
    model.proto.objective.vars.extend(used.tolist())
    model.proto.objective.coeffs.extend(scale.integers[used].tolist())
    model.proto.solution_hint.vars.extend(range(len(hint)))
    model.proto.solution_hint.values.extend(hint.astype(int).tolist())

    overrun = _OVERRUN_SECONDS_PER_ITEM * (len(hint) + len(model.proto.constraints))
    solver = _solver(context, share, overrun)
    with _forward_stop_requests(context, solver):
        status = solver.solve(model, _SolutionCallback(context, decode))
    settings: Settings = {"method": "CP-SAT, hinted", "seed": context.options.seed, "linearization_level": 2}
    values, bound = hint, None
    if status in (cp_model.OPTIMAL, cp_model.FEASIBLE):
        values = min(_values(solver), hint, key=lambda chosen: math.fsum(costs[chosen]))
        bound = 0.0 + sign * scale.real(solver.response_proto.inner_objective_lower_bound)
    elif status != cp_model.UNKNOWN:
        raise RuntimeError(f"CP-SAT ended with {solver.status_name(status)}")
    bound = context.bound if context.solved and status != cp_model.OPTIMAL else bound
    cut_short = status != cp_model.OPTIMAL and not context.good_enough
    return Answer(decode(values), bound, cut_short, settings, solver.parameters.num_workers)


def _values(source: Any) -> Flags:
    return np.array(list(source.response_proto.solution), np.bool_)


def _solver(context: SolverContext[Any], share: float, overrun: float) -> cp_model.CpSolver:
    solver, options = cp_model.CpSolver(), context.options
    parameters = solver.parameters
    parameters.max_time_in_seconds = max(0.0, share * context.search_seconds - overrun)
    parameters.random_seed = options.seed % 2**31
    parameters.catch_sigint_signal = False
    parameters.linearization_level = 2
    # On one thread CP-SAT leaves out its local searches, so under a time limit it always gets several.
    own_threads = min(max(usable_cores(), _MIN_THREADS), _FULL_THREADS) if options.work_limit is None else 1
    parameters.num_workers = threads = max(options.threads, own_threads)
    if 1 < threads < _MAX_LP_THREADS:
        parameters.extra_subsolvers.append("max_lp")  # `subsolvers` would replace all the other strategies
    if options.work_limit is not None:
        parameters.max_deterministic_time = share * options.work_limit / 1e6
        parameters.interleave_search = options.threads > 1  # threads that race give different answers each run
    if options.stop_gap is not None:  # CP-SAT's gap is relative to the objective, even if the bound is nearer to 0
        parameters.relative_gap_limit = options.stop_gap / (1 + options.stop_gap)
    return solver


@contextlib.contextmanager
def _forward_stop_requests(context: SolverContext[Any], solver: cp_model.CpSolver) -> Iterator[None]:
    """Poll the callback every 0.05 s in a thread, and stop CP-SAT if the caller has asked to stop."""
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
