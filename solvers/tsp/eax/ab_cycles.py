"""Finds the moves that would give a tour A some edges of a tour B.

The edges that are in only one of the two tours fall into AB-cycles, which take their edges from A and B in turn. A move
removes a cycle's edges of A and adds those of B. A long cycle seldom gains as a whole, so a part of it, closed by a
candidate edge, is a move too.
"""

from typing import NamedTuple

import numpy as np

from greedyq.problems.kernels.arrays import Indices, Reals, wide
from greedyq.problems.kernels.jit import helper, inner
from greedyq.problems.kernels.rng import RngState, randint
from greedyq.solvers.tsp.chains import Candidates
from greedyq.solvers.tsp.costs import Costs, distance
from greedyq.solvers.tsp.eax.population import Population, entropy_change

MAX_MOVE_EDGES = 400  # removed and added together
_MIN_SPLIT_EDGES = 12  # the parts of a shorter cycle are not tried
_MIN_PART_EDGES, _MAX_PART_EDGES = 6, 100

GAIN, ENTROPY, SCALE = range(3)  # columns of `Moves.values` and `Walk.totals`


class Moves(NamedTuple):
    """Each move is a span of `nodes`. It removes the edge between the first two, adds the next, and so on round."""

    nodes: Indices  # the cycles, each written twice, so that every part of one is a span
    spans: Indices  # [moves, 2]: the first index into `nodes`, and the number of nodes
    values: Reals  # [moves, 3]: the gain, the change in entropy, and the mean cost of the edges


class Walk(NamedTuple):
    """The working memory of the random walk that finds the cycles."""

    differing: Indices  # the nodes at which the tours differ
    unused: Indices  # [nodes, tour, 2]: the far ends of the differing edges that no cycle has yet
    unused_count: Indices  # [nodes, tour]
    path: Indices  # the walk. The edge that leaves an even index is A's.
    index_in_path: Indices  # [nodes, parity]: where the node is in `path`, or -1
    index_in_moves: Indices  # [nodes]: where the node was last written at an odd index, perhaps for an earlier pair
    totals: Reals  # [edges + 1, 3]: running totals along the latest cycle


def workspace_for(size: int) -> tuple[Walk, Moves]:
    def zeros(*shape: int) -> Indices:
        return np.zeros(shape, np.int32)

    path, totals = zeros(2 * size + 1), np.zeros((2 * size + 1, 3))
    walk = Walk(zeros(size), zeros(size, 2, 2), zeros(size, 2), path, zeros(size, 2) - 1, zeros(size), totals)
    return walk, Moves(zeros(4 * size), zeros(size, 2), np.zeros((size, 3)))


@helper
def find_moves(
    costs: Costs,
    candidates: Candidates,
    population: Population,
    a: int,
    b: int,
    walk: Walk,
    moves: Moves,
    rng_state: RngState,
    temperature: float,
) -> tuple[int, int]:
    """Fill `moves` with those that are `acceptable` before their subtours are merged. O(nodes).

    Returns the number of moves, and the number of edges in only one of the tours.
    """
    count = written = 0
    for start in walk.differing[: _differences(population.links[a], population.links[b], walk)]:
        last, walk.path[0], walk.index_in_path[start, 0] = 0, start, 0
        while last or walk.unused_count[start, 0]:
            node, tour = np.uint32(walk.path[last]), last & 1
            onward = np.uint32(walk.unused[node, tour, randint(rng_state, wide(walk.unused_count[node, tour]))])
            _use(walk, node, tour, onward)
            _use(walk, onward, tour, node)
            last += 1
            walk.path[last], first = onward, wide(walk.index_in_path[onward, last & 1])
            if first < 0:
                walk.index_in_path[onward, last & 1] = last
                continue
            edges = last - first
            _write_cycle(costs, population, walk, moves, written, first, last)
            count = _offer(walk, moves, count, written, edges, 0, edges, 0.0, 0.0, temperature)
            if edges >= _MIN_SPLIT_EDGES:
                count = _offer_parts(costs, candidates, population, walk, moves, count, written, edges, temperature)
            written, last = written + 2 * edges, first
        walk.index_in_path[start, 0] = -1
    return count, written // 2


@inner
def acceptable(gain: float, entropy: float, scale: float, temperature: float) -> bool:
    """Whether a child is shorter than its parent, by enough to pay for the diversity that the population loses."""
    # Among edges that cost nothing, rounding can leave `scale` just below 0.
    return min(gain, gain + temperature * scale * entropy) > 1e-9 * abs(scale)


