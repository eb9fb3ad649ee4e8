"""Acting on generated graphs, and what is remembered of it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from greedyq.models.greedy import Turn, pick
from greedyq.models.scorer import Scorer
from greedyq.models.training.config import Config
from greedyq.models.training.own import OwnGraphs
from greedyq.problems.arrays import Flags, Indices, Reals, indices
from greedyq.problems.errors import InputError
from greedyq.problems.problem import Instance
from greedyq.problems.process import Observation, Process
from greedyq.problems.registry import PROBLEMS

_NOTHING = indices([]).reshape(0, 2)
_MOST_BARREN = 1000  # graphs in a row


class Transition(NamedTuple):
    state: Observation
    agreeing: Flags  # for each of its actions, whether the best attempt bears it out
    actions: Indices  # the greedy action, then its rivals
    returns: Reals  # for each action, its reward plus the value of the state that it led to
    reward: float  # of the greedy action and the n - 1 greedy steps after it
    successor: Observation | None  # the state after those steps, unless the episode ended


def training_instance(config: Config, rng: Generator, own: OwnGraphs | None = None) -> Instance:
    if own is not None:
        return own.draw(config, rng)
    problem = PROBLEMS[config.problem]
    size = int(np.exp(rng.uniform(np.log(config.smallest), np.log(config.largest + 1))))
    return problem.generate(rng, rng.choice(problem.families), size)


def experience(config: Config, scorer: Scorer, rng: Generator, own: OwnGraphs | None = None) -> Iterator[Transition]:
    """For each of an endless series of graphs, one transition for each pass on the way to its best attempt.

    On a user's own graphs that is one attempt, improved by search.
    """
    barren = 0
    while (barren := barren + 1) < _MOST_BARREN:
        start = PROBLEMS[config.problem].process(instance := training_instance(config, rng, own))
        if own is None:
            best = _best_attempt(start, config, scorer, rng)
        else:
            attempt, best = _attempt(start, _NOTHING, config, scorer, rng).process.solution(), start.fork()
            best.adopt(own.improve(instance, attempt, int(rng.integers(2**31))))
        while not start.done:
            state = start.observe()
            (scores,), agreeing = scorer([state]), best.agrees(state.moves)
            if not agreeing.any():
                break
            turn = Turn(start, state, scores, pick(state, np.where(agreeing, scores.advantages, -np.inf), config.share))
            actions = _contenders(turn, config.rivals, rng)
            greedy_return, reward, successor = _follow(turn, actions[0], scorer, config.n_step)
            returns = [greedy_return, *(_follow(turn, rival, scorer, 1)[0] for rival in actions[1:])]
            yield Transition(state, agreeing, actions, np.array(returns), reward, successor)
            start.apply(state.moves[turn.picks[agreeing[turn.picks]]])
            barren = 0
    raise InputError("the graphs leave the policy no choice to make, so there is nothing to learn")


class _Attempt(NamedTuple):
    reward: float
    process: Process
    moves: Indices


def _best_attempt(start: Process, config: Config, scorer: Scorer, rng: Generator) -> Process:
    """The best of some noisy episodes. Every second one keeps the moves that the one before shares with the best."""
    best = _attempt(start, _NOTHING, config, scorer, rng)
    for _ in range(config.attempts):
        fresh = _attempt(start, _NOTHING, config, scorer, rng)
        crossed = _attempt(start, fresh.moves[best.process.agrees(fresh.moves)], config, scorer, rng)
        best = max(best, fresh, crossed, key=lambda attempt: attempt.reward)
    return best.process


def _attempt(start: Process, opening: Indices, config: Config, scorer: Scorer, rng: Generator) -> _Attempt:
    process, moves = start.fork(), [opening]
    reward = process.apply(opening)
    while not process.done:
        state = process.observe()
        noisy = scorer([state])[0].advantages * rng.lognormal(0, config.exploration, len(state.moves))
        moves.append(state.moves[pick(state, noisy, config.attempt_share)])
        reward += process.apply(moves[-1])
    return _Attempt(reward, process, np.concatenate(moves))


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
