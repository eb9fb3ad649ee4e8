"""A construction step by step: what the policy saw and chose, beside the textbook rules where a problem has them."""

from typing import Any, NamedTuple

import numpy as np

from greedyq.models.checkpoint import Checkpoint
from greedyq.models.decoding import passes
from greedyq.problems.base import Instance, Problem
from greedyq.problems.environment import Process, Sketch
from greedyq.problems.kernels.arrays import Indices, Reals
from greedyq.solvers.common.learned import policy_for
from greedyq.solvers.registry import TOOLKITS, load


class Step(NamedTuple):
    chosen: Indices  # the nodes that the move was about
    after: Sketch
    q_values: Reals | None  # [nodes] before the move: each node's best, or NaN if no action is about it


class Story(NamedTuple):
    solver: str
    start: Sketch
    steps: list[Step]
    objective: float


def explain(problem: Problem[Any], instance: Instance, model: Checkpoint | None) -> list[Story]:
    """`learned` first. The moves that it makes in one pass share that pass's Q-values."""
    tempered = problem.tempered(instance)
    stories = [_learned(problem, instance, problem.process(tempered), model)]
    for name, rule in TOOLKITS[problem.name].rules:
        process = problem.process(tempered)
        start = process.sketch()
        steps = [Step(chosen, process.sketch(), None) for chosen in load(rule)(tempered, process)]
        stories.append(Story(name, start, steps, problem.objective(instance, process.solution())))
    return stories


def _learned(problem: Problem[Any], instance: Instance, process: Process, model: Checkpoint | None) -> Story:
    policy = policy_for(problem.name, "cpu", model)
    process.version, start, steps = policy.version, process.sketch(), []
    for (turn,) in passes([process], policy.scorer, policy.stride):
        moves, rehearsal = turn.observation.moves, process.fork()
        q_values = _by_node(process, moves, turn.scores.q_values, instance.size)
        for pick in turn.picks:
            before = rehearsal.sketch()
            rehearsal.apply(moves[[pick]])
            if (after := rehearsal.sketch()).differs(before):
                chosen = np.unique(process.subjects(moves[[pick]]))
                steps.append(Step(chosen[chosen >= 0], after, q_values))
    return Story("learned", start, steps, problem.objective(instance, process.solution()))


def _by_node(process: Process, moves: Indices, q_values: Reals, size: int) -> Reals:
    best, shown = np.full(size + 1, np.nan), process.adds(moves)
    np.fmax.at(best, process.subjects(moves[shown]), q_values[shown, None])
    return best[:-1]
