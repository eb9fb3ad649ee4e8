"""What the problems with belief propagation share. It runs in eight lanes at once, each with its own settings.

One run of the cavity equations settles on one of many fixed points, and is sure of it. Where the lanes agree the
belief is sound, and where they differ the network learns which to trust.
"""

from typing import NamedTuple

import numpy as np

from greedyq.problems.graph import Adjacency
from greedyq.problems.kernels.arrays import Features, Indices, Reals
from greedyq.problems.kernels.jit import kernel
from greedyq.problems.kernels.simd import SIMD_WIDTH, load, mean, store

LANE_FEATURES = SIMD_WIDTH + 3

_MANY_ARCS = 300_000
_SMALL = 100  # nodes; on more, a lane's total says ever less about any one of them

# Lanes that begin alike often end alike, so those with memory are pushed apart by these, by node.
NOISE = np.random.default_rng(0).normal(0, 1, (1021, SIMD_WIDTH))


class Schedule(NamedTuple):
    """`settings` is [4, LANES]. Its rows are named below."""

    settings: Features
    sweeps: tuple[int, int]  # in the first pass, and in each later one
    hasty_sweeps: tuple[int, int]  # the same, on very many arcs


BETA = 0
ECHO = 1  # how much of a neighbour's own message returns to it: 0 is belief propagation, 1 is mean field
DAMPING = 2
MEMORY = 3  # 1 if the lane goes on from the pass before, 0 if it begins afresh


def schedule(
    lanes: list[tuple[float, float, float, float]], sweeps: tuple[int, int], hasty_sweeps: tuple[int, int]
) -> Schedule:
    """A single lane stands for eight alike."""
    return Schedule(np.resize(np.array(lanes, np.float32), (SIMD_WIDTH, 4)).T.copy(), sweeps, hasty_sweeps)


class Beliefs:
    """What each node last heard from each neighbour, carried from pass to pass."""

    def __init__(self) -> None:
        self._edge_ids: Indices | None = None
        self._heard = np.empty((0, SIMD_WIDTH), np.float32)

    def resume(self, rest: Adjacency, plan: Schedule) -> tuple[Features, Features, int]:
        """The messages on the arcs that are left, which are 0 at first, then the settings and the sweeps to make."""
        before, self._edge_ids = self._edge_ids, rest.edge_ids
        first, later = plan.sweeps if len(rest.edge_ids) < _MANY_ARCS else plan.hasty_sweeps
        if before is None:
            self._heard = np.zeros((len(rest.edge_ids), SIMD_WIDTH), np.float32)
            return self._heard, plan.settings, first
        _close_up(self._heard, before, rest.edge_ids)
        self._heard = self._heard[: len(rest.edge_ids)]
        return self._heard, plan.settings, later

    def copy(self) -> "Beliefs":
        twin = Beliefs()
        twin._edge_ids, twin._heard = self._edge_ids, self._heard.copy()
        return twin


@kernel
def _close_up(values: Features, before: Indices, after: Indices) -> None:
    """Arcs keep their order, and leave in pairs."""
    old = 0
    for arc in range(len(after)):
        while before[old] != after[arc]:
            old += 1
        store(values, arc, load(values, old))
        old += 1


@kernel
def compare_lanes(
    rest: Adjacency, magnetization: Features, gain: Features, scale: Reals, features: Features, couplings: Features
) -> None:
    """Fill the last LANE_FEATURES features and the last channel. O(arcs).

    `magnetization` is each node's belief in each lane, from -1 to 1, and `gain` its part of the reward that the lane
    expects. The features are the beliefs, their spread, and how they vary with the gain here and overall.
    The channel is how two neighbours' beliefs vary together.
    """
    size, first, last = len(scale), features.shape[1] - LANE_FEATURES, couplings.shape[1] - 1
    totals = np.zeros(SIMD_WIDTH)
    for node in range(size):
        for lane in range(SIMD_WIDTH):
            totals[lane] += gain[node, lane]
    odds = np.exp((totals - totals.max()) / (scale.mean() * max(1.0, size / _SMALL)))
    tilt = (SIMD_WIDTH * odds / odds.sum()).astype(np.float32)
    for node in range(size):
        belief = load(magnetization, node)
        apart, attention = belief - mean(belief), 0.0
        for lane in range(SIMD_WIDTH):
            features[node, first + lane] = magnetization[node, lane]
        features[node, first + SIMD_WIDTH] = 2.0 * np.sqrt(mean(apart * apart))
        features[node, first + SIMD_WIDTH + 1] = np.arcsinh(8.0 * mean(apart * load(gain, node)) / scale[node])
        features[node, first + SIMD_WIDTH + 2] = 3.0 * mean(apart * load(tilt, 0))
        for arc in range(np.uint32(rest.offsets[node]), np.uint32(rest.offsets[node + 1])):
            couplings[arc, last] = couplings[arc, 0] * mean(apart * load(magnetization, rest.neighbors[arc]))
            attention += abs(couplings[arc, last])
        for arc in range(np.uint32(rest.offsets[node]), np.uint32(rest.offsets[node + 1])):
            couplings[arc, last] /= 0.1 + attention
