"""Runs one solver, or a problem's bounds, in this process."""

from greedyq.problems.kernels.clock import now
from greedyq.problems.registry import PROBLEMS
from greedyq.solvers.base import Options, SolverContext, load
from greedyq.solvers.budget import Budget
from greedyq.solvers.comparison.run import compare
from greedyq.solvers.registry import TOOLKITS
from greedyq.solvers.results import Comparison, Result


def run_timed(problem, instance, solver, time_limit=120):
    """The solver's result under a time limit in seconds. It may be skipped, but must not fail."""
    (result,) = compare(problem, instance, [solver], Options(time_limit, prove=False)).results
    assert result.status != "failed", result.reason
    return result


def run_search(problem, instance, solver="greedy_search", work=50_000, **options):
    """The solver's result under a work limit, which makes it independent of the machine's speed."""
    (result,) = compare(problem, instance, [solver], Options(600, work_limit=work, prove=False, **options)).results
    assert result.status not in ("failed", "skipped"), result.reason
    return result


def bounds(problem, instance):
    """All the bounds that the problem's methods yield, as a list for each method."""
    found, context = {}, SolverContext(problem, instance, Options(600))
    for value, method in load(TOOLKITS[problem.name].bounds)(context, Budget(now() + 600)):
        found.setdefault(method, []).append(value)
    return found


def comparison(problem="tsp", **objectives):
    """A made-up comparison. Each keyword names a solver, and gives its objective or its whole `Result`."""
    steps = {
        name: value if isinstance(value, Result) else Result(name, "ok", 1.0, value)
        for name, value in objectives.items()
    }
    return Comparison(PROBLEMS[problem], list(steps), steps)
