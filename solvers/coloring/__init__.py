"""Solvers for colouring."""

from greedyq.solvers.base import Solver, Toolkit
from greedyq.solvers.common.entries import REPLICAS, searches_alone
from greedyq.solvers.common.groups.entries import cp_sat

NAME = "coloring"
TOOLKIT = Toolkit("coloring.search:ColoringSearch", "coloring.search:bounds")
_SEARCHES = REPLICAS._replace(
    function="coloring.search:learned_search",
    learned="`greedy`, then one colour fewer at a time: by tabu search, or with large groups by a learned update rule.",
)
SOLVERS = (
    *searches_alone(NAME, _SEARCHES, "coloring.search:greedy_search"),
    Solver(
        NAME,
        "greedy",
        "coloring.search:greedy",
        "DSATUR, which always colours the node whose neighbours have the most colours.",
    ),
    cp_sat(NAME, "coloring.or_tools:solve"),
)
