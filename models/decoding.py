"""Greedy decoding. Each pass observes the undecided part of an instance, scores its actions, and applies the best."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from greedyq.models.scorer import Scorer, Scores
from greedyq.problems.environment import Environment, Observation
from greedyq.problems.kernels.arrays import Features, Indices, Reals
from greedyq.problems.kernels.clock import now
from greedyq.problems.kernels.jit import kernel

# An action is deferred to the next pass if the neighbours already picked in this pass hold at least this share of the
# influence on one of its nodes (channel 0 of `Observation.couplings`).
_MAX_INTERFERENCE = 0.06
# A pass considers at most this fraction of the available actions, unless more than that are sure (see `PickRule`).
_SHORTLIST = 0.1
# Above this many nodes a pass picks more. The shortlist, and the pick fraction up to `_MAX_SCALED_SHARE`, are
# multiplied by 1 + 1.5 log10(nodes / 2000), which is capped at 4.
_SPEEDUP_FROM_NODES = 2000
_MAX_SCALED_SHARE = 0.08
# Multiplies the advantages of sure actions, which are negative, so that they rank first and keep their relative order.
_SURE_FACTOR = 1e-6
# The greedy heuristic takes over when the time left is less than this many passes. It needs about one.
_HANDOVER_MARGIN_PASSES = 2


class PickRule(NamedTuple):
    """How many actions one pass may pick. Actions that interfere with better ones are then dropped: see `pick`."""

    # Up to this fraction of the remaining nodes, so that the number of passes grows with log n. With 0, one action.
    share: float
    # Also every "sure" action: one whose expected regret (minus its advantage) is below `sure * action_scale`.
    sure: float = 0.0


class Decision(NamedTuple):
    """One environment's part of a pass, before the picks are applied."""

    environment: Environment
    observation: Observation
    scores: Scores
    picks: Indices  # [picks], indices into the observation's actions, best first


def passes(environments: Sequence[Environment], scorer: Scorer, pick_rule: PickRule) -> Iterator[list[Decision]]:
    """Run the environments in lockstep until all are done, and yield each pass before its picks are applied.

    The caller may finish an environment between passes. Its pending picks are then discarded.
    """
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


class Episode(NamedTuple):
    """An environment to finish, and its deadlines, which are times on the clock of `now`."""

    environment: Environment
    policy_deadline: float = math.inf  # the greedy heuristic takes over by this time
    greedy_deadline: float = math.inf
    stopped: Callable[[], bool] = bool  # if this returns True, the heuristic takes over at once; `bool()` is False


class End(NamedTuple):
    """How an `Episode` ended."""

    by_policy: bool  # whether the policy made every choice, without the greedy heuristic
    time: float  # when it ended, on the clock of `now`
    policy_moved: bool  # whether the policy made any choice
    fell_back: bool  # whether any pass ran on the CPU because the GPU was out of memory


def construct(environments: Sequence[Environment], scorer: Scorer, pick_rule: PickRule) -> None:
    """Finish every environment with the policy, with no deadline."""
    for _ in passes(environments, scorer, pick_rule):
        pass


def construct_each(episodes: Sequence[Episode], scorer: Scorer, pick_rule: PickRule) -> list[End]:
    """Finish the environments in shared passes. When one is nearly out of time, the greedy heuristic finishes it."""
    ends: dict[int, End] = {}
    moved: set[Environment] = set()
    fell_back: set[Environment] = set()

    def end_episodes(margin: float) -> None:
        """Record those that are done, and complete those that are stopped or have under `margin` seconds left."""
        for index, episode in enumerate(episodes):
            if index not in ends and episode.environment.done:
                ends[index] = End(True, now(), episode.environment in moved, episode.environment in fell_back)
            elif index not in ends and (now() + margin > episode.policy_deadline or episode.stopped()):
                episode.environment.complete(episode.greedy_deadline)
                ends[index] = End(False, now(), episode.environment in moved, episode.environment in fell_back)

    end_episodes(0.0)
    before = now()
    for decisions in passes([episode.environment for episode in episodes], scorer, pick_rule):
        fell_back.update(decision.environment for decision in decisions if decision.scores.fell_back)
        end_episodes(_HANDOVER_MARGIN_PASSES * (now() - before))
        moved.update(decision.environment for decision in decisions if not decision.environment.done)
        before = now()
    end_episodes(0.0)
    return [ends[index] for index in range(len(episodes))]


def prior_scores(observations: Sequence[Observation]) -> list[Scores]:
    """A scorer that uses the environment's priors alone, without the network.

    It prefers the action with the lowest error logit. Unlike the network, it does not weight that by `action_scale`.
    """
    return [
        Scores(state.base_value, -state.action_error_logit - state.action_penalty / state.action_scale)
        for state in observations
    ]


def pick(observation: Observation, advantages: Features | Reals, pick_rule: PickRule) -> Indices:
    """Return the indices of the actions to apply in this pass, best first. There is always at least one.

    Takes the best actions up to the quota that `pick_rule` gives, then drops those that interfere with better ones.
    """
    nodes = len(observation.node_scale)
    speedup = min(1 + 1.5 * math.log10(max(1, nodes / _SPEEDUP_FROM_NODES)), 4)
    share = max(pick_rule.share, speedup * min(pick_rule.share, _MAX_SCALED_SHARE))
    quota = round(min(share * nodes, speedup * _SHORTLIST * len(advantages)))
    if pick_rule.sure:
        sure = advantages > -pick_rule.sure * observation.action_scale
        advantages = np.where(sure, _SURE_FACTOR * advantages, advantages)
        quota = max(quota, int(np.count_nonzero(sure)))
    if quota <= 1:
        return np.array([advantages.argmax()], np.int32)
    best = np.argpartition(-advantages, quota - 1)[:quota]
    return _drop_interfering(observation, best[np.argsort(-advantages[best], kind="stable")].astype(np.int32))


@kernel
def _drop_interfering(state: Observation, ranked: Indices) -> Indices:
    """Keep each ranked action, in order, unless the actions kept before it interfere with it.

    They interfere if they use one of its nodes, or if their nodes hold at least `_MAX_INTERFERENCE` of the influence
    on one. Its score would then be out of date. O(nodes + the arcs at the ranked actions' nodes).
    """
    picked = np.zeros(len(state.node_scale), np.bool_)
    picks = np.empty_like(ranked)
    count = 0
    for action in ranked:
        interference = 0.0
        for node in state.action_nodes[action]:
            influence = 1.0 * picked[node]
            for arc in range(state.offsets[node], state.offsets[node + 1]):
                if picked[state.neighbors[arc]]:
                    influence += state.couplings[arc, 0]
            interference = max(interference, influence)
        if interference < _MAX_INTERFERENCE:
            for node in state.action_nodes[action]:
                picked[node] = True
            picks[count] = action
            count += 1
    return picks[:count]
