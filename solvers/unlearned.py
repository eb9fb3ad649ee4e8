"""`alpha_greedy` and `belief_greedy`: the policy's process, features and pace, without its network."""

from typing import Any

from greedyq.models.greedy import hand_made
from greedyq.solvers.learned import follow, policy_for
from greedyq.solvers.solver import Answer, Task


def solve(task: Task[Any]) -> Answer:
    return follow([task], hand_made, policy_for(task.problem.name, "cpu").share)[0]
