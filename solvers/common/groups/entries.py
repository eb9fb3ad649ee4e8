"""The registry entries that the problems of groups share."""

from greedyq.solvers.base import Solver
from greedyq.solvers.common.entries import NOTHING_LEARNED, searches_alone

SEARCHED = "common.groups.search:searched"
GREEDY = "common.groups.search:greedy"


def unlearned_searches(problem: str, description: str) -> tuple[Solver, ...]:
    searches = NOTHING_LEARNED._replace(function=SEARCHED, learned=f"{description} Nothing in it is learned.")
    return searches_alone(problem, searches, SEARCHED)


def cp_sat(problem: str, function: str = "common.groups.or_tools:solve_cut") -> Solver:
    return Solver(problem, "ortools", function, "CP-SAT, with the `greedy` solution as a hint.", kind="library")
