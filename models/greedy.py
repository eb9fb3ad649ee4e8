"""The greedy loop: score what is left, make the best moves, repeat."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from greedyq.models.scorer import Scorer, Scores
from greedyq.problems.arrays import Features, Indices, Reals, kernel
from greedyq.problems.clock import now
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
            if not turn.process.done:
                turn.process.apply(turn.observation.moves[turn.picks])


class Run(NamedTuple):
    """A process to finish, with its deadlines on the clock of `now`."""

    process: Process
    handover: float = math.inf  # from the policy to the hand-made rule
    cutoff: float = math.inf  # for that rule
    stopped: Callable[[], bool] = bool  # hands over at once


class End(NamedTuple):
    by_policy: bool  # whether it made every choice
    time: float
    spilled: bool  # whether the CPU stood in for a GPU on any pass


def construct(processes: Sequence[Process], scorer: Scorer, share: float) -> None:
    """Finish every process."""
    for _ in passes(processes, scorer, share):
        pass


def construct_each(runs: Sequence[Run], scorer: Scorer, share: float) -> list[End]:
    """Finish every process, each by its own deadlines. The rule takes about as long as a pass, and is left that."""
    ends: dict[int, End] = {}
    spilled: set[Process] = set()

    def settle(margin: float) -> None:
        for index, run in enumerate(runs):
            if index not in ends and run.process.done:
                ends[index] = End(True, now(), run.process in spilled)
            elif index not in ends and (now() + margin > run.handover or run.stopped()):
                run.process.complete(run.cutoff)
                ends[index] = End(False, now(), run.process in spilled)

    settle(0.0)
    before = now()
    for turns in passes([run.process for run in runs], scorer, share):
        spilled.update(turn.process for turn in turns if turn.scores.spilled)
        settle(2 * (now() - before))
        before = now()
    settle(0.0)
    return [ends[index] for index in range(len(runs))]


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
