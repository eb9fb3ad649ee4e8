"""Records the policy's construction move by move, beside those of the problem's classic heuristics."""

from typing import Any, NamedTuple

import numpy as np

from greedyq.models.checkpoint import Checkpoint
from greedyq.models.decoding import passes
from greedyq.problems.base import Instance
from greedyq.problems.environment import Environment, PartialSolution
from greedyq.problems.kernels.arrays import Indices, Reals
from greedyq.problems.trainable import TrainableProblem
from greedyq.solvers.base import load
from greedyq.solvers.common.learned import policy_for
from greedyq.solvers.registry import TOOLKITS


class Step(NamedTuple):
    chosen: Indices  # the nodes that the move involves
    after: PartialSolution
    q_values: Reals | None  # [nodes], before the move: the best Q-value of an action that adds the node, or NaN
    q_value: float | None = None  # of the move itself


class Story(NamedTuple):
    """One solver's construction, from its first partial solution to the last."""

    solver: str
    start: PartialSolution
    steps: list[Step]
    objective: float


def explain(problem: TrainableProblem[Any], instance: Instance, model: Checkpoint | None) -> list[Story]:
    """Return the construction of `learned`, then each heuristic's. Moves made in one pass share its Q-values."""
    capped = problem.cap_costs(instance)
    stories = [_learned(problem, instance, problem.environment(capped), model)]
    for name, rule in TOOLKITS[problem.name].rules:
        environment = problem.environment(capped)
        start = environment.partial_solution()
        steps = [Step(chosen, environment.partial_solution(), None) for chosen in load(rule)(capped, environment)]
        stories.append(Story(name, start, steps, problem.objective(instance, environment.solution())))
    return stories


def _learned(
    problem: TrainableProblem[Any], instance: Instance, environment: Environment, model: Checkpoint | None
) -> Story:
    policy = policy_for(problem.name, "cpu", model)
    environment.version, start, steps = policy.version, environment.partial_solution(), []
    for (decision,) in passes([environment], policy.scorer, policy.pick_rule):
        moves, replay = decision.observation.moves, environment.clone()
        q_values = _by_node(environment, moves, decision.scores.q_values, instance.size)
        for pick in decision.picks:
            before = replay.partial_solution()
            replay.apply(moves[[pick]])
            if (after := replay.partial_solution()).differs(before):
                chosen = np.unique(environment.subjects(moves[[pick]]))
                steps.append(Step(chosen[chosen >= 0], after, q_values, float(decision.scores.q_values[pick])))
    return Story("learned", start, steps, problem.objective(instance, environment.solution()))


def _by_node(environment: Environment, moves: Indices, q_values: Reals, size: int) -> Reals:
    # The extra last entry collects the subjects given as -1, which stands for no node.
    best, shown = np.full(size + 1, np.nan), environment.adds(moves)
    np.fmax.at(best, environment.subjects(moves[shown]), q_values[shown, None])
    return best[:-1]
