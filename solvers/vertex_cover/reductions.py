"""Reduction rules for weighted vertex cover: they settle nodes without losing the optimum."""

from typing import NamedTuple

import numpy as np

from greedyq.problems.graph import Adjacency, Graph, adjacency_of
from greedyq.problems.kernels.arrays import Flags, Indices, indices, wide
from greedyq.problems.kernels.clock import now
from greedyq.problems.kernels.jit import inner, kernel
from greedyq.solvers.common.fixed_point import IntWeights, fixed_point

_MOST_ROUNDS = 24
_FEW_FOLDS = 2000  # a round that folds under one node in this many is the last


class _State(NamedTuple):
    weight: IntWeights
    alive: Flags
    taken: Flags  # for the nodes that were settled outright
    folds: Indices  # [nodes, 3]; in each row the first node does the opposite of the second, and the third the same
    tally: IntWeights  # the folds made, and the weight that every cover must pay for the nodes gone


class Reduction:
    """The core that no rule shrinks further. A lightest cover of it gives a lightest cover of the graph.

    `edges` and `weight` describe the core, with its nodes renumbered from 0. Weights are in units of `scale`.
    """

    def __init__(self, graph: Graph, deadline: float) -> None:
        self.scale = fixed_point(graph.node_weights, np.floor)
        taken = np.zeros(graph.size, np.bool_)
        taken[graph.edges[graph.edges[:, 0] == graph.edges[:, 1], 0]] = True
        weight, folds = self.scale.integers.copy(), np.empty((graph.size, 3), np.int32)
        self._state = state = _State(weight, ~taken, taken, folds, np.array([0, weight[taken].sum()]))
        adjacency, image = graph.adjacency, indices(np.arange(graph.size))
        for _ in range(_MOST_ROUNDS):
            began = now()
            adjacency = _sorted(adjacency)
            _settle(adjacency, state, deadline)
            folded = _fold(adjacency, state, image)
            edges = _surviving_edges(adjacency, state, image)
            if folded * _FEW_FOLDS <= state.alive.sum() or 3 * now() - 2 * began > deadline:
                break
            adjacency = Adjacency(*adjacency_of(graph.size, edges))
        state.alive[:] = np.bincount(edges.ravel(), minlength=graph.size) > 0
        self._nodes = np.flatnonzero(state.alive)
        self.edges = indices(np.cumsum(state.alive) - 1)[edges]
        self.weight = weight[self._nodes]
        self.paid = int(state.tally[1])

    def project(self, cover: Flags) -> Flags:
        """The cover of the core that a cover of the graph leaves."""
        return _project(self._state.folds[: self._state.tally[0]], cover.copy())[self._nodes]

    def lift(self, cover: Flags) -> Flags:
        """The cover of the graph that a cover of the core stands for."""
        taken = self._state.taken.copy()
        taken[self._nodes] = cover
        return _unfold(self._state.folds[: self._state.tally[0]], taken)


@kernel
def _sorted(adjacency: Adjacency) -> Adjacency:
    """Each node's neighbours in increasing order, by transposing. The edge ids lose their meaning."""
    cursor, neighbors = adjacency.offsets.copy(), np.empty_like(adjacency.neighbors)
    for node in range(len(cursor) - 1):
        for arc in range(adjacency.offsets[node], adjacency.offsets[node + 1]):
            neighbors[cursor[adjacency.neighbors[arc]]] = node
            cursor[adjacency.neighbors[arc]] += 1
    return Adjacency(adjacency.offsets, neighbors, adjacency.edge_ids)


@inner
def _adjacent(adjacency: Adjacency, node: int, other: int) -> bool:
    low, high = adjacency.offsets[node], adjacency.offsets[node + 1]
    while low < high:
        middle = low + (high - low) // 2
        if adjacency.neighbors[middle] == other:
            return True
        low, high = (middle + 1, high) if adjacency.neighbors[middle] < other else (low, middle)
    return False


@inner
def _dominator(adjacency: Adjacency, state: _State, degree: Indices, node: int) -> int:
    """A neighbour, no heavier, that is next to all the node's other neighbours; or -1."""
    first, stop = adjacency.offsets[node], adjacency.offsets[node + 1]
    for arc in range(first, stop):
        rival = adjacency.neighbors[arc]
        if not state.alive[rival] or degree[rival] < degree[node] or state.weight[rival] > state.weight[node]:
            continue
        for onward in range(first, stop):
            other = adjacency.neighbors[onward]
            if other != rival and state.alive[other] and not _adjacent(adjacency, rival, other):
                break
        else:
            return rival
    return -1


@inner
def _record_fold(state: _State, node: int, kept: int, merged: int) -> None:
    row = state.tally[0]
    state.folds[row, 0], state.folds[row, 1], state.folds[row, 2] = node, kept, merged
    state.tally[0] += 1
    state.tally[1] += state.weight[node]


