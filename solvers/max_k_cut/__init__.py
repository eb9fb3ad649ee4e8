"""Solvers for max k-cut."""

from greedyq.solvers.base import Solver, Toolkit
from greedyq.solvers.common.entries import REPLICAS, searches_alone
from greedyq.solvers.common.groups.entries import GREEDY, SEARCHED, cp_sat

NAME = "max_k_cut"
TOOLKIT = Toolkit("max_k_cut.search:KCutSearch", "max_k_cut.search:bounds", takes_rule=True)
SOLVERS = (
    *searches_alone(NAME, REPLICAS._replace(function="max_k_cut.search:learned_search"), SEARCHED),
    Solver(NAME, "greedy", GREEDY, "Moves single nodes to other groups while that improves the cut."),
    cp_sat(NAME),
)
