"""Solvers for the TSP."""

from greedyq.solvers.base import Solver, Toolkit
from greedyq.solvers.common.entries import NOTHING_LEARNED, policy_and_searches, prior_greedy

NAME = "tsp"
TOOLKIT = Toolkit(search="tsp.search:TspSearch", bounds="tsp.bound:bounds", proof="tsp.proof:TourProof")
SOLVERS = (
    *policy_and_searches(NAME, NOTHING_LEARNED),
    Solver(NAME, "greedy", "common.greedy:solve", "Greedy edge matching: joins paths by the cheapest edges first."),
    Solver(NAME, "nearest_neighbor", "tsp.classics:nearest_neighbor", "Always moves to the nearest unvisited city."),
    Solver(
        NAME,
        "farthest_insertion",
        "tsp.classics:farthest_insertion",
        "Repeatedly inserts the city farthest from the tour, where it adds the least cost.",
    ),
    Solver(
        NAME,
        "two_opt",
        "tsp.two_opt:solve",
        "Starts from `greedy`, then makes 2-opt moves between nearby cities while they shorten the tour.",
    ),
    prior_greedy(NAME, "alpha_greedy"),
    Solver(
        NAME,
        "ortools",
        "tsp.or_tools:solve",
        "OR-Tools: CP-SAT on small instances, otherwise the routing library with guided local search.",
        kind="library",
    ),
    Solver(
        NAME,
        "lin_kernighan",
        "tsp.lin_kernighan:solve",
        "The fast-tsp library. It solves only round trips with symmetric costs.",
        kind="library",
    ),
)
