"""Belief propagation code that several problems share.

Eight independent runs, each with its own settings, are computed at once, one in each SIMD lane. A single run of the
cavity equations converges to one of many fixed points and is overconfident in it. Where the lanes agree the belief is
reliable, and where they differ the network learns which lane to trust.
"""

from typing import NamedTuple

import numpy as np

from greedyq.problems.graph import Adjacency
from greedyq.problems.kernels.arrays import Features, Indices, Reals
from greedyq.problems.kernels.jit import kernel
from greedyq.problems.kernels.simd import SIMD_WIDTH, load, mean, store

LANE_FEATURES = SIMD_WIDTH + 3  # node features that `compare_lanes` fills

_LARGE_GRAPH_ARCS = 300_000  # a residual graph with at least this many arcs gets fewer sweeps
# Above this many nodes, the temperature of the softmax over the lanes grows in proportion to the size, because a
# lane's total reward says less about any one node.
_SOFTMAX_NODES = 100

# Fixed noise for each node, so that the lanes that keep their messages between passes reach different fixed points.
# Node i uses row i modulo the number of rows.
NOISE = np.random.default_rng(0).normal(0, 1, (1021, SIMD_WIDTH))


class Schedule(NamedTuple):
    """The settings of each lane, and the number of sweeps in a pass."""

    settings: Features  # [4, SIMD_WIDTH], with the rows BETA, ECHO, DAMPING and WARM_START
    sweeps: tuple[int, int]  # in the policy's first pass, and in each later pass
    large_graph_sweeps: tuple[int, int]  # replaces `sweeps` on graphs of _LARGE_GRAPH_ARCS arcs or more


# The rows of `Schedule.settings`.
BETA = 0  # the inverse temperature
REACTION = 1  # the weight of a node's own message in the reply to it: 0 is belief propagation, 1 is mean field
DAMPING = 2  # the share of the old message that an update keeps
WARM_START = 3  # 1 if the lane starts from the previous pass's messages, 0 if it resets them


def schedule(
    lanes: list[tuple[float, float, float, float]], sweeps: tuple[int, int], large_graph_sweeps: tuple[int, int]
) -> Schedule:
    """Build a schedule from a (beta, reaction, damping, warm start) tuple for each lane, or one tuple for all lanes."""
    return Schedule(np.resize(np.array(lanes, np.float32), (SIMD_WIDTH, 4)).T.copy(), sweeps, large_graph_sweeps)


class MessageCache:
    """The latest message on each arc, kept from one pass of the policy to the next."""

    def __init__(self) -> None:
        self._edge_ids: Indices | None = None
        self._messages = np.empty((0, SIMD_WIDTH), np.float32)  # [arcs, SIMD_WIDTH]

    def resume(self, residual: Adjacency, plan: Schedule) -> tuple[Features, Features, int]:
        """Return the messages on the arcs of the residual graph `residual`, the lane settings and the number of sweeps.

        The messages are 0 in the first pass. The caller updates them in place.
        """
        before, self._edge_ids = self._edge_ids, residual.edge_ids
        first, later = plan.sweeps if len(residual.edge_ids) < _LARGE_GRAPH_ARCS else plan.large_graph_sweeps
        if before is None:
            self._messages = np.zeros((len(residual.edge_ids), SIMD_WIDTH), np.float32)
            return self._messages, plan.settings, first
        _compact(self._messages, before, residual.edge_ids)
        self._messages = self._messages[: len(residual.edge_ids)]
        return self._messages, plan.settings, later

    def copy(self) -> "MessageCache":
        duplicate = MessageCache()
        duplicate._edge_ids, duplicate._messages = self._edge_ids, self._messages.copy()
        return duplicate


@kernel
def _compact(values: Features, before: Indices, after: Indices) -> None:
    """Move the rows of the remaining arcs to the front of `values`. O(arcs).

    `before` and `after` are the arcs' edge ids. They suffice to match the arcs, because arcs keep their order and both
    arcs of an edge are removed together.
    """
    old = 0
    for arc in range(len(after)):
        while before[old] != after[arc]:
            old += 1
        store(values, arc, load(values, old))
        old += 1


@kernel
def compare_lanes(
    residual: Adjacency, magnetization: Features, gain: Features, scale: Reals, features: Features, couplings: Features
) -> None:
    """Fill the last LANE_FEATURES node features and the last coupling channel with statistics over the lanes. O(arcs).

    `magnetization` is each node's belief, from -1 to 1, and `gain` is the node's part of the reward that the lane
    expects. Both are [nodes, SIMD_WIDTH].

    The features are the magnetization in each lane, its standard deviation, its covariance with the node's gain, and
    its covariance with a softmax of the lanes' total gains. The channel is the covariance of the magnetizations at the
    two ends of an arc, weighted by channel 0 and normalized over the node's arcs.
    """
    size, first, last = len(scale), features.shape[1] - LANE_FEATURES, couplings.shape[1] - 1
    totals = np.zeros(SIMD_WIDTH)
    for node in range(size):
        for lane in range(SIMD_WIDTH):
            totals[lane] += gain[node, lane]
    softmax = np.exp((totals - totals.max()) / (scale.mean() * max(1.0, size / _SOFTMAX_NODES)))
    lane_weight = (SIMD_WIDTH * softmax / softmax.sum()).astype(np.float32)
    for node in range(size):
        belief = load(magnetization, node)
        deviation, norm = belief - mean(belief), 0.0
        for lane in range(SIMD_WIDTH):
            features[node, first + lane] = magnetization[node, lane]
        features[node, first + SIMD_WIDTH] = 2.0 * np.sqrt(mean(deviation * deviation))
        features[node, first + SIMD_WIDTH + 1] = np.arcsinh(8.0 * mean(deviation * load(gain, node)) / scale[node])
        features[node, first + SIMD_WIDTH + 2] = 3.0 * mean(deviation * load(lane_weight, 0))
        for arc in range(np.uint32(residual.offsets[node]), np.uint32(residual.offsets[node + 1])):
            couplings[arc, last] = couplings[arc, 0] * mean(deviation * load(magnetization, residual.neighbors[arc]))
            norm += abs(couplings[arc, last])
        for arc in range(np.uint32(residual.offsets[node]), np.uint32(residual.offsets[node + 1])):
            couplings[arc, last] /= 0.1 + norm
