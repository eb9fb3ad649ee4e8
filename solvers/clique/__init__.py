"""Solvers for clique."""

from greedyq.solvers.base import Solver, Toolkit
from greedyq.solvers.common.entries import REPLICAS, Searches, searches_alone

NAME = "clique"
TOOLKIT = Toolkit("clique.search:CliqueSearch", "clique.search:bounds", borrows=("vertex_cover",))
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
        "From 200 starts, repeatedly adds the common neighbour that is best by degree or by degeneracy order.",
    ),
    Solver(
        NAME,
        "ortools",
        "clique.or_tools:solve",
        "CP-SAT on the nodes that could match `greedy`, hinted by it. If they are dense, it is vertex cover's model.",
        kind="library",
    ),
)
