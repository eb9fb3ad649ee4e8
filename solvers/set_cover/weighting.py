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

RECORD, COST, FLIPS = range(3)  # indices into `Walk.totals`
CHOSEN, UNCOVERED, _CHANGED = range(3)  # rows of `Walk.lists`
_FULL_SCAN = 200  # up to this many chosen sets are all compared to find one to drop
_DROP_SAMPLE = 50  # of more than that, this many are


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


def walk_from(graph: Adjacency, cost: IntWeights, best: Flags, first_weight: int = 1) -> Walk:
    """Build the state that starts from the sets `best`. The search updates that array in place.

    Sets are first added until every element is covered, and redundant ones are dropped. The larger `first_weight` is,
    the more gently the weights steer the search.
    """
    size = len(graph.offsets) - 1
    walk = Walk(
        best,
        np.zeros(3, np.int64),
        np.zeros((3, size), np.int32),
        np.full((3, size), -1, np.int32),
        np.zeros(3, np.int32),
        first_weight * np.where(np.arange(size) < len(cost), np.diff(graph.offsets), 1).astype(np.int64),
        np.zeros(size, np.int32),
        np.zeros(size, np.int32),
        np.zeros(size, np.int64),
        np.ones(size, np.bool_),
        1.0 / np.maximum(cost, 1e-9),
    )
    _load_start(graph, cost, walk)
    return walk


@inner
def _toggle(walk: Walk, which: int, node: np.uint32) -> None:
    """Add `node` to the list `which`, or remove it if it is there. O(1)."""
    place, length = walk.places[which, node], np.uint32(walk.lengths[which])
    if place < 0:
        walk.lists[which, length], walk.places[which, node] = node, length
        walk.lengths[which] += 1
    else:
        last = np.uint32(walk.lists[which, np.uint32(length - 1)])
        walk.lists[which, np.uint32(place)], walk.places[which, last] = last, place
        walk.places[which, node] = -1
        walk.lengths[which] -= 1


@inner
def arcs(graph: Adjacency, node: np.uint32) -> range:
    """The node's arcs. They are unsigned, which spares each use the test for a negative index."""
    return range(np.uint32(graph.offsets[node]), np.uint32(graph.offsets[node + np.uint32(1)]))


@inner
def flip(graph: Adjacency, cost: IntWeights, walk: Walk, node: np.uint32, wakes: bool) -> int:
    """Add or drop the set `node`, and update the lists, counts and weights. Returns the elementary steps taken.

    `awake` is kept up only if `wakes`. O(the size of the set + the degrees of the elements that change state).
    """
    neighbors, weight, dropped = graph.neighbors, walk.weight, walk.places[CHOSEN, node] >= 0
    sign, own_weight, steps = -1 if dropped else 1, weight[node], 20
    for arc in arcs(graph, node):
        element = np.uint32(neighbors[arc])
        others, change = walk.times[element] - dropped, sign * weight[element]  # the other sets that cover it
        if others == 0:
            _toggle(walk, UNCOVERED, element)
            for element_arc in arcs(graph, element):
                weight[np.uint32(neighbors[element_arc])] -= change
                if wakes:
                    walk.awake[np.uint32(neighbors[element_arc])] = True
            steps += 10 + graph.offsets[element + np.uint32(1)] - graph.offsets[element]
        owner = np.uint32(walk.owner[element])
        walk.owner[element] = owner ^ node
        # Without a branch: unless exactly one other set covers the element, this updates `node`, which is reset below.
        weight[np.uint32(owner ^ (node * dropped)) if others == 1 else node] -= change
        walk.times[element] += sign
        steps += 3
    _toggle(walk, CHOSEN, node)
    _toggle(walk, _CHANGED, node)
    walk.totals[COST] += sign * cost[node]
    walk.totals[FLIPS] += 1
    weight[node], walk.flipped[node], walk.awake[node] = own_weight, walk.totals[FLIPS], not wakes
    return steps


@inner
def record(walk: Walk) -> None:
    """Make the chosen sets the best cover. O(the sets that differ from the last one)."""
    for place in range(walk.lengths[_CHANGED]):
        changed = walk.lists[_CHANGED, place]
        walk.best[changed], walk.places[_CHANGED, changed] = not walk.best[changed], -1
    walk.totals[RECORD], walk.lengths[_CHANGED] = walk.totals[COST], 0


@inner
def raise_weight(graph: Adjacency, walk: Walk, element: np.uint32) -> int:
    """Add 1 to the weight of an uncovered element. Returns the elementary steps taken."""
    walk.weight[element] += 1
    for arc in arcs(graph, element):
        walk.weight[np.uint32(graph.neighbors[arc])] += 1
    return 6 + wide(graph.offsets[element + np.uint32(1)] - graph.offsets[element])


