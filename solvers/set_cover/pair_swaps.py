"""Element weighting for sets of equal cost, which chooses the set to add and the set to drop together.

The pair's score counts the elements that pass from the one to the other, which a separate choice of each would miss.
"""

import numpy as np

from greedyq.problems.graph import Adjacency
from greedyq.problems.kernels.arrays import Unsigned, wide
from greedyq.problems.kernels.jit import inner, kernel
from greedyq.problems.kernels.rng import RngState, randint
from greedyq.solvers.common.fixed_point import IntWeights
from greedyq.solvers.set_cover.weighting import (
    CHOSEN,
    COST,
    FLIPS,
    RECORD,
    UNCOVERED,
    Walk,
    arcs,
    flip,
    raise_weight,
    random_uncovered,
    record,
)

_DROP_SAMPLE = 24  # chosen sets that are compared to find one to drop anywhere in the instance
_MAX_TENURE = 3  # a set that was flipped in the last 1 to 3 swaps is tabu
# A score is a weight times 2**24, plus the flips since each of the two sets last moved, which break ties.
_AGE_BITS = 24
_MAX_AGE = 2 ** (_AGE_BITS - 1) - 1
_WORST = -(2**62)


@inner
def _score(walk: Walk, node: np.uint32, gain: int, tenure: int) -> int:
    """The score of flipping a set, if that covers `gain` more weight. It is very low if the set is tabu."""
    age = walk.totals[FLIPS] - walk.flipped[node]
    return (gain << _AGE_BITS) + min(age, _MAX_AGE) if age >= tenure else _WORST // 4


@inner
def _least_useful(walk: Walk, rng_state: RngState) -> tuple[np.uint32, int]:
    """The best set to drop among a run of the chosen sets, and its score."""
    count = wide(walk.lengths[CHOSEN])
    sample = count if count <= 4 * _DROP_SAMPLE else _DROP_SAMPLE
    first, best, best_score = randint(rng_state, count - sample + 1), np.uint32(0), _WORST
    for place in range(np.uint32(first), np.uint32(first + sample)):
        node = np.uint32(walk.lists[CHOSEN, place])
        score = _score(walk, node, -walk.weight[node], 2)
        best, best_score = node if score > best_score else best, max(score, best_score)
    return best, best_score


@inner
def _best_partner(
    graph: Adjacency, walk: Walk, added: np.uint32, tenure: int, shared: IntWeights, owned: Unsigned
) -> tuple[np.uint32, int]:
    """The best set to drop among those that alone cover an element of `added`, and its score. O(the set's size)."""
    count = np.uint32(0)
    for arc in arcs(graph, added):
        owned[count] = element = np.uint32(graph.neighbors[arc])
        count = np.uint32(count + (walk.times[element] == 1))
    for place in range(count):
        shared[np.uint32(walk.owner[owned[place]])] += walk.weight[owned[place]]
    best, best_score = np.uint32(0), _WORST
    for place in range(count):
        node = np.uint32(walk.owner[owned[place]])
        score = _score(walk, node, shared[node] - walk.weight[node], tenure)
        best, best_score, shared[node] = node if score > best_score else best, max(score, best_score), 0
    return best, best_score


@kernel
def swap_pairs(
    graph: Adjacency, cost: IntWeights, walk: Walk, rng_state: RngState, steps: int, shared: IntWeights, owned: Unsigned
) -> int:
    """Search for about `steps` elementary steps, and return the number taken. `walk.best` is always a cover.

    The search holds one set fewer than the best cover. Each iteration picks an uncovered element, and makes the best
    swap that covers it. If that gains nothing, a random uncovered element gets more weight.
    `shared` [sets], which must be all 0, and `owned` [elements] are scratch space.
    """
    totals, lengths, taken = walk.totals, walk.lengths, 0
    while taken < steps:
        if lengths[UNCOVERED] == 0 and totals[COST] < totals[RECORD]:
            record(walk)
        if totals[RECORD] <= cost[0]:
            return steps  # no cover has fewer than one set
        spare, spare_score = _least_useful(walk, rng_state)
        added, dropped, best_score = spare, spare, _WORST
        taken += 3 * _DROP_SAMPLE
        if totals[COST] < totals[RECORD]:
            tenure = 2 + 2 * randint(rng_state, _MAX_TENURE)
            for arc in arcs(graph, random_uncovered(walk, rng_state)):
                node = np.uint32(graph.neighbors[arc])
                partner, score = _best_partner(graph, walk, node, tenure, shared, owned)
                partner = partner if score > spare_score else spare
                score = max(score, spare_score) + _score(walk, node, walk.weight[node], tenure)
                if score > best_score:
                    added, dropped, best_score = node, partner, score
                taken += 12 + 2 * (graph.offsets[node + np.uint32(1)] - graph.offsets[node])
            taken += flip(graph, cost, walk, added, False)
        taken += flip(graph, cost, walk, dropped, False)
        if best_score >> _AGE_BITS <= 0 and lengths[UNCOVERED]:
            taken += raise_weight(graph, walk, random_uncovered(walk, rng_state))
    return taken
