"""The kernel of the element-weighting search.

The search keeps the cost of the chosen sets below that of the best cover, and swaps sets until they cover every element
again. An element's weight grows while it is uncovered, which steers the search towards the elements that are hard to
cover. To flip a set is to add it or to drop it.
"""

from typing import NamedTuple

import numpy as np

from greedyq.problems.graph import Adjacency
from greedyq.problems.kernels.arrays import Flags, Indices, Reals, wide
from greedyq.problems.kernels.jit import inner, kernel
from greedyq.problems.kernels.rng import RngState, randint
from greedyq.solvers.common.fixed_point import IntWeights

RECORD, _COST, _FLIPS = range(3)  # indices into `Walk.totals`
_CHOSEN, _UNCOVERED, _CHANGED = range(3)  # rows of `Walk.lists`
_DROP_SAMPLE = 60  # the most chosen sets that are compared to find one to drop


class Walk(NamedTuple):
    """The state of the search. The graph's nodes are the sets, followed by the elements."""

    best: Flags  # [sets], the best cover so far
    totals: IntWeights  # [3]: the cost of `best`, the cost of the chosen sets, and the number of flips
    lists: Indices  # [3, nodes]: the chosen sets, the uncovered elements, and the sets that differ from `best`
    places: Indices  # [3, nodes], each node's position in each list, or -1 if it is not in the list
    lengths: Indices  # [3], the length of each list
    # [nodes]. An element's weight, or for a set the total weight of the elements that a flip would cover or uncover.
    weight: IntWeights
    times: Indices  # [nodes], for an element: the number of chosen sets that cover it
    owner: Indices  # [nodes], for an element: the XOR of those sets, which is the set itself if there is only one
    flipped: IntWeights  # [nodes], for a set: the number of flips when it was last flipped
    # [nodes], for a set: whether any of its elements has become covered or uncovered since its last flip. Preferring
    # such sets (configuration checking) keeps the search from undoing a drop at once.
    awake: Flags
    thrift: Reals  # [sets], the inverse cost


def walk_from(graph: Adjacency, cost: IntWeights, best: Flags) -> Walk:
    """Build the state that starts from the cover `best`. The search updates that array in place."""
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
    _load_start(graph, cost, walk)
    return walk


@inner
def _toggle(walk: Walk, which: int, node: int) -> None:
    """Add `node` to the list `which`, or remove it if it is there. O(1)."""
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
    """Add or drop the set `node`, and update the lists, counts and weights. Returns the elementary steps taken.

    O(the size of the set + the degrees of the elements that become covered or uncovered).
    """
    offsets, neighbors, weight = graph.offsets, graph.neighbors, walk.weight
    change, own_weight, steps = 1 if walk.places[_CHOSEN, node] < 0 else -1, weight[node], 10
    for arc in range(offsets[node], offsets[node + 1]):
        element = wide(neighbors[arc])
        others = walk.times[element] - (change < 0)  # the other chosen sets that cover the element
        if others == 0:
            _toggle(walk, wide(_UNCOVERED), element)
            for element_arc in range(np.uint32(offsets[element]), np.uint32(offsets[element + 1])):
                weight[np.uint32(neighbors[element_arc])] -= change * weight[element]
                walk.awake[np.uint32(neighbors[element_arc])] = True
            steps += offsets[element + 1] - offsets[element]
        elif others == 1:
            weight[walk.owner[element] ^ (node if change < 0 else 0)] -= change * weight[element]
        walk.times[element] += change
        walk.owner[element] ^= node
        steps += 3
    _toggle(walk, wide(_CHOSEN), node)
    _toggle(walk, wide(_CHANGED), node)
    walk.totals[_COST] += change * cost[node]
    walk.totals[_FLIPS] += 1
    weight[node], walk.flipped[node], walk.awake[node] = own_weight, walk.totals[_FLIPS], False
    return steps


