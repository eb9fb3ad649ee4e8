"""Acting on generated graphs, and what is remembered of it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from greedyq.models.greedy import Turn, passes
from greedyq.models.scorer import Scorer
from greedyq.models.training.config import Config
from greedyq.problems.arrays import Indices, Reals, indices
from greedyq.problems.process import Observation, Process
from greedyq.problems.registry import PROBLEMS


class Transition(NamedTuple):
    state: Observation
    actions: Indices  # the greedy action, then its rivals
    returns: Reals  # for each action, its reward plus the value of the state that it led to
    reward: float  # of the greedy action and the n - 1 greedy steps after it
    successor: Observation | None  # the state after those steps, unless the episode ended


def experience(config: Config, scorer: Scorer, rng: Generator) -> Iterator[Transition]:
    """One transition for each pass of an endless series of episodes."""
    problem = PROBLEMS[config.problem]
    while True:
        size = int(np.exp(rng.uniform(np.log(config.smallest), np.log(config.largest + 1))))
        instance = problem.generate(rng, rng.choice(problem.families), size)
        for (turn,) in passes([problem.process(instance)], scorer, config.collection_share):
            transition = _look_ahead(turn, _contenders(turn, config.rivals, rng), scorer, config.n_step)
            if rng.random() < config.exploration:
                turn.picks[-1] = rng.choice(transition.actions[1:])
            yield transition


def _contenders(turn: Turn, rivals: int, rng: Generator) -> Indices:
    """The best action, and others whose ranks are uniform in the logarithm: the top is where order matters."""
    ranking = np.argsort(-turn.scores.advantages, kind="stable")
    count = len(ranking)
    odds = 1 / (np.arange(1, count) + 2)
    ranks = 1 + rng.choice(count - 1, rivals, replace=count <= rivals, p=odds / odds.sum()) if count > 1 else [0] * rivals
    return indices(ranking[[0, *ranks]])


def _look_ahead(turn: Turn, actions: Indices, scorer: Scorer, n_step: int) -> Transition:
    branches = [turn.process.fork() for _ in actions]
    outcomes = [
        _follow(branch, turn.observation.moves[[action]], scorer, n_step if rank == 0 else 1)
        for rank, (branch, action) in enumerate(zip(branches, actions, strict=True))
    ]
    return Transition(turn.observation, actions, np.array([o[0] for o in outcomes]), *outcomes[0][1:])


def _follow(process: Process, move: Indices, scorer: Scorer, steps: int) -> tuple[float, float, Observation | None]:
    """Make a move and `steps - 1` greedy ones: the one-step return, the whole reward, and the state reached."""
    reward = one_step = process.apply(move)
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
