"""Reduction rules for weighted vertex cover. They remove nodes while preserving an optimal solution."""

from typing import NamedTuple

import numpy as np

from greedyq.problems.graph import Adjacency, Graph, adjacency_of
from greedyq.problems.kernels.arrays import Flags, Indices, indices, wide
from greedyq.problems.kernels.clock import now
from greedyq.problems.kernels.jit import inner, kernel
from greedyq.solvers.common.fixed_point import IntWeights, fixed_point

_MAX_ROUNDS = 24
_MAX_NODES_PER_FOLD = 2000  # stop after a round that makes at most one fold per this many remaining nodes
_MAX_MERGED_RATIO = 4  # two lists of neighbours are compared by merging only if the second is at most this much longer


class _State(NamedTuple):
    weight: IntWeights  # [nodes]
    alive: Flags  # [nodes]: whether the node is still in the graph
    taken: Flags  # [nodes]: whether a rule put the node in the cover
    # [nodes, 3]: a row (node, kept, merged) for each fold. The cover contains either `node`, or both `kept` and
    # `merged`. For a folded leaf, `kept` and `merged` are both its neighbour.
    folds: Indices
    counters: IntWeights  # [2]: the number of folds, and the weight that the removed nodes add to the cover


class Reduction:
    """Reduces a graph to its core (or kernel). An optimal cover of the core lifts to an optimal cover of the graph.

    `edges` and `weight` describe the core, with its nodes renumbered from 0. `offset` is the weight that `lift` adds to
    any cover of the core. Weights are integers in units of `scale`.
    """

    def __init__(self, graph: Graph, deadline: float) -> None:
        self.scale = fixed_point(graph.node_weights, np.floor)
        taken = np.zeros(graph.size, np.bool_)
        taken[graph.edges[graph.edges[:, 0] == graph.edges[:, 1], 0]] = True
        weight, folds = self.scale.integers.copy(), np.empty((graph.size, 3), np.int32)
        self._state = state = _State(weight, ~taken, taken, folds, np.array([0, weight[taken].sum()]))
        adjacency, merged_into = graph.adjacency, indices(np.arange(graph.size))
        for _ in range(_MAX_ROUNDS):
            began = now()
            adjacency = _sort_neighbors(adjacency)
            _apply_removal_rules(adjacency, state, deadline)
            folded = _fold(adjacency, state, merged_into)
            edges = _surviving_edges(adjacency, state, merged_into)
            # Stop if the round folded few nodes, or if two more rounds as long as this one would miss the deadline.
            if folded * _MAX_NODES_PER_FOLD <= state.alive.sum() or 3 * now() - 2 * began > deadline:
                break
            adjacency = Adjacency(*adjacency_of(graph.size, edges))
        self.edges, self._nodes = edges, _renumber(edges, graph.size)
        self.weight = weight[self._nodes]
        self.offset = int(state.counters[1])

    def project(self, cover: Flags) -> Flags:
        """Map a cover of the graph to a cover of the core."""
        return _project(self._state.folds[: self._state.counters[0]], cover.copy())[self._nodes]

    def lift(self, cover: Flags) -> Flags:
        """Map a cover of the core to a cover of the graph."""
        taken = self._state.taken.copy()
        taken[self._nodes] = cover
        return _unfold(self._state.folds[: self._state.counters[0]], taken)


@kernel
def _sort_neighbors(adjacency: Adjacency) -> Adjacency:
    """Sort each node's neighbours by transposing the adjacency. The result's edge ids are not valid. O(arcs)."""
    descents = 0
    for node in range(len(adjacency.offsets) - 1):
        for arc in range(adjacency.offsets[node] + 1, adjacency.offsets[node + 1]):
            descents += adjacency.neighbors[arc] < adjacency.neighbors[arc - 1]
    if not descents:
        return adjacency
    cursor, neighbors = adjacency.offsets.copy(), np.empty_like(adjacency.neighbors)
    for node in range(len(cursor) - 1):
        for arc in range(adjacency.offsets[node], adjacency.offsets[node + 1]):
            neighbors[cursor[adjacency.neighbors[arc]]] = node
            cursor[adjacency.neighbors[arc]] += 1
    return Adjacency(adjacency.offsets, neighbors, adjacency.edge_ids)


