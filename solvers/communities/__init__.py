"""Solvers for communities."""

from greedyq.solvers.base import Solver, Toolkit
from greedyq.solvers.common.groups.entries import GREEDY, cp_sat, unlearned_searches

NAME = "communities"
TOOLKIT = Toolkit("communities.search:CommunitySearch", "communities.search:bounds")
SOLVERS = (
    *unlearned_searches(NAME, "`greedy`, then the Leiden algorithm with annealing at every level, and recombination."),
    Solver(NAME, "greedy", GREEDY, "One pass of the Leiden algorithm, with only the moves that gain."),
    Solver(NAME, "louvain", "communities.libraries:louvain", "The Louvain algorithm of NetworkX."),
    Solver(
        NAME,
        "leiden",
        "communities.libraries:leiden",
        "The Leiden algorithm of igraph, until a pass gains nothing.",
        requires="igraph",
    ),
    cp_sat(NAME, "communities.or_tools:solve"),
)
