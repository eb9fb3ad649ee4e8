"""Acting on training graphs, and what is remembered of it."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from greedyq.models.decoding import Decision, PickRule, construct, pick
from greedyq.models.scorer import Scorer
from greedyq.models.training.config import Config
from greedyq.problems.base import Instance
from greedyq.problems.environment import Observation
from greedyq.problems.errors import InputError
from greedyq.problems.kernels.arrays import Flags, Indices, Reals, indices
from greedyq.problems.registry import PROBLEMS

_MOST_BARREN = 1000  # graphs in a row

Teacher = Callable[[Any, Indices, int, int], Indices]  # an instance, a solution, work and a seed to one no worse


class Trial(NamedTuple):
    """What came of trying some actions in a state."""

    actions: Indices  # the greedy action, then its rivals
    returns: Reals  # for each action, its reward plus the value of the state that it led to
    n_step_return: float  # of the greedy action


class Transition(NamedTuple):
    state: Observation
    agreeing: Flags  # for each of its actions, whether the demonstration bears it out
    trial: Trial | None


def experience(
    config: Config, instances: Iterator[Instance], teacher: Teacher, scorer: Scorer, rng: Generator, trials: bool
) -> Iterator[Transition]:
    """For each instance, one transition for each pass on the way to a demonstration.

    That is the policy's own answer, improved by the teacher.
    """
    barren, pick_rule = 0, PickRule(config.training_share, config.sure)
    while (barren := barren + 1) < _MOST_BARREN:
        environment = PROBLEMS[config.problem].environment(instance := next(instances))
        attempt, shown = environment.clone(), environment.clone()
        construct([attempt], scorer, pick_rule)
        shown.adopt(teacher(instance, attempt.solution(), config.teaching * instance.size, int(rng.integers(2**31))))
        while not environment.done:
            state = environment.observe()
            (scores,), agreeing = scorer([state]), shown.agrees(state.moves)
            if not agreeing.any():
                break
            picks = pick(state, np.where(agreeing, scores.advantages, -np.inf), pick_rule)
            decision = Decision(environment, state, scores, picks[agreeing[picks]])
            yield Transition(state, agreeing, _trial(decision, config, scorer, rng) if trials else None)
            environment.apply(state.moves[decision.picks])
            barren = 0
    raise InputError("the graphs leave the policy no choice to make, so there is nothing to learn")


def _trial(decision: Decision, config: Config, scorer: Scorer, rng: Generator) -> Trial:
    actions = _contenders(decision, config.rivals, rng)
    greedy = _returns(decision, actions[0], scorer, config.n_step)
    rivals = [_returns(decision, rival, scorer, 1)[0] for rival in actions[1:]]
    return Trial(actions, np.array([greedy[0], *rivals]), greedy[-1])


def _contenders(decision: Decision, rivals: int, rng: Generator) -> Indices:
    """The best action, and others whose ranks are uniform in the logarithm: the top is where order matters."""
    ranking = np.argsort(-decision.scores.advantages, kind="stable")
    others = ranking[1:] if len(ranking) > 1 else ranking
    odds = 1 / (np.arange(len(others)) + 3)
    return indices([ranking[0], *rng.choice(others, rivals, replace=len(others) < rivals, p=odds / odds.sum())])


def _returns(decision: Decision, action: int, scorer: Scorer, steps: int) -> list[float]:
    """Try an action and then greedy ones. After each step: the reward so far plus the value of the state reached."""
    environment, moves, reward = decision.environment.clone(), decision.observation.moves[[action]], 0.0
    returns: list[float] = []
    for _ in range(steps):
        reward += environment.apply(moves)
        if environment.done:
            return [*returns, reward]
        state = environment.observe()
        (scores,) = scorer([state])
        returns.append(reward + scores.value)
        moves = state.moves[[scores.advantages.argmax()]]
    return returns
