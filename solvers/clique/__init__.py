"""Solvers for clique."""

from greedyq.solvers.base import Solver, Toolkit
from greedyq.solvers.common.entries import REPLICAS, Searches, searches_alone

NAME = "clique"
TOOLKIT = Toolkit("clique.search:CliqueSearch", "clique.search:bounds", policy_start=False, borrows=("vertex_cover",))
_SEARCHES = Searches(
    "clique.search:learned_search",
    "Branch and bound in each neighbourhood, in turns with vertex cover's learned search on a dense part's complement.",
    REPLICAS.greedy,
)
SOLVERS = (
    *searches_alone(NAME, _SEARCHES, "clique.search:greedy_search"),
    Solver(
        NAME,
        "greedy",
        "clique.classics:greedy",
        "From each of the 100 most promising nodes, repeatedly adds the most promising common neighbour.",
    ),
    Solver(
        NAME,
        "ortools",
        "clique.classics:or_tools",
        "Drops the nodes that cannot beat `greedy`, and runs vertex cover's CP-SAT model on the rest's complement.",
        kind="library",
    ),
)
