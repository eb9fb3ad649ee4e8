"""Solvers for influence. All but `top_degree` are those of maximum coverage, on a sample of reverse-reachable sets."""

from greedyq.solvers.base import Solver, Toolkit
from greedyq.solvers.common.entries import NOTHING_LEARNED, Searches, searches_alone

NAME = "influence"
# A bound would hold for the sample only.
TOOLKIT = Toolkit("max_coverage.search:CoverageSearch", None, borrows=("max_coverage",))
_SEARCHES = Searches(
    "influence.methods:search",
    "`greedy`, then annealed swaps on the same sample until the limit. No part of it is learned.",
    NOTHING_LEARNED.greedy,
    has_weights=False,
)
SOLVERS = (
    *searches_alone(NAME, _SEARCHES, _SEARCHES.function),
    Solver(NAME, "greedy", "influence.methods:lazy_greedy", "Lazy greedy on a sample of reverse-reachable sets."),
    Solver(
        NAME, "top_degree", "influence.methods:top_degree", "Takes the nodes with most outgoing edges for their cost."
    ),
    Solver(
        NAME,
        "ortools",
        "influence.methods:or_tools",
        "CP-SAT on as large a sample as it can take, hinted by lazy greedy.",
        kind="library",
    ),
)
