"""`alpha_greedy`, `belief_greedy` and `relaxed_greedy`: greedy decoding by the prior scores, without the network."""

from typing import Any

from greedyq.models.decoding import PickRule, prior_scores
from greedyq.solvers.base import Answer, SolverContext
from greedyq.solvers.common.learned import decode, policy_for


def solve(context: SolverContext[Any]) -> Answer:
    return decode([context], prior_scores, PickRule(policy_for(context.problem.name, "cpu").pick_rule.share))[0]