@kernel
def _settle(adjacency: Adjacency, state: _State, deadline: float) -> None:
    """Apply the rules that need no new edges, until none applies.

    A node that outweighs its neighbours stays out. A lighter leaf is paid for out of its neighbour's weight.
    A dominating node, or one without weight, goes in (Akiba and Iwata, 2016; Lamm and others, 2019).
    """
    (offsets, neighbors, _), weight, alive = adjacency, state.weight, state.alive
    size = len(alive)
    degree, around = np.zeros(size, np.int32), np.zeros(size, np.int64)
    for node in range(size):
        for other in neighbors[offsets[node] : offsets[node + 1]]:
            degree[node] += alive[other]
            around[node] += alive[other] * weight[other]
    # A ring of the nodes to look at, each at most once.
    ring, waiting, head, count = np.arange(size), np.ones(size, np.bool_), 0, size
    while count and (head % 64 or now() < deadline):
        node = ring[head % size]
        head, count, waiting[node] = head + 1, count - 1, False
        if not alive[node]:
            continue
        if degree[node] == 0:
            alive[node] = False
            continue
        partner = offsets[node]
        while not alive[neighbors[partner]]:
            partner += 1
        touched = wide(neighbors[partner])
        if degree[node] == 1 and weight[node] < weight[touched]:
            _record_fold(state, node, touched, touched)
            lost, gone, alive[node] = weight[node], 0, False
            weight[touched] -= lost
            around[touched] -= lost
            degree[touched] -= 1
        else:
            if weight[node] < around[node]:
                touched = _dominator(adjacency, state, degree, node) if weight[node] else node
            if touched < 0:
                continue
            lost, gone, alive[touched], state.taken[touched] = weight[touched], 1, False, True
            state.tally[1] += lost
        for arc in range(offsets[touched] - 1, offsets[touched + 1]):
            other = touched if arc < offsets[touched] else wide(neighbors[arc])
            if other != touched:
                degree[other] -= gone
                around[other] -= lost
            if alive[other] and not waiting[other]:
                ring[(head + count) % size], waiting[other] = other, True
                count += 1


@kernel
def _fold(adjacency: Adjacency, state: _State, image: Indices) -> int:
    """Merge the two neighbours of nodes of degree 2, in triples that share no node. Returns how many.

    The neighbours must be apart, and neither heavier than the node, but heavier together.
    """
    (offsets, neighbors, _), weight, alive = adjacency, state.weight, state.alive
    touched, before = np.zeros(len(alive), np.bool_), state.tally[0]
    for node in range(len(alive)):
        degree = kept = merged = 0
        for other in neighbors[offsets[node] : offsets[node + 1]]:
            if alive[other]:
                degree, kept, merged = degree + 1, wide(other), kept
        if not alive[node] or degree != 2 or touched[node] or touched[kept] or touched[merged]:
            continue
        together = weight[kept] + weight[merged]
        if max(weight[kept], weight[merged]) <= weight[node] < together and not _adjacent(adjacency, kept, merged):
            _record_fold(state, node, kept, merged)
            weight[kept], image[merged], image[node] = together - weight[node], kept, kept
            touched[node] = touched[kept] = touched[merged] = True
    return state.tally[0] - before


@kernel
def _surviving_edges(adjacency: Adjacency, state: _State, image: Indices) -> Indices:
    """The edges among living nodes, each once, after the round's folds. The nodes folded away then die."""
    (offsets, neighbors, _), alive = adjacency, state.alive
    following, seen_from = np.full(len(alive), -1, np.int32), np.full(len(alive), -1, np.int32)
    for node in range(len(alive)):
        if alive[node] and image[node] != node:
            following[node], following[image[node]] = following[image[node]], node
    edges, count = np.empty((len(neighbors) // 2, 2), np.int32), 0
    for node in range(len(alive)):
        member = node if alive[node] and image[node] == node else -1
        while member >= 0:
            for other in neighbors[offsets[member] : offsets[member + 1]]:
                if alive[other] and image[other] > node and seen_from[image[other]] != node:
                    edges[count, 0], edges[count, 1], seen_from[image[other]] = node, image[other], node
                    count += 1
            member = following[member]
    for node in range(len(alive)):
        alive[node] &= image[node] == node
    return edges[:count]


@kernel
def _project(folds: Indices, cover: Flags) -> Flags:
    for row in range(len(folds)):
        cover[folds[row, 1]] |= cover[folds[row, 2]]
    return cover


@kernel
def _unfold(folds: Indices, cover: Flags) -> Flags:
    for row in range(len(folds) - 1, -1, -1):
        cover[folds[row, 0]], cover[folds[row, 2]] = not cover[folds[row, 1]], cover[folds[row, 1]]
    return cover
