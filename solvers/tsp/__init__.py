"""Solvers for the TSP."""

from greedyq.solvers.base import Solver, Toolkit
from greedyq.solvers.common.entries import policy_and_searches, prior_greedy

NAME = "tsp"
TOOLKIT = Toolkit(search="tsp.search:TspSearch", bounds="tsp.bound:bounds")
SOLVERS = (
    *policy_and_searches(NAME),
    Solver(NAME, "greedy", "common.greedy:solve", "Greedy edge matching."),
    Solver(NAME, "nearest_neighbor", "tsp.classics:nearest_neighbor", "Goes to the nearest city not yet visited."),
    Solver(NAME, "farthest_insertion", "tsp.classics:farthest_insertion", "Inserts the farthest city cheapest."),
    Solver(NAME, "two_opt", "tsp.two_opt:solve", "`greedy`, then 2-opt moves among near cities while they gain."),
    prior_greedy(NAME, "alpha_greedy"),
    Solver(
        NAME,
        "ortools",
        "tsp.or_tools:solve",
        "CP-SAT on few cities, else routing by guided local search.",
        kind="library",
    ),
    Solver(
        NAME,
        "lin_kernighan",
        "tsp.lin_kernighan:solve",
        "The fast-tsp library, on symmetric round trips.",
        kind="library",
    ),
)