@inner
def _adjacent(adjacency: Adjacency, node: int, other: int) -> bool:
    """Test for an edge by binary search. The neighbours must be sorted."""
    low, high = adjacency.offsets[node], adjacency.offsets[node + 1]
    while low < high:
        middle = low + (high - low) // 2
        if adjacency.neighbors[middle] == other:
            return True
        low, high = (middle + 1, high) if adjacency.neighbors[middle] < other else (low, middle)
    return False


@inner
def _may_be_dominated(adjacency: Adjacency, state: _State, degree: Indices, node: int) -> bool:
    """A quick test that rules out most nodes: every edge of a dominated node, unless it is a leaf, is in a triangle."""
    offsets, neighbors = adjacency.offsets, adjacency.neighbors
    at, stop = np.uint64(offsets[node]), np.uint64(offsets[node + 1])
    for arc in range(at, stop):
        if state.alive[np.uint32(neighbors[arc])]:
            other = np.uint32(neighbors[arc])
            other_at, other_stop = np.uint64(offsets[other]), np.uint64(offsets[other + 1])
            if degree[node] > 1 and other_stop - other_at <= _MAX_MERGED_RATIO * (stop - at):
                while at < stop and other_at < other_stop and neighbors[at] != neighbors[other_at]:
                    lower = neighbors[at] < neighbors[other_at]
                    at, other_at = at + np.uint64(lower), other_at + np.uint64(not lower)
                return bool(at < stop and other_at < other_stop)
    return True


@inner
def _dominator(adjacency: Adjacency, state: _State, degree: Indices, node: int) -> int:
    """Return a neighbour that is no heavier than the node and is adjacent to all its other neighbours, or -1."""
    if not _may_be_dominated(adjacency, state, degree, node):
        return -1
    first, stop = adjacency.offsets[node], adjacency.offsets[node + 1]
    for arc in range(first, stop):
        candidate = adjacency.neighbors[arc]
        if (
            not state.alive[candidate]
            or degree[candidate] < degree[node]
            or state.weight[candidate] > state.weight[node]
        ):
            continue
        for onward in range(first, stop):
            other = adjacency.neighbors[onward]
            if other != candidate and state.alive[other] and not _adjacent(adjacency, candidate, other):
                break
        else:
            return candidate
    return -1


@inner
def _record_fold(state: _State, node: int, kept: int, merged: int) -> None:
    row = state.counters[0]
    state.folds[row, 0], state.folds[row, 1], state.folds[row, 2] = node, kept, merged
    state.counters[0] += 1
    state.counters[1] += state.weight[node]


@kernel
def _apply_removal_rules(adjacency: Adjacency, state: _State, deadline: float) -> None:
    """Apply the rules that add no edges, until none applies (Akiba and Iwata, 2016; Lamm and others, 2019).

    A node that weighs at least as much as all its neighbours together stays out, and they go in the cover. A leaf that
    is lighter than its neighbour is removed, and its weight is subtracted from the neighbour's. A dominating node, or a
    node of zero weight, goes in the cover.
    """
    (offsets, neighbors, _), weight, alive = adjacency, state.weight, state.alive
    size = len(alive)
    degree, neighbor_weight = np.zeros(size, np.int32), np.zeros(size, np.int64)
    for node in range(size):
        alive_count = alive_weight = 0
        for arc in range(np.uint64(offsets[node]), np.uint64(offsets[node + 1])):
            alive_count += alive[np.uint32(neighbors[arc])]
            alive_weight += alive[np.uint32(neighbors[arc])] * weight[np.uint32(neighbors[arc])]
        degree[node], neighbor_weight[node] = alive_count, alive_weight
    # A circular queue of the nodes to examine. It holds each node at most once.
    queue, queued, head, count = np.arange(size), np.ones(size, np.bool_), 0, size
    while count and (head % 64 or now() < deadline):
        node = queue[head % size]
        head, count, queued[node] = head + 1, count - 1, False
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
            weight_lost, degree_lost, alive[node] = weight[node], 0, False
            weight[touched] -= weight_lost
            neighbor_weight[touched] -= weight_lost
            degree[touched] -= 1
        else:
            if weight[node] < neighbor_weight[node]:
                touched = _dominator(adjacency, state, degree, node) if weight[node] else node
            if touched < 0:
                continue
            weight_lost, degree_lost, alive[touched], state.taken[touched] = weight[touched], 1, False, True
            state.counters[1] += weight_lost
        for arc in range(offsets[touched] - 1, offsets[touched + 1]):
            other = touched if arc < offsets[touched] else wide(neighbors[arc])
            if other != touched:
                degree[other] -= degree_lost
                neighbor_weight[other] -= weight_lost
            if alive[other] and not queued[other]:
                queue[(head + count) % size], queued[other] = other, True
                count += 1


