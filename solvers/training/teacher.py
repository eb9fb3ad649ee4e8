"""Local search as the source of demonstrations in training."""

from greedyq.models.training.experience import Teacher
from greedyq.problems.base import Instance, Problem
from greedyq.problems.kernels.arrays import Indices
from greedyq.solvers.base import Options
from greedyq.solvers.comparison.run import compare
from greedyq.solvers.warm import LONG_TIME_LIMIT, warm_up_problem


def teacher_for(problem: Problem[Instance]) -> Teacher:
    """Return a function that improves a solution by local search.

    The search keeps a solution unless it finds a better one, so the policy is not taught to prefer an equally good one.
    """

    def improve(instance: Instance, solution: Indices, work: int, seed: int) -> Indices:
        options = Options(LONG_TIME_LIMIT, seed, work_limit=work, initial_solution=solution, prove=False)
        (result,) = compare(problem, instance, ["greedy_search"], options).results
        return solution if result.solution is None else result.solution

    warm_up_problem(problem, ["greedy_search"], "cpu")
    return improve
