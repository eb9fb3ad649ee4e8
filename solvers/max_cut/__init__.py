"""Solvers for max cut."""

from greedyq.solvers.base import Solver, Toolkit
from greedyq.solvers.common.entries import REPLICAS, REPLICAS_ON_GPU, dwave_annealing, policy_and_searches, prior_greedy

NAME = "max_cut"
TOOLKIT = Toolkit(
    search="max_cut.search:MaxCutSearch",
    bounds="max_cut.bound:bounds",
    proof="max_cut.proof:CutProof",
    gpu_search=REPLICAS_ON_GPU,
    takes_rule=True,
)
SOLVERS = (
    *policy_and_searches(NAME, REPLICAS),
    Solver(
        NAME,
        "greedy",
        "common.greedy:solve",
        "Repeatedly places the node for which the choice of side changes the cut weight most.",
    ),
    Solver(
        NAME,
        "single_flip",
        "max_cut.classics:single_flip",
        "`greedy`, then moves single nodes to the other side while that improves the cut.",
    ),
    prior_greedy(NAME, "belief_greedy"),
    Solver(
        NAME, "ortools", "max_cut.or_tools:solve", "CP-SAT, with the `single_flip` solution as a hint.", kind="library"
    ),
    dwave_annealing(NAME),
)
