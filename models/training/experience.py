"""Acting on generated graphs, and what is remembered of it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from greedyq.models.greedy import Turn, passes
from greedyq.models.scorer import Scorer
from greedyq.models.training.config import Config
from greedyq.problems.arrays import Indices, Reals, indices
from greedyq.problems.problem import Instance
from greedyq.problems.process import Observation
from greedyq.problems.registry import PROBLEMS


class Transition(NamedTuple):
    state: Observation
    actions: Indices  # the greedy action, then its rivals
    returns: Reals  # for each action, its reward plus the value of the state that it led to
    reward: float  # of the greedy action and the n - 1 greedy steps after it
    successor: Observation | None  # the state after those steps, unless the episode ended


def training_instance(config: Config, rng: Generator) -> Instance:
    problem = PROBLEMS[config.problem]
    size = int(np.exp(rng.uniform(np.log(config.smallest), np.log(config.largest + 1))))
    return problem.generate(rng, rng.choice(problem.families), size)


def experience(config: Config, scorer: Scorer, rng: Generator) -> Iterator[Transition]:
    """One transition for each pass of an endless series of episodes."""
    while True:
        process = PROBLEMS[config.problem].process(training_instance(config, rng))
        for (turn,) in passes([process], scorer, config.collection_share):
            actions = _contenders(turn, config.rivals, rng)
            greedy_return, reward, successor = _follow(turn, actions[0], scorer, config.n_step)
            returns = [greedy_return, *(_follow(turn, rival, scorer, 1)[0] for rival in actions[1:])]
            if rng.random() < config.exploration:
                turn.picks[-1] = rng.choice(actions[1:])
            yield Transition(turn.observation, actions, np.array(returns), reward, successor)


def _contenders(turn: Turn, rivals: int, rng: Generator) -> Indices:
    """The best action, and others whose ranks are uniform in the logarithm: the top is where order matters."""
    ranking = np.argsort(-turn.scores.advantages, kind="stable")
    others = ranking[1:] if len(ranking) > 1 else ranking
    odds = 1 / (np.arange(len(others)) + 3)
    return indices([ranking[0], *rng.choice(others, rivals, replace=len(others) < rivals, p=odds / odds.sum())])


def _follow(turn: Turn, action: int, scorer: Scorer, steps: int) -> tuple[float, float, Observation | None]:
    """Try an action and `steps - 1` greedy ones: the one-step return, the whole reward, and the state reached."""
    process = turn.process.fork()
    reward = one_step = process.apply(turn.observation.moves[[action]])
    for step in range(1, steps + 1):
        if process.done:
            return one_step, reward, None
        state = process.observe()
        (scores,) = scorer([state])
        if step == 1:
            one_step += scores.value
        if step < steps:
            reward += process.apply(state.moves[[scores.advantages.argmax()]])
    return one_step, reward, state
