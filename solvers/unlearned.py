"""`alpha_greedy`, `belief_greedy` and `relaxed_greedy`: the policy's process and features, without its network."""

from typing import Any

from greedyq.models.greedy import Stride, hand_made
from greedyq.solvers.learned import follow, policy_for
from greedyq.solvers.solver import Answer, Task


def solve(task: Task[Any]) -> Answer:
    return follow([task], hand_made, Stride(policy_for(task.problem.name, "cpu").stride.share))[0]
