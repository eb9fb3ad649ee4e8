"""Solvers for vehicle routing."""

from greedyq.solvers.base import Solver, Toolkit
from greedyq.solvers.common.entries import NOTHING_LEARNED, Searches, searches_alone

NAME = "vrp"
TOOLKIT = Toolkit("vrp.search:FleetSearch", "vrp.bound:bounds")
_SEARCHES = Searches(
    "vrp.search:solve",
    "`savings`, then ruin and recreate under annealing, until the limit or a proof. No learned part has paid for its "
    "time on this problem.",
    NOTHING_LEARNED.greedy,
    has_weights=False,
)
SOLVERS = (
    *searches_alone(NAME, _SEARCHES, _SEARCHES.function),
    Solver(NAME, "savings", "vrp.classics:clarke_wright", "Clarke and Wright: joins the routes that save most first."),
    Solver(NAME, "greedy", "vrp.classics:insertion", "Inserts the stops where they add least, the farthest first."),
    Solver(NAME, "ortools", "vrp.or_tools:solve", "OR-Tools' routing library, with guided local search.", "library"),
    Solver(NAME, "pyvrp", "vrp.py_vrp:solve", "PyVRP's iterated local search.", "library", requires="pyvrp"),
)
