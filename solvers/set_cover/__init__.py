"""Solvers for set cover.

`solvers.registry` finds this package by the problem's name, and reads `TOOLKIT` and `SOLVERS`. Code is named by
strings, so that listing the solvers imports none of them.
"""

from greedyq.solvers.base import Solver, Toolkit
from greedyq.solvers.common.entries import NOTHING_LEARNED, policy_and_searches, prior_greedy

NAME = "set_cover"
TOOLKIT = Toolkit(
    search="set_cover.search:SetCoverSearch",
    bounds="set_cover.bound:bounds",
    proof="set_cover.proof:SetCoverProof",
    rules=(("greedy", "set_cover.classics:greedy_steps"),),
)
SOLVERS = (
    *policy_and_searches(NAME, NOTHING_LEARNED),
    Solver(
        NAME, "greedy", "common.greedy:solve", "Takes the set that costs least for each element that it newly covers."
    ),
    Solver(
        NAME, "pruned_greedy", "set_cover.classics:pruned_greedy", "`greedy`, then drops the sets that became needless."
    ),
    prior_greedy(NAME, "relaxed_greedy"),
    Solver(NAME, "ortools", "set_cover.or_tools:solve", "CP-SAT, hinted by `pruned_greedy`.", kind="library"),
)
