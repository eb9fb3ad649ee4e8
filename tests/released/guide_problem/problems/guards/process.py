import math

import numpy as np

from greedyq.problems.arrays import indices, kernel
from greedyq.problems.clock import now
from greedyq.problems.process import Observation, Process, Signature, Sketch


@kernel
def neighborhood_sums(adjacency, values):
    sums = values.copy()
    for node in range(len(sums)):
        for arc in range(adjacency.offsets[node], adjacency.offsets[node + 1]):
            sums[node] += values[adjacency.neighbors[arc]]
    return sums


def unguarded(graph, taken):
    return neighborhood_sums(graph.adjacency, taken.astype(float)) == 0


class GuardProcess(Process):
    signatures = (Signature(1, 1, 1, 1),)
    mutable = ("taken",)

    def __init__(self, graph):
        self.graph, self.taken = graph, np.zeros(graph.size, np.bool_)

    @property
    def done(self):
        return not unguarded(self.graph, self.taken).any()

    def _gains(self):
        return neighborhood_sums(self.graph.adjacency, unguarded(self.graph, self.taken).astype(float))

    def _observe(self):
        (offsets, neighbors, _), gains = self.graph.adjacency, self._gains().astype(np.float32)
        useful, degrees = indices(np.flatnonzero(gains)), np.diff(offsets)
        return Observation(
            node_features=gains[:, None] / gains.max(),
            node_scale=np.ones(len(gains), np.float32),
            offsets=offsets,
            neighbors=neighbors,
            couplings=(1 / degrees.repeat(degrees)).astype(np.float32)[:, None],
            action_nodes=np.column_stack([useful, useful]),
            action_features=np.ones((len(useful), self.signature.action_features), np.float32),
            action_scale=np.ones(len(useful), np.float32),
            action_doubt=-gains[useful] / gains.max(),
            action_toll=np.zeros(len(useful), np.float32),
            moves=np.column_stack([useful, useful]),
            base_value=0.0,
        )

    def apply(self, moves):
        before = self.fork()
        for node in moves[:, 0]:
            self.taken[node] |= self._gains()[node] > 0
        return -float(self.graph.node_weights[self.taken != before.taken].sum())

    def complete(self, deadline=math.inf):
        while not self.done and now() < deadline:
            self.taken[np.argmax(self._gains() / self.graph.node_weights)] = True
        in_time = self.done
        self.taken |= unguarded(self.graph, self.taken)
        return in_time

    def solution(self):
        return indices(np.flatnonzero(self.taken))

    def agrees(self, moves):
        return self.taken[moves[:, 0]]

    def adopt(self, solution):
        self.taken[solution] = True

    def sketch(self):
        return Sketch(indices(self.taken), frozenset(), int(unguarded(self.graph, self.taken).sum()), 0)