@kernel
def _fold(adjacency: Adjacency, state: _State, merged_into: Indices) -> int:
    """Fold nodes of degree 2, merging each with its two neighbours. Returns the number of folds.

    The neighbours must not be adjacent. Each must weigh no more than the node, and together they must weigh more. The
    triples folded in one call are disjoint.
    """
    (offsets, neighbors, _), weight, alive = adjacency, state.weight, state.alive
    touched, before = np.zeros(len(alive), np.bool_), state.counters[0]
    for node in range(len(alive)):
        degree = kept = merged = 0
        for arc in range(offsets[node], offsets[node + 1]):
            if alive[neighbors[arc]]:
                degree, kept, merged = degree + 1, wide(neighbors[arc]), kept
                if degree > 2:
                    break
        if not alive[node] or degree != 2 or touched[node] or touched[kept] or touched[merged]:
            continue
        together = weight[kept] + weight[merged]
        if max(weight[kept], weight[merged]) <= weight[node] < together and not _adjacent(adjacency, kept, merged):
            _record_fold(state, node, kept, merged)
            weight[kept], merged_into[merged], merged_into[node] = together - weight[node], kept, kept
            touched[node] = touched[kept] = touched[merged] = True
    return state.counters[0] - before


@kernel
def _surviving_edges(adjacency: Adjacency, state: _State, merged_into: Indices) -> Indices:
    """Return the edges that remain after this round's folds, without duplicates, and remove the merged nodes."""
    (offsets, neighbors, _), alive = adjacency, state.alive
    next_member, seen_from = np.full(len(alive), -1, np.int32), np.full(len(alive), -1, np.int32)
    target = np.empty(len(alive), np.int32)
    for node in range(len(alive)):
        target[node] = merged_into[node] if alive[node] else -1
        if alive[node] and merged_into[node] != node:
            next_member[node], next_member[merged_into[node]] = next_member[merged_into[node]], node
    edges, count = np.empty((len(neighbors) // 2, 2), np.int32), 0
    for node in range(len(alive)):
        member = node if alive[node] and merged_into[node] == node else -1
        while member >= 0:
            for arc in range(np.uint64(offsets[member]), np.uint64(offsets[member + 1])):
                other = target[np.uint32(neighbors[arc])]
                if other > node and seen_from[other] != node:
                    edges[count, 0], edges[count, 1], seen_from[other] = node, other, node
                    count += 1
            member = next_member[member]
    for node in range(len(alive)):
        alive[node] &= merged_into[node] == node
    return edges[:count]


@kernel
def _renumber(edges: Indices, size: int) -> Indices:
    """Number the edges' ends from 0, in place and in the same order. Returns each one's former number."""
    ends, number = edges.reshape(-1).view(np.uint32), np.zeros(size, np.int32)
    for end in ends:
        number[end] = 1
    nodes = np.flatnonzero(number).astype(np.int32)
    for row, node in enumerate(nodes):
        number[node] = row
    for at in range(len(ends)):
        ends[at] = number[ends[at]]
    return nodes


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
