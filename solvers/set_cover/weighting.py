"""Swaps sets under a ceiling on the cost, while the elements that stay uncovered grow heavier."""

from typing import NamedTuple

import numpy as np

from greedyq.problems.graph import Adjacency
from greedyq.problems.kernels.arrays import Flags, Indices, Reals, wide
from greedyq.problems.kernels.jit import inner, kernel
from greedyq.problems.kernels.rng import RngState, randint
from greedyq.solvers.common.fixed_point import IntWeights

RECORD, _SPENT, _CLOCK = range(3)
_CHOSEN, _UNCOVERED, _CHANGED = range(3)
_SAMPLE = 60  # chosen sets that are looked at for each removal


class Walk(NamedTuple):
    """The arrays run over the graph's nodes: the sets, and then the elements."""

    best: Flags  # [sets]
    totals: IntWeights  # the cost of `best`, that of the chosen sets, and the number of flips
    lists: Indices  # [3, nodes]: the chosen sets, the uncovered elements, and the sets that differ from `best`
    places: Indices  # [3, nodes], in each list, or -1
    lengths: Indices  # [3]
    weight: IntWeights  # an element's own; for a set, that of the elements whose cover a flip would change
    times: Indices  # an element is covered
    owner: Indices  # an element's chosen sets, joined by exclusive or
    flipped: IntWeights  # when a set last was
    awake: Flags  # whether a set's surroundings have changed since it was dropped
    thrift: Reals  # [sets], one over the cost


def walk_from(graph: Adjacency, cost: IntWeights, best: Flags) -> Walk:
    """The walk keeps `best` up to date in place."""
    size = len(graph.offsets) - 1
    walk = Walk(
        best,
        np.array([cost @ best, 0, 0], np.int64),
        np.zeros((3, size), np.int32),
        np.full((3, size), -1, np.int32),
        np.zeros(3, np.int32),
        np.where(np.arange(size) < len(cost), np.diff(graph.offsets), 1).astype(np.int64),
        np.zeros(size, np.int32),
        np.zeros(size, np.int32),
        np.zeros(size, np.int64),
        np.ones(size, np.bool_),
        1.0 / np.maximum(cost, 1e-9),
    )
    _begin(graph, cost, walk)
    return walk


@inner
def _toggle(walk: Walk, which: int, node: int) -> None:
    place = walk.places[which, node]
    if place < 0:
        walk.lists[which, walk.lengths[which]], walk.places[which, node] = node, walk.lengths[which]
        walk.lengths[which] += 1
    else:
        walk.lengths[which] -= 1
        last = walk.lists[which, walk.lengths[which]]
        walk.lists[which, place], walk.places[which, last] = last, place
        walk.places[which, node] = -1


@inner
def _flip(graph: Adjacency, cost: IntWeights, walk: Walk, node: int) -> int:
    """Returns the steps that it took."""
    offsets, neighbors, weight = graph.offsets, graph.neighbors, walk.weight
    change, own, steps = 1 if walk.places[_CHOSEN, node] < 0 else -1, weight[node], 10
    for arc in range(offsets[node], offsets[node + 1]):
        element = wide(neighbors[arc])
        others = walk.times[element] - (change < 0)
        if others == 0:
            _toggle(walk, wide(_UNCOVERED), element)
            for onward in range(np.uint32(offsets[element]), np.uint32(offsets[element + 1])):
                weight[np.uint32(neighbors[onward])] -= change * weight[element]
                walk.awake[np.uint32(neighbors[onward])] = True
            steps += offsets[element + 1] - offsets[element]
        elif others == 1:
            weight[walk.owner[element] ^ (node if change < 0 else 0)] -= change * weight[element]
        walk.times[element] += change
        walk.owner[element] ^= node
        steps += 3
    _toggle(walk, wide(_CHOSEN), node)
    _toggle(walk, wide(_CHANGED), node)
    walk.totals[_SPENT] += change * cost[node]
    walk.totals[_CLOCK] += 1
    weight[node], walk.flipped[node], walk.awake[node] = own, walk.totals[_CLOCK], False
    return steps


@kernel
def _begin(graph: Adjacency, cost: IntWeights, walk: Walk) -> None:
    for element in range(len(cost), len(walk.times)):
        _toggle(walk, wide(_UNCOVERED), element)
    for node in range(len(cost)):
        if walk.best[node]:
            _flip(graph, cost, walk, node)
            _toggle(walk, wide(_CHANGED), node)


@inner
def _to_add(graph: Adjacency, walk: Walk, element: int) -> int:
    best, most = 0, -1.0
    for arc in range(graph.offsets[element], graph.offsets[element + 1]):
        node = wide(graph.neighbors[arc])
        rate = walk.weight[node] * walk.thrift[node] * walk.awake[node]
        if rate > most or (rate == most and walk.flipped[node] < walk.flipped[best]):
            best, most = node, rate
    return best


@inner
def _to_drop(walk: Walk, rng_state: RngState, spared: int) -> int:
    count, best, least = wide(walk.lengths[_CHOSEN]), spared, np.inf
    for turn in range(min(count, _SAMPLE)):
        node = wide(walk.lists[_CHOSEN, turn if count <= _SAMPLE else randint(rng_state, count)])
        rate = walk.weight[node] * walk.thrift[node]
        if node != spared and (rate < least or (rate == least and walk.flipped[node] < walk.flipped[best])):
            best, least = node, rate
    return best


@kernel
def swap(graph: Adjacency, cost: IntWeights, walk: Walk, rng_state: RngState, steps: int) -> int:
    """Cover a random uncovered element, and drop sets until the cost is below the record. Returns the steps taken."""
    totals, lengths, taken, added = walk.totals, walk.lengths, 0, -1
    while taken < steps and totals[RECORD] > 0:
        if totals[_SPENT] >= totals[RECORD]:
            node = _to_drop(walk, rng_state, added)
            added = -1 if node == added else added
            taken += 2 * min(lengths[_CHOSEN], _SAMPLE)
        elif lengths[_UNCOVERED] == 0:
            totals[RECORD], added = totals[_SPENT], -1
            for place in range(lengths[_CHANGED]):
                changed = walk.lists[_CHANGED, place]
                walk.best[changed], walk.places[_CHANGED, changed] = not walk.best[changed], -1
            lengths[_CHANGED] = 0
            continue
        else:
            for place in range(lengths[_UNCOVERED]):
                element = walk.lists[_UNCOVERED, place]
                walk.weight[element] += 1
                for arc in range(np.uint32(graph.offsets[element]), np.uint32(graph.offsets[element + 1])):
                    walk.weight[np.uint32(graph.neighbors[arc])] += 1
                taken += 2 + graph.offsets[element + 1] - graph.offsets[element]
            node = added = _to_add(
                graph, walk, wide(walk.lists[_UNCOVERED, randint(rng_state, wide(lengths[_UNCOVERED]))])
            )
        taken += _flip(graph, cost, walk, node)
    return taken
