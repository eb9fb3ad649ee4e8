"""Edge-weighting search for vertex cover, after NuMVC (Cai and others, 2013) and FastVC (Cai, 2015).

The search keeps a set of nodes that is slightly lighter than the best cover, and swaps nodes to cover the remaining
edges. An edge's weight grows while it stays uncovered, which drives the search out of local optima.
"""

from typing import NamedTuple

import numpy as np

from greedyq.problems.graph import Adjacency
from greedyq.problems.kernels.arrays import Flags, Indices, Reals, wide
from greedyq.problems.kernels.jit import inner, kernel
from greedyq.problems.kernels.rng import RngState, randint
from greedyq.solvers.common.fixed_point import IntWeights

# The node to drop is the best of this many chosen nodes, or of half of them if that is fewer. Comparing all of them
# makes the search cycle.
_MAX_DROP_CANDIDATES = 128


class Walk(NamedTuple):
    """The state of the search."""

    chosen: Flags  # [nodes]: the current set, which may leave edges uncovered
    score: IntWeights  # [nodes]: the weight of the edges that the node alone covers, or would cover if it were added
    last_moved: IntWeights  # [nodes]: the iteration at which the node was last added or dropped
    can_add: Flags  # [nodes]: whether a neighbour has moved since the node was dropped (configuration checking)
    members: Indices  # [nodes]: the first `counters[_MEMBERS]` entries are the chosen nodes
    edge_weight: Indices  # [edges]
    uncovered: Indices  # [edges]: the first `counters[_UNCOVERED]` entries are the uncovered edges
    uncovered_slot: Indices  # [edges]: each uncovered edge's position in `uncovered`
    counters: IntWeights  # [4]: the numbers of chosen nodes, uncovered edges and iterations, and the chosen weight


_MEMBERS, _UNCOVERED, _ITERATION, _WEIGHT = range(4)  # indices into `Walk.counters`


@kernel
def walk_from(edges: Indices, weight: IntWeights, cover: Flags) -> Walk:
    """Start a search from a valid cover, with every edge weight 1. O(nodes + edges)."""
    size, count = len(cover), len(edges)
    score, members, counters = np.zeros(size, np.int64), np.zeros(size, np.int32), np.zeros(4, np.int64)
    for edge in range(count):
        score[edges[edge, 0]] += not cover[edges[edge, 1]]
        score[edges[edge, 1]] += not cover[edges[edge, 0]]
    for node in np.flatnonzero(cover):
        members[counters[_MEMBERS]] = node
        counters[_MEMBERS] += 1
        counters[_WEIGHT] += weight[node]
    last_moved, can_add, edge_weight = np.zeros(size, np.int64), np.ones(size, np.bool_), np.ones(count, np.int32)
    uncovered, uncovered_slot = np.zeros(count, np.int32), np.zeros(count, np.int32)
    return Walk(cover.copy(), score, last_moved, can_add, members, edge_weight, uncovered, uncovered_slot, counters)


def repaired(walk: Walk, edges: Indices) -> Flags:
    """Return a valid cover: the chosen nodes plus one end of each uncovered edge."""
    cover = walk.chosen.copy()
    cover[edges[walk.uncovered[: walk.counters[_UNCOVERED]], 0]] = True
    return cover


@inner
def _toggle(adjacency: Adjacency, weight: IntWeights, walk: Walk, node: int) -> int:
    """Add or drop a node, and update the scores and the uncovered edges. Returns the steps taken. O(degree)."""
    adding, counters = not walk.chosen[node], walk.counters
    sign = 1 if adding else -1
    walk.chosen[node], walk.last_moved[node], walk.can_add[node] = adding, counters[_ITERATION], False
    counters[_WEIGHT] += sign * weight[node]
    first, stop = np.uint32(adjacency.offsets[node]), np.uint32(adjacency.offsets[node + 1])
    for arc in range(first, stop):
        other, edge = np.uint32(adjacency.neighbors[arc]), np.uint32(adjacency.edge_ids[arc])
        walk.score[other] -= sign * walk.edge_weight[edge]
        walk.can_add[other] = True
        if walk.chosen[other]:
            continue
        if adding:
            last = walk.uncovered[counters[_UNCOVERED] - 1]
            walk.uncovered[walk.uncovered_slot[edge]], walk.uncovered_slot[last] = last, walk.uncovered_slot[edge]
        else:
            walk.uncovered[counters[_UNCOVERED]], walk.uncovered_slot[edge] = edge, counters[_UNCOVERED]
        counters[_UNCOVERED] -= sign
    return 10 + wide(stop - first)


@inner
def _cheapest_slot(inverse_weight: Reals, walk: Walk, rng_state: RngState, tabu: int) -> int:
    """Return the position in `members` of the node to drop: the one with the lowest score per unit of weight.

    It compares consecutive members from a random position, and skips the node `tabu`. Ties go to the node that moved
    longest ago.
    """
    count = walk.counters[_MEMBERS]
    slot = best = randint(rng_state, count)
    min_loss, oldest = np.inf, 0
    for _ in range(min(count // 2 + 1, _MAX_DROP_CANDIDATES)):
        slot = slot + 1 if slot + 1 < count else 0
        node = np.uint32(walk.members[np.uint32(slot)])
        loss = walk.score[node] * inverse_weight[node]
        if loss <= min_loss and node != tabu and (loss < min_loss or walk.last_moved[node] < oldest):
            best, min_loss, oldest = slot, loss, walk.last_moved[node]
    return best


@kernel
def swap(
    adjacency: Adjacency,
    edges: Indices,
    weight: IntWeights,
    inverse_weight: Reals,
    walk: Walk,
    rng_state: RngState,
    best_weight: int,
    steps: int,
) -> None:
    """Search for about `steps` steps, or until the chosen nodes are a cover lighter than `best_weight`.

    Each iteration adds one end of a random uncovered edge. If the set then weighs `best_weight` or more, the uncovered
    edges' weights grow by 1, and nodes are dropped until the set is lighter than `best_weight`.
    """
    counters, added = walk.counters, -1
    while steps > 0:
        counters[_ITERATION] += 1
        if counters[_UNCOVERED]:
            edge = walk.uncovered[randint(rng_state, counters[_UNCOVERED])]
            one, other = edges[edge, 0], edges[edge, 1]
            advantage = walk.score[one] * inverse_weight[one] - walk.score[other] * inverse_weight[other]
            better = advantage > 0 or (advantage == 0 and walk.last_moved[one] < walk.last_moved[other])
            added = one if (better if walk.can_add[one] == walk.can_add[other] else walk.can_add[one]) else other
            walk.members[counters[_MEMBERS]] = added
            counters[_MEMBERS] += 1
            steps -= _toggle(adjacency, weight, walk, added)
        if counters[_WEIGHT] < best_weight:
            if not counters[_UNCOVERED]:
                return
            continue
        for slot in range(counters[_UNCOVERED]):
            edge = walk.uncovered[slot]
            walk.edge_weight[edge] += 1
            walk.score[edges[edge, 0]] += 1
            walk.score[edges[edge, 1]] += 1
        steps -= counters[_UNCOVERED]
        while counters[_WEIGHT] >= best_weight:
            slot = _cheapest_slot(inverse_weight, walk, rng_state, added)
            dropped = walk.members[slot]
            counters[_MEMBERS] -= 1
            walk.members[slot] = walk.members[counters[_MEMBERS]]
            steps -= _MAX_DROP_CANDIDATES + _toggle(adjacency, weight, walk, dropped)
