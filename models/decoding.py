"""The greedy loop: score what is left, make the best moves, repeat."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from greedyq.models.scorer import Scorer, Scores
from greedyq.problems.environment import Environment, Observation
from greedyq.problems.kernels.arrays import Features, Indices, Reals
from greedyq.problems.kernels.clock import now
from greedyq.problems.kernels.jit import kernel

# An action waits for the next pass once the picks before it hold this much of its nodes' attention.
_DISTURBED = 0.06
# Of the open actions, the most that a pass looks at unless it is sure of more.
_SHORTLIST = 0.1
# Past this many nodes both shares grow with the logarithm of the size, a stride's from no more than the second figure.
_LARGE, _MOST_HURRIED = 2000, 0.08
# Shrinks the regrets of sure actions, so that they rank first and keep their order.
_AHEAD = 1e-6


class PickRule(NamedTuple):
    """How many picks a pass makes."""

    share: float  # of the remaining nodes, so that the passes grow with log n; with 0 it picks one
    sure: float = 0.0  # besides, any action whose expected regret is below this share of its scale


class Decision(NamedTuple):
    """One process at the start of a pass."""

    environment: Environment
    observation: Observation
    scores: Scores
    picks: Indices


def passes(environments: Sequence[Environment], scorer: Scorer, pick_rule: PickRule) -> Iterator[list[Decision]]:
    """Run the processes to their ends in step, yielding each pass before its picks are applied."""
    while environments := [environment for environment in environments if not environment.done]:
        observations = [environment.observe() for environment in environments]
        decisions = [
            Decision(environment, observation, scores, pick(observation, scores.advantages, pick_rule))
            for environment, observation, scores in zip(environments, observations, scorer(observations), strict=True)
        ]
        yield decisions
        for decision in decisions:
            if not decision.environment.done:
                decision.environment.apply(decision.observation.moves[decision.picks])


class Run(NamedTuple):
    """A process to finish, with its deadlines on the clock of `now`."""

    environment: Environment
    handover: float = math.inf  # from the policy to the hand-made rule
    cutoff: float = math.inf  # for that rule
    stopped: Callable[[], bool] = bool  # hands over at once


class End(NamedTuple):
    by_policy: bool  # whether it made every choice
    time: float
    fell_back: bool  # whether the CPU stood in for a GPU on any pass


def construct(environments: Sequence[Environment], scorer: Scorer, pick_rule: PickRule) -> None:
    """Finish every process."""
    for _ in passes(environments, scorer, pick_rule):
        pass


def construct_each(runs: Sequence[Run], scorer: Scorer, pick_rule: PickRule) -> list[End]:
    """Finish every process, each by its own deadlines. The rule takes about as long as a pass, and is left that."""
    ends: dict[int, End] = {}
    fell_back: set[Environment] = set()

    def settle(margin: float) -> None:
        for index, run in enumerate(runs):
            if index not in ends and run.environment.done:
                ends[index] = End(True, now(), run.environment in fell_back)
            elif index not in ends and (now() + margin > run.handover or run.stopped()):
                run.environment.complete(run.cutoff)
                ends[index] = End(False, now(), run.environment in fell_back)

    settle(0.0)
    before = now()
    for decisions in passes([run.environment for run in runs], scorer, pick_rule):
        fell_back.update(decision.environment for decision in decisions if decision.scores.fell_back)
        settle(2 * (now() - before))
        before = now()
    settle(0.0)
    return [ends[index] for index in range(len(runs))]


def prior_scores(observations: Sequence[Observation]) -> list[Scores]:
    """The scorer that the network corrects: it prefers the action least in doubt, whatever is at stake."""
    return [
        Scores(state.base_value, -state.action_error_logit - state.action_penalty / state.action_scale)
        for state in observations
    ]


def pick(observation: Observation, advantages: Features | Reals, pick_rule: PickRule) -> Indices:
    """The best actions, best first, less those that the better ones would disturb."""
    nodes = len(observation.node_scale)
    haste = min(1 + 1.5 * math.log10(max(1, nodes / _LARGE)), 4)
    share = max(pick_rule.share, haste * min(pick_rule.share, _MOST_HURRIED))
    quota = round(min(share * nodes, haste * _SHORTLIST * len(advantages)))
    if pick_rule.sure:
        sure = advantages > -pick_rule.sure * observation.action_scale
        advantages = np.where(sure, _AHEAD * advantages, advantages)
        quota = max(quota, int(np.count_nonzero(sure)))
    if quota <= 1:
        return np.array([advantages.argmax()], np.int32)
    best = np.argpartition(-advantages, quota - 1)[:quota]
    return _undisturbed(observation, best[np.argsort(-advantages[best], kind="stable")].astype(np.int32))


@kernel
def _undisturbed(state: Observation, ranked: Indices) -> Indices:
    """O(the arcs at the ranked actions' nodes)."""
    picked = np.zeros(len(state.node_scale), np.bool_)
    picks = np.empty_like(ranked)
    count = 0
    for action in ranked:
        disturbance = 0.0
        for node in state.action_nodes[action]:
            attention = 1.0 * picked[node]
            for arc in range(state.offsets[node], state.offsets[node + 1]):
                if picked[state.neighbors[arc]]:
                    attention += state.couplings[arc, 0]
            disturbance = max(disturbance, attention)
        if disturbance < _DISTURBED:
            for node in state.action_nodes[action]:
                picked[node] = True
            picks[count] = action
            count += 1
    return picks[:count]
