"""Solvers for colouring."""

from greedyq.solvers.base import Solver, Toolkit
from greedyq.solvers.common.groups.entries import cp_sat, unlearned_searches

NAME = "coloring"
TOOLKIT = Toolkit("coloring.search:ColoringSearch", "coloring.search:bounds")
SOLVERS = (
    *unlearned_searches(
        NAME, "`greedy`, then tabu search and crossover for one colour fewer at a time.", "coloring.search:searched"
    ),
    Solver(
        NAME,
        "greedy",
        "coloring.search:greedy",
        "DSATUR, which always colours the node whose neighbours have the most colours.",
    ),
    cp_sat(NAME, "coloring.or_tools:solve"),
)
