"""Solvers for partition."""

from greedyq.solvers.base import Solver, Toolkit
from greedyq.solvers.common.groups.entries import GREEDY, cp_sat, unlearned_searches

NAME = "partition"
TOOLKIT = Toolkit("partition.search:PartitionSearch", "partition.search:bounds")
SOLVERS = (
    *unlearned_searches(NAME, "`greedy`, then annealing on contracted graphs of every size, and recombination."),
    Solver(NAME, "greedy", GREEDY, "Grows the groups on a contracted graph, and then makes the moves that gain."),
    Solver(
        NAME,
        "kernighan_lin",
        "partition.libraries:kernighan_lin",
        "Recursive bisection by the Kernighan-Lin algorithm of NetworkX.",
    ),
    Solver(NAME, "metis", "partition.libraries:metis", "The best of four runs of METIS.", requires="pymetis"),
    cp_sat(NAME),
)