@inner
def _differences(a: Indices, b: Indices, walk: Walk) -> int:
    """List the nodes whose links differ between the tours, with those links. Returns their number."""
    count = 0
    for node in range(len(a)):
        walk.differing[count] = node
        count += (a[node, 0] + a[node, 1] != b[node, 0] + b[node, 1]) | (
            (a[node, 0] != b[node, 0]) & (a[node, 0] != b[node, 1])
        )
    for index in range(count):
        at, in_a, in_b = np.uint32(walk.differing[index]), 0, 0
        for side in range(2):
            walk.unused[at, 0, in_a], walk.unused[at, 1, in_b] = a[at, side], b[at, side]
            in_a += (a[at, side] != b[at, 0]) & (a[at, side] != b[at, 1])
            in_b += (b[at, side] != a[at, 0]) & (b[at, side] != a[at, 1])
        walk.unused_count[at, 0], walk.unused_count[at, 1] = in_a, in_b
    return count


@inner
def _use(walk: Walk, node: np.uint32, tour: int, other: np.uint32) -> None:
    walk.unused_count[node, tour] -= 1
    walk.unused[node, tour, 0] = walk.unused[node, tour, wide(walk.unused[node, tour, 0] == other)]


@inner
def _write_cycle(
    costs: Costs, population: Population, walk: Walk, moves: Moves, at: int, first: int, last: int
) -> None:
    """Move the cycle `path[first:last + 1]` to `moves.nodes[at:]`, with an edge of A first, and total its edges."""
    edges, totals = last - first, walk.totals
    for index in range(first + 1, last):
        walk.index_in_path[np.uint32(walk.path[index]), index & 1] = -1
    for edge in range(edges):
        index = first + (first & 1) + edge
        index -= edges * (index == last)
        node, onward = wide(walk.path[index]), wide(walk.path[index + 1])
        moves.nodes[at + edge] = moves.nodes[at + edges + edge] = node
        if edge & 1:
            walk.index_in_moves[np.uint32(node)] = at + edge
        change, cost = 2 * (edge & 1) - 1, distance(costs, node, onward)
        totals[edge + 1, GAIN] = totals[edge, GAIN] - change * cost
        totals[edge + 1, ENTROPY] = totals[edge, ENTROPY] + entropy_change(population, node, onward, change)
        totals[edge + 1, SCALE] = totals[edge, SCALE] + cost


@inner
def _total(walk: Walk, edges: int, first: int, stop: int, column: int) -> float:
    """The total over the latest cycle's edges from `first` up to `stop`, which may be in its second copy."""
    if stop <= edges:
        return walk.totals[stop, column] - walk.totals[first, column]
    return walk.totals[edges, column] - walk.totals[first, column] + walk.totals[stop - edges, column]


@inner
def _offer(
    walk: Walk,
    moves: Moves,
    count: int,
    at: int,
    edges: int,
    first: int,
    stop: int,
    closing_cost: float,
    closing_entropy: float,
    temperature: float,
) -> int:
    """Add the move along the cycle's edges from `first` up to `stop`, if it is acceptable. Returns the new count."""
    nodes = stop - first + (stop - first & 1)
    gain = _total(walk, edges, first, stop, GAIN) - closing_cost
    entropy = _total(walk, edges, first, stop, ENTROPY) + closing_entropy
    scale = (_total(walk, edges, first, stop, SCALE) + closing_cost) / nodes
    if nodes > MAX_MOVE_EDGES or count == len(moves.spans) or not acceptable(gain, entropy, scale, temperature):
        return count
    moves.spans[count, 0], moves.spans[count, 1] = at + first, nodes
    moves.values[count, GAIN], moves.values[count, ENTROPY], moves.values[count, SCALE] = gain, entropy, scale
    return count + 1


@inner
def _offer_parts(
    costs: Costs,
    candidates: Candidates,
    population: Population,
    walk: Walk,
    moves: Moves,
    count: int,
    at: int,
    edges: int,
    temperature: float,
) -> int:
    """Offer each path along the cycle that begins and ends with an edge of A, and that a candidate edge closes."""
    for first in range(0, edges, 2):
        node = np.uint32(moves.nodes[at + first])
        for slot in range(candidates.nodes.shape[1]):
            other = np.uint32(candidates.nodes[node, slot])
            stop = walk.index_in_moves[other] - at
            if np.uint64(stop) >= np.uint64(edges) or not stop & 1 or moves.nodes[at + stop] != other:
                continue
            stop += edges * (stop < first)
            if not _MIN_PART_EDGES <= stop - first + 1 <= min(_MAX_PART_EDGES, edges - 2):
                continue
            cost = candidates.costs[node, slot] - costs.nodes[node, 0] - costs.nodes[other, 0]
            if _total(walk, edges, first, stop, GAIN) > cost:
                entropy = entropy_change(population, wide(node), wide(other), 1)
                count = _offer(walk, moves, count, at, edges, first, stop, cost, entropy, temperature)
    return count
