"""Solvers for maximum coverage."""

from greedyq.solvers.base import Solver, Toolkit
from greedyq.solvers.common.entries import NOTHING_LEARNED, Searches, searches_alone

NAME = "max_coverage"
TOOLKIT = Toolkit("max_coverage.search:CoverageSearch", "max_coverage.bound:bounds")
_SEARCHES = Searches(
    "max_coverage.search:solve",
    "`greedy`, then annealed swaps within the budget, until the limit or a proof. No part of it is learned.",
    NOTHING_LEARNED.greedy,
    has_weights=False,
)
SOLVERS = (
    *searches_alone(NAME, _SEARCHES, _SEARCHES.function),
    Solver(
        NAME,
        "greedy",
        "max_coverage.classics:lazy_greedy",
        "Lazy greedy: repeatedly takes the set that adds most. With costs, the better of that and most for its cost.",
    ),
    Solver(
        NAME,
        "top_degree",
        "max_coverage.classics:top_degree",
        "Takes the sets that cover most for their cost, whatever they overlap.",
    ),
    Solver(NAME, "ortools", "max_coverage.or_tools:solve", "CP-SAT, hinted by `greedy`.", kind="library"),
)
