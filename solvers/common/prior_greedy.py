"""`alpha_greedy`, `belief_greedy` and `relaxed_greedy`: the policy's process and features, without its network."""

from typing import Any

from greedyq.models.decoding import Stride, hand_made
from greedyq.solvers.base import Answer, Task
from greedyq.solvers.common.learned import follow, policy_for


def solve(task: Task[Any]) -> Answer:
    return follow([task], hand_made, Stride(policy_for(task.problem.name, "cpu").stride.share))[0]
