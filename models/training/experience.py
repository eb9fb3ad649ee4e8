"""Collects the transitions for the replay memory, by retracing demonstrations on training instances."""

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
from greedyq.problems.registry import TRAINED

_MAX_EMPTY_EPISODES = 1000  # the limit on consecutive instances that yield no transition

# teacher(instance, solution, work_limit, seed) returns a solution that is at least as good.
Teacher = Callable[[Any, Indices, int, int], Indices]


class Trial(NamedTuple):
    """The returns from trying a few actions in one state, which are the targets of the Q-learning losses."""

    actions: Indices  # [1 + rivals]: the greedy action, then the other actions sampled for comparison
    returns: Reals  # [1 + rivals]: each action's reward plus the value of the state that it led to
    n_step_return: float  # the greedy action's return over `Config.n_step` steps


class Transition(NamedTuple):
    """One entry of the replay memory."""

    state: Observation
    agreeing: Flags  # [actions]: whether each action is consistent with the demonstration
    trial: Trial | None  # None during the warm start


def experience(
    config: Config, instances: Iterator[Instance], teacher: Teacher, scorer: Scorer, rng: Generator, trials: bool
) -> Iterator[Transition]:
    """Yield transitions without end, with a `Trial` in each if `trials` is set.

    The policy solves each instance, and the teacher improves that solution into a demonstration. The construction is
    then repeated with only the actions that agree with the demonstration, and each of its passes yields a transition.
    """
    empty_episodes, pick_rule = 0, PickRule(config.training_share, config.sure)
    while (empty_episodes := empty_episodes + 1) < _MAX_EMPTY_EPISODES:
        environment = TRAINED[config.problem].environment(instance := next(instances))
        attempt, demonstration = environment.clone(), environment.clone()
        construct([attempt], scorer, pick_rule)
        improved = teacher(instance, attempt.solution(), config.teaching * instance.size, int(rng.integers(2**31)))
        demonstration.adopt(improved)
        while not environment.done:
            state = environment.observe()
            (scores,), agreeing = scorer([state]), demonstration.agrees(state.moves)
            if not agreeing.any():
                break
            picks = pick(state, np.where(agreeing, scores.advantages, -np.inf), pick_rule)
            decision = Decision(environment, state, scores, picks[agreeing[picks]])
            yield Transition(state, agreeing, _trial(decision, config, scorer, rng) if trials else None)
            environment.apply(state.moves[decision.picks])
            empty_episodes = 0
    raise InputError("the graphs leave the policy no choice to make, so there is nothing to learn")


def _trial(decision: Decision, config: Config, scorer: Scorer, rng: Generator) -> Trial:
    actions = _sample_actions(decision, config.rivals, rng)
    greedy = _returns(decision, actions[0], scorer, config.n_step)
    rivals = [_returns(decision, rival, scorer, 1)[0] for rival in actions[1:]]
    return Trial(actions, np.array([greedy[0], *rivals]), greedy[-1])


def _sample_actions(decision: Decision, rivals: int, rng: Generator) -> Indices:
    """Return the greedy action and `rivals` others. Their ranks are about log-uniform, since the top matters most."""
    ranking = np.argsort(-decision.scores.advantages, kind="stable")
    others = ranking[1:] if len(ranking) > 1 else ranking
    weights = 1 / (np.arange(len(others)) + 3)
    return indices([ranking[0], *rng.choice(others, rivals, replace=len(others) < rivals, p=weights / weights.sum())])


def _returns(decision: Decision, action: int, scorer: Scorer, steps: int) -> list[float]:
    """Take `action` and then greedy actions on a clone, and return the 1-step to `steps`-step returns.

    Each is the reward so far plus the value of the state reached. The list is shorter if the episode ends first.
    """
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
