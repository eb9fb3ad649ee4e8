"""The greedy loop: score what is left, make the best moves, repeat."""

import math
import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from greedyq.models.scorer import Scorer, Scores
from greedyq.problems.arrays import Features, Indices, Reals, kernel
from greedyq.problems.process import Observation, Process

# An action waits for the next pass once the picks before it hold this much of its nodes' attention.
_DISTURBED = 0.06
# No pass looks at more than this share of the open actions.
_SHORTLIST = 0.1
# Past this many nodes both shares grow with the logarithm of the size.
_LARGE = 2000


class Turn(NamedTuple):
    """One process at the start of a pass."""

    process: Process
    observation: Observation
    scores: Scores
    picks: Indices


def passes(processes: Sequence[Process], scorer: Scorer, share: float) -> Iterator[list[Turn]]:
    """Run the processes to their ends in step, yielding each pass before its picks are applied.

    A pass picks up to `share` of the remaining nodes, so the passes grow with log n. With 0 it picks one.
    """
    while processes := [process for process in processes if not process.done]:
        observations = [process.observe() for process in processes]
        turns = [
            Turn(process, observation, scores, pick(observation, scores.advantages, share))
            for process, observation, scores in zip(processes, observations, scorer(observations), strict=True)
        ]
        yield turns
        for turn in turns:
            turn.process.apply(turn.observation.moves[turn.picks])


def construct(processes: Sequence[Process], scorer: Scorer, share: float, deadline: float = math.inf) -> bool:
    """Finish every process, and say whether the policy made every choice.

    When `time.perf_counter()` would pass the deadline in another pass, the hand-made rule finishes instead.
    """
    before = time.perf_counter()
    for turns in passes(processes, scorer, share):
        now = time.perf_counter()
        if now + 2 * (now - before) > deadline:
            for turn in turns:
                turn.process.complete()
            return False
        before = now
    return True


def hand_made(observations: Sequence[Observation]) -> list[Scores]:
    """The scorer that the network corrects: it prefers the action least in doubt."""
    return [Scores(observation.base_value, -observation.action_doubt) for observation in observations]


def pick(observation: Observation, advantages: Features | Reals, share: float) -> Indices:
    """The best actions, best first, less those that the better ones would disturb."""
    nodes = len(observation.node_scale)
    haste = min(1 + 1.5 * math.log10(max(1, nodes / _LARGE)), 4)
    quota = round(haste * min(share * nodes, _SHORTLIST * len(advantages)))
    if quota <= 1:
        return np.array([advantages.argmax()], np.int32)
    best = np.argpartition(-advantages, quota)[:quota]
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
