"""Edge-weighting search for vertex cover, after NuMVC (Cai and others, 2013) and FastVC (Cai, 2015).

It holds a set of nodes just lighter than the best cover, and swaps nodes to cover what is left. An edge that
stays uncovered grows more urgent, which drives the search out of local optima.
"""

from typing import NamedTuple

import numpy as np

from greedyq.problems.graph import Adjacency
from greedyq.problems.kernels.arrays import Flags, Indices, Reals, wide
from greedyq.problems.kernels.jit import inner, kernel
from greedyq.problems.kernels.rng import RngState, randint
from greedyq.solvers.common.fixed_point import IntWeights

_WINDOW = (
    128  # of the members, or half if that is fewer, looked at to choose one to drop; looking at all makes it cycle
)


class Walk(NamedTuple):
    chosen: Flags
    score: IntWeights  # the urgency of the edges that a node alone covers, or would cover
    moved: IntWeights  # the turn at which it last came or went
    free: Flags  # whether a neighbour has moved since it went
    members: Indices  # the chosen nodes
    urgency: Indices  # [edges]
    bare: Indices  # the uncovered edges
    bare_slot: Indices  # [edges]
    tally: IntWeights  # by the four names below


_MEMBERS, _BARE, _TURN, _WEIGHT = range(4)


@kernel
def walk_from(edges: Indices, weight: IntWeights, cover: Flags) -> Walk:
    size, count = len(cover), len(edges)
    score, members, tally = np.zeros(size, np.int64), np.zeros(size, np.int32), np.zeros(4, np.int64)
    for edge in range(count):
        score[edges[edge, 0]] += not cover[edges[edge, 1]]
        score[edges[edge, 1]] += not cover[edges[edge, 0]]
    for node in np.flatnonzero(cover):
        members[tally[_MEMBERS]] = node
        tally[_MEMBERS] += 1
        tally[_WEIGHT] += weight[node]
    moved, free, urgency = np.zeros(size, np.int64), np.ones(size, np.bool_), np.ones(count, np.int32)
    bare, bare_slot = np.zeros(count, np.int32), np.zeros(count, np.int32)
    return Walk(cover.copy(), score, moved, free, members, urgency, bare, bare_slot, tally)


def repaired(walk: Walk, edges: Indices) -> Flags:
    """The chosen nodes, with one end of each uncovered edge."""
    cover = walk.chosen.copy()
    cover[edges[walk.bare[: walk.tally[_BARE]], 0]] = True
    return cover


@inner
def _toggle(adjacency: Adjacency, weight: IntWeights, walk: Walk, node: int) -> int:
    """Add or drop a node. Returns the steps taken."""
    adding, tally = not walk.chosen[node], walk.tally
    sign = 1 if adding else -1
    walk.chosen[node], walk.moved[node], walk.free[node] = adding, tally[_TURN], False
    tally[_WEIGHT] += sign * weight[node]
    first, stop = np.uint32(adjacency.offsets[node]), np.uint32(adjacency.offsets[node + 1])
    for arc in range(first, stop):
        other, edge = np.uint32(adjacency.neighbors[arc]), np.uint32(adjacency.edge_ids[arc])
        walk.score[other] -= sign * walk.urgency[edge]
        walk.free[other] = True
        if walk.chosen[other]:
            continue
        if adding:
            last = walk.bare[tally[_BARE] - 1]
            walk.bare[walk.bare_slot[edge]], walk.bare_slot[last] = last, walk.bare_slot[edge]
        else:
            walk.bare[tally[_BARE]], walk.bare_slot[edge] = edge, tally[_BARE]
        tally[_BARE] -= sign
    return 10 + wide(stop - first)


@inner
def _cheapest_slot(lightness: Reals, walk: Walk, rng_state: RngState, spared: int) -> int:
    """Among some members, the one whose loss is least for its weight, and of those the longest unmoved."""
    count = walk.tally[_MEMBERS]
    slot = best = randint(rng_state, count)
    least, oldest = np.inf, 0
    for _ in range(min(count // 2 + 1, _WINDOW)):
        slot = slot + 1 if slot + 1 < count else 0
        node = np.uint32(walk.members[np.uint32(slot)])
        loss = walk.score[node] * lightness[node]
        if loss <= least and node != spared and (loss < least or walk.moved[node] < oldest):
            best, least, oldest = slot, loss, walk.moved[node]
    return best


@kernel
def swap(
    adjacency: Adjacency,
    edges: Indices,
    weight: IntWeights,
    lightness: Reals,
    walk: Walk,
    rng_state: RngState,
    record: int,
    steps: int,
) -> None:
    """Search for about `steps` steps, or until the chosen nodes are a cover lighter than `record`."""
    tally, added = walk.tally, -1
    while steps > 0:
        tally[_TURN] += 1
        if tally[_BARE]:
            edge = walk.bare[randint(rng_state, tally[_BARE])]
            one, other = edges[edge, 0], edges[edge, 1]
            lead = walk.score[one] * lightness[one] - walk.score[other] * lightness[other]
            better = lead > 0 or (lead == 0 and walk.moved[one] < walk.moved[other])
            added = one if (better if walk.free[one] == walk.free[other] else walk.free[one]) else other
            walk.members[tally[_MEMBERS]] = added
            tally[_MEMBERS] += 1
            steps -= _toggle(adjacency, weight, walk, added)
        if tally[_WEIGHT] < record:
            if not tally[_BARE]:
                return
            continue
        for slot in range(tally[_BARE]):
            edge = walk.bare[slot]
            walk.urgency[edge] += 1
            walk.score[edges[edge, 0]] += 1
            walk.score[edges[edge, 1]] += 1
        steps -= tally[_BARE]
        while tally[_WEIGHT] >= record:
            slot = _cheapest_slot(lightness, walk, rng_state, added)
            dropped = walk.members[slot]
            tally[_MEMBERS] -= 1
            walk.members[slot] = walk.members[tally[_MEMBERS]]
            steps -= _WINDOW + _toggle(adjacency, weight, walk, dropped)
