"""Solvers for max cut."""

from greedyq.solvers.base import Solver, Toolkit
from greedyq.solvers.common.entries import dwave_annealing, policy_and_searches, prior_greedy

NAME = "max_cut"
TOOLKIT = Toolkit(search="max_cut.search:MaxCutSearch", bounds="max_cut.bound:bounds")
SOLVERS = (
    *policy_and_searches(NAME),
    Solver(NAME, "greedy", "common.greedy:solve", "Places the node with the largest field."),
    Solver(NAME, "single_flip", "max_cut.classics:single_flip", "`greedy`, then moves single nodes while that gains."),
    prior_greedy(NAME, "belief_greedy"),
    Solver(NAME, "ortools", "max_cut.or_tools:solve", "CP-SAT, hinted by `single_flip`.", kind="library"),
    dwave_annealing(NAME),
)