@kernel
def _load_start(graph: Adjacency, cost: IntWeights, walk: Walk) -> None:
    """Mark every element as uncovered, then add the sets of `walk.best`. O(pairs)."""
    for element in range(len(cost), len(walk.times)):
        _toggle(walk, wide(_UNCOVERED), element)
    for node in range(len(cost)):
        if walk.best[node]:
            _flip(graph, cost, walk, node)
            _toggle(walk, wide(_CHANGED), node)


@inner
def _to_add(graph: Adjacency, walk: Walk, element: int) -> int:
    """The set of `element` that would newly cover the most weight per unit of cost. O(the element's degree).

    A set that is not `awake` scores 0. Ties go to the set that was flipped longest ago.
    """
    best, best_score = 0, -1.0
    for arc in range(graph.offsets[element], graph.offsets[element + 1]):
        node = wide(graph.neighbors[arc])
        score = walk.weight[node] * walk.thrift[node] * walk.awake[node]
        if score > best_score or (score == best_score and walk.flipped[node] < walk.flipped[best]):
            best, best_score = node, score
    return best


@inner
def _to_drop(walk: Walk, rng_state: RngState, tabu: int) -> int:
    """The chosen set that would uncover the least weight per unit of cost, among a sample of at most 60.

    Ties go to the set that was flipped longest ago. `tabu` is returned only if the sample has no other set.
    """
    count, best, best_score = wide(walk.lengths[_CHOSEN]), tabu, np.inf
    for draw in range(min(count, _DROP_SAMPLE)):
        node = wide(walk.lists[_CHOSEN, draw if count <= _DROP_SAMPLE else randint(rng_state, count)])
        score = walk.weight[node] * walk.thrift[node]
        if node != tabu and (score < best_score or (score == best_score and walk.flipped[node] < walk.flipped[best])):
            best, best_score = node, score
    return best


def completed(graph: Adjacency, cost: IntWeights, walk: Walk) -> Flags:
    """Return a cover made from the chosen sets, without changing `walk`.

    Each element that is still uncovered adds its cheapest set. The sets that this makes redundant are then dropped,
    the costliest first.
    """

    def neighbors(node: int) -> Indices:
        return graph.neighbors[graph.offsets[node] : graph.offsets[node + 1]]

    chosen, times = walk.places[_CHOSEN, : len(cost)] >= 0, walk.times.copy()
    suspects: set[int] = set()  # the sets that alone covered an element of an added set
    for element in walk.lists[_UNCOVERED, : walk.lengths[_UNCOVERED]]:
        if not times[element]:
            added = neighbors(element)[cost[neighbors(element)].argmin()]
            members = neighbors(added)
            suspects.update(walk.owner[members[walk.times[members] == 1]].tolist())
            chosen[added] = True
            times[members] += 1
    for node in sorted(suspects, key=lambda node: -cost[node]):
        if (times[neighbors(node)] > 1).all():
            chosen[node] = False
            times[neighbors(node)] -= 1
    return chosen


@kernel
def swap(graph: Adjacency, cost: IntWeights, walk: Walk, rng_state: RngState, steps: int) -> int:
    """Search for about `steps` elementary steps, and return the number taken. `walk.best` is always a cover.

    Each iteration does the first of these that applies:
    1. If the chosen sets cost at least as much as the best cover, drop one, avoiding the one that was just added.
    2. If they cover every element, record them as the best cover.
    3. Add 1 to the weight of every uncovered element, and add a set that covers a random one of them.
    """
    totals, lengths, taken, added = walk.totals, walk.lengths, 0, -1
    while taken < steps and totals[RECORD] > 0:
        if totals[_COST] >= totals[RECORD]:
            node = _to_drop(walk, rng_state, added)
            added = -1 if node == added else added
            taken += 2 * min(lengths[_CHOSEN], _DROP_SAMPLE)
        elif lengths[_UNCOVERED] == 0:
            totals[RECORD], added = totals[_COST], -1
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