@inner
def random_uncovered(walk: Walk, rng_state: RngState) -> np.uint32:
    return np.uint32(walk.lists[UNCOVERED, randint(rng_state, wide(walk.lengths[UNCOVERED]))])


@inner
def _to_add(graph: Adjacency, walk: Walk, element: np.uint32) -> np.uint32:
    """The set of `element` that would newly cover the most weight per unit of cost. O(the element's degree).

    A set that is not `awake` scores 0. Ties go to the set that was flipped longest ago.
    """
    best, best_score = np.uint32(0), -1.0
    for arc in arcs(graph, element):
        node = np.uint32(graph.neighbors[arc])
        score = walk.weight[node] * walk.thrift[node] * walk.awake[node]
        if score >= best_score and (score > best_score or walk.flipped[node] < walk.flipped[best]):
            best, best_score = node, score
    return best


@kernel
def _load_start(graph: Adjacency, cost: IntWeights, walk: Walk) -> None:
    """Add the sets of `walk.best`, cover what they leave out, drop redundant sets, and record the result. O(pairs)."""
    sets, size = len(cost), len(walk.times)
    for element in range(sets, size):
        _toggle(walk, UNCOVERED, np.uint32(element))
    # The sets to add, the elements to cover, and the sets to drop. One loop compiles one copy of `flip`.
    for turn in range(size + sets):
        node = np.uint32(turn % size)
        if turn < sets:
            wanted, walk.best[node] = walk.best[node], False
        elif turn < size:
            wanted = walk.times[node] == 0
            node = _to_add(graph, walk, node) if wanted else node
        else:
            wanted = walk.places[CHOSEN, node] >= 0 and walk.weight[node] == 0
        if wanted:
            flip(graph, cost, walk, node, False)
    record(walk)


@inner
def _to_drop(graph: Adjacency, walk: Walk, rng_state: RngState, added: int) -> np.uint32:
    """The chosen set that would uncover the least weight per unit of cost. Ties go to the one flipped longest ago.

    Of more than 200 chosen sets it compares only a sample, and those that the set `added` has just relieved of an
    element. `added`, which may be -1, is returned only if there is no other.
    """
    count, best, best_score = wide(walk.lengths[CHOSEN]), np.uint32(added), np.inf
    sampled = count > _FULL_SCAN
    first = randint(rng_state, count - _DROP_SAMPLE + 1) if sampled else 0
    for place in range(np.uint32(first), np.uint32(first + _DROP_SAMPLE if sampled else count)):
        node = np.uint32(walk.lists[CHOSEN, place])
        score = walk.weight[node] * walk.thrift[node]
        if score <= best_score and node != added and (score < best_score or walk.flipped[node] < walk.flipped[best]):
            best, best_score = node, score
    if sampled and added >= 0:
        for arc in arcs(graph, np.uint32(added)):
            element = np.uint32(graph.neighbors[arc])
            if walk.times[element] == 2:
                node = np.uint32(walk.owner[element] ^ added)
                score = walk.weight[node] * walk.thrift[node]
                if score < best_score or (score == best_score and walk.flipped[node] < walk.flipped[best]):
                    best, best_score = node, score
    return best


def completed(graph: Adjacency, cost: IntWeights, walk: Walk) -> Flags:
    """Return a cover made from the chosen sets, without changing `walk`.

    Each element that is still uncovered adds its cheapest set. The sets that this makes redundant are then dropped,
    the costliest first.
    """

    def neighbors(node: int) -> Indices:
        return graph.neighbors[graph.offsets[node] : graph.offsets[node + 1]]

    chosen, times = walk.places[CHOSEN, : len(cost)] >= 0, walk.times.copy()
    suspects: set[int] = set()  # the sets that alone covered an element of an added set
    for element in walk.lists[UNCOVERED, : walk.lengths[UNCOVERED]]:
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
        if totals[COST] >= totals[RECORD]:
            node = _to_drop(graph, walk, rng_state, added)
            added = -1 if node == added else added
            taken += 20 + (lengths[CHOSEN] if lengths[CHOSEN] <= _FULL_SCAN else 2 * _DROP_SAMPLE)
        elif lengths[UNCOVERED] == 0:
            record(walk)
            added = -1
            continue
        else:
            for place in range(lengths[UNCOVERED]):
                taken += raise_weight(graph, walk, np.uint32(walk.lists[UNCOVERED, place]))
            node = _to_add(graph, walk, random_uncovered(walk, rng_state))
            added = wide(node)
        taken += flip(graph, cost, walk, node, True)
    return taken
