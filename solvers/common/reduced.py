"""Runs a solver on a `Reduction`'s instance. Every solution is lifted, and scored in the asked problem's own terms."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from greedyq.problems.base import Instance, Problem
from greedyq.problems.kernels.arrays import Indices, indices
from greedyq.problems.reduction import Fixed, Reduction
from greedyq.problems.registry import PROBLEMS
from greedyq.solvers.base import Answer, SolverContext


def reduction_of(problem: Problem[Any], instance: Instance, fixed: Fixed | None) -> Reduction | None:
    """Reduce until the problem has solvers of its own and nothing is fixed. None if that is so from the start."""
    if problem.target is None and fixed is None:
        return None
    first = problem.reduce(instance, fixed)
    rest = reduction_of(PROBLEMS[first.problem], first.instance, first.fixed)
    return first if rest is None else first.then(rest)


class ReducedContext(SolverContext[Any]):
    """What a solver sees of the reduced instance. The `outer` context keeps the trace, and decides when to stop."""

    def __init__(self, outer: SolverContext[Any], reduction: Reduction) -> None:
        self.outer, self.reduction = outer, reduction
        problem, options, start = PROBLEMS[reduction.problem], outer.options, outer.start
        initial = None if options.initial_solution is None else indices(reduction.project(options.initial_solution))
        # A target means nothing in these units. A gap of 0 still makes CP-SAT offer each of its solutions at once.
        gap = None if options.stop_at is None and options.stop_gap is None else 0.0
        options = replace(options, initial_solution=initial, fixed=None, stop_at=None, stop_gap=gap)
        super().__init__(problem, problem.cap_costs(reduction.instance), options, outer.solver, outer.callback)
        self.original, self.brief, self.started = reduction.instance, outer.brief, outer.started
        if start is not None and start.solution is not None:
            projected = indices(reduction.project(start.solution))
            start = replace(start, solution=projected, objective=self.score(projected))
        self.start = start

    @property
    def solved(self) -> bool:
        return self.outer.solved

    @property
    def good_enough(self) -> bool:
        return self.outer.good_enough

    def offer(self, solution: Callable[[], Indices], urgent: bool = False) -> bool:
        return self.outer.offer(lambda: self.reduction.lift(indices(solution())), urgent)

    def use_model(self, name: str | None) -> None:
        self.outer.use_model(name)

    def better(self, solution: Indices) -> Indices:
        if (given := self.outer.options.initial_solution) is not None:
            self.outer.offer(lambda: given, urgent=True)
        return super().better(solution)

    def lifted(self, answer: Answer) -> Answer:
        reduction, outer = self.reduction, self.outer
        bound = None if answer.bound is None else reduction.bound(answer.bound, outer.problem.sign)
        return replace(
            answer,
            solution=reduction.lift(indices(answer.solution)),
            bound=outer.bound if outer.solved else bound,
            candidates=(reduction.lift(indices(candidate)) for candidate in answer.candidates),
        )


def inside(context: SolverContext[Any], reduction: Reduction | None) -> SolverContext[Any]:
    """The context to hand to a solver."""
    return context if reduction is None else ReducedContext(context, reduction)


def lifted(context: SolverContext[Any], answer: Answer) -> Answer:
    """Convert the answer of a solver that was handed `context`, which came from `inside`."""
    return context.lifted(answer) if isinstance(context, ReducedContext) else answer
