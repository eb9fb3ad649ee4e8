"""Makes a child from each move, and replaces the parent if the child is acceptable.

A move is made in the parent's `links` alone, and usually leaves several subtours. The parent's `order` then falls into
segments between the removed edges, and a subtour is a set of segments. So a child that is rejected costs time in
proportion to its move, and not to the tour.
"""

from typing import NamedTuple

import numpy as np

from greedyq.problems.kernels.arrays import Flags, Indices, wide
from greedyq.problems.kernels.jit import helper, inner
from greedyq.solvers.tsp.chains import Candidates, wrap
from greedyq.solvers.tsp.costs import Costs, between
from greedyq.solvers.tsp.eax.ab_cycles import ENTROPY, GAIN, MAX_MOVE_EDGES, SCALE, Moves, acceptable
from greedyq.solvers.tsp.eax.population import Population, entropy_change

_WINDOW = 100  # a merge looks at this many nodes from each end of each of the subtour's segments
# The first exchange of a merge may cost half of what the whole merge may, plus this many of the move's mean edges.
_FIRST_EXCHANGE_SLACK = 0.3
_MAX_TOUCHED = 3 * MAX_MOVE_EDGES  # a move leaves at most one subtour for two of its edges, and a merge touches 4 nodes

_TOUCHED, _SEGMENTS, _BASE, _STEPS = range(4)  # indices into `Child.counters`


class Child(NamedTuple):
    """The working memory for one child. A node's *rank* is its position in the parent, counted from `_BASE`."""

    touched: Indices  # the nodes whose links differ from the parent's
    is_touched: Flags  # [nodes]
    starts: Indices  # [segments + 1]: each segment's first rank
    subtour: Indices  # [segments]
    sizes: Indices  # [subtours], in nodes
    moved: Indices  # [nodes]: the new order of the nodes that change position
    counters: Indices


class _Tour(NamedTuple):
    order: Indices
    position: Indices
    links: Indices


def child_for(size: int) -> Child:
    touched, starts, subtour, sizes = np.zeros((4, _MAX_TOUCHED + 1), np.int32)
    return Child(
        touched, np.zeros(size, np.bool_), starts, subtour, sizes, np.zeros(size, np.int32), np.zeros(4, np.int32)
    )


@helper
def try_moves(
    costs: Costs,
    candidates: Candidates,
    population: Population,
    member: int,
    moves: Moves,
    count: int,
    child: Child,
    temperature: float,
) -> int:
    """Try the first `count` moves in turn on one member. Returns the elementary steps taken."""
    tour = _Tour(population.order[member], population.position[member], population.links[member])
    child.counters[_STEPS] = 0
    for move in range(count):
        gain, entropy, scale = moves.values[move, GAIN], moves.values[move, ENTROPY], moves.values[move, SCALE]
        child.counters[_TOUCHED] = 0
        accepted = _make(tour, child, moves.nodes[moves.spans[move, 0] :][: moves.spans[move, 1]])
        if accepted:
            _cut(tour, child)
            subtours = _label_subtours(tour, child)
            for _ in range(subtours - 1):
                cost, change = _merge_smallest(costs, candidates, population, tour, child, subtours, gain, scale)
                gain, entropy = gain - cost, entropy + change
                if not gain > 0:  # a failed merge uses up the whole gain, so a child with subtours is rejected
                    break
            accepted = acceptable(gain, entropy, scale, temperature)
        if accepted:
            population.length[member] -= gain
            _cut(tour, child)
            _reorder(tour, child)
        for node in child.touched[: child.counters[_TOUCHED]]:
            child.is_touched[node] = False
            for side in range(2):
                if accepted:
                    population.neighbors[node, 2 * member + side] = tour.links[node, side]
                else:
                    tour.links[node, side] = population.neighbors[node, 2 * member + side]
    return child.counters[_STEPS]


@inner
def _relink(tour: _Tour, child: Child, node: int, old: int, new: int) -> None:
    at = np.uint32(node)
    tour.links[at, np.uint32(tour.links[at, 0] != old)] = new
    child.touched[child.counters[_TOUCHED]] = node
    child.counters[_TOUCHED] += not child.is_touched[at]
    child.is_touched[at] = True


@inner
def _make(tour: _Tour, child: Child, nodes: Indices) -> bool:
    """Make the move. Returns False if an earlier move has already removed or added one of its edges."""
    for index in range(len(nodes)):
        node, old = wide(nodes[index]), wide(nodes[index ^ 1])
        if tour.links[np.uint32(node), 0] != old and tour.links[np.uint32(node), 1] != old:
            return False
        _relink(tour, child, node, old, wide(nodes[wrap(index + 2 * (index & 1) - 1, len(nodes))]))
    doubled = False
    for at in nodes:
        doubled |= tour.links[np.uint32(at), 0] == tour.links[np.uint32(at), 1]
    child.counters[_STEPS] += 3 * len(nodes)
    return not doubled


@inner
def _cut(tour: _Tour, child: Child) -> None:
    """Divide the parent into segments at the edges that the child lacks. O(segments^2), by insertion sort."""
    size, starts, count = len(tour.order), child.starts, 0
    for index in range(child.counters[_TOUCHED]):
        node = np.uint32(child.touched[index])
        start = wrap(tour.position[node] + 1, size)
        onward = tour.order[np.uint32(start)]
        if tour.links[node, 0] != onward and tour.links[node, 1] != onward:
            slot = count
            while slot and starts[slot - 1] > start:
                starts[slot], slot = starts[slot - 1], slot - 1
            starts[slot], count = start, count + 1
    child.counters[_SEGMENTS], child.counters[_BASE] = count, starts[0]
    for segment in range(count):
        starts[segment] -= child.counters[_BASE]
    starts[count] = size


@inner
def _node(tour: _Tour, child: Child, rank: int) -> int:
    return wide(tour.order[np.uint32(wrap(child.counters[_BASE] + rank, len(tour.order)))])


@inner
def _rank(tour: _Tour, child: Child, node: int) -> int:
    return wrap(wide(tour.position[np.uint32(node)]) - child.counters[_BASE], len(tour.order))


@inner
def _segment(child: Child, rank: int) -> int:
    """The segment that holds this rank, by binary search."""
    segment, count = 0, wide(child.counters[_SEGMENTS])
    while count > 1:
        half = count >> 1
        segment = segment + half if child.starts[np.uint32(segment + half)] <= rank else segment
        count -= half
    return segment


@inner
def _entrance(tour: _Tour, child: Child, segment: int) -> tuple[int, int]:
    """The child's edge into the segment's first node."""
    node, second = _node(tour, child, wide(child.starts[segment])), _node(tour, child, child.starts[segment] + 1)
    return wide(tour.links[node, wide(tour.links[node, 0] == second)]), node


@inner
def _traverse(tour: _Tour, child: Child, previous: int, node: int) -> tuple[int, bool, int, int]:
    """Follow the child along the segment that this edge enters.

    Returns the segment, whether the child runs through it as the parent does, and the edge that leaves it.
    """
    rank = _rank(tour, child, node)
    segment = _segment(child, rank)
    forward = rank == child.starts[segment]
    end = child.starts[segment + 1] - 1 if forward else wide(child.starts[segment])
    last = _node(tour, child, end)
    if end != rank:
        previous = _node(tour, child, end - 1 if forward else end + 1)
    return segment, forward, last, wide(tour.links[np.uint32(last), 0]) + tour.links[np.uint32(last), 1] - previous


@inner
def _label_subtours(tour: _Tour, child: Child) -> int:
    """Fill `subtour` and `sizes`, and return the number of subtours."""
    count = 0
    for first in range(child.counters[_SEGMENTS]):
        child.subtour[first] = -1
    for first in range(child.counters[_SEGMENTS]):
        if child.subtour[first] >= 0:
            continue
        child.sizes[count] = 0
        previous, node = _entrance(tour, child, first)
        while True:
            segment, _, previous, node = _traverse(tour, child, previous, node)
            if child.subtour[segment] >= 0:
                break
            child.subtour[segment] = count
            child.sizes[count] += child.starts[segment + 1] - child.starts[segment]
        count += 1
    return count


@inner
def _merge_smallest(
    costs: Costs,
    candidates: Candidates,
    population: Population,
    tour: _Tour,
    child: Child,
    subtours: int,
    limit: float,
    scale: float,
) -> tuple[float, float]:
    """Join the smallest subtour to another by the cheapest 2-opt move, which replaces a-b and c-d by a-c and b-d.

    Returns the move's cost and its change in entropy. If none costs less than `limit`, it returns that and no change.
    """
    smallest, links, best = 0, tour.links, (-1, -1, -1, -1, -1)
    for subtour in range(subtours):
        smallest = subtour if child.sizes[subtour] < child.sizes[smallest] else smallest
    for segment in range(child.counters[_SEGMENTS]):
        if child.subtour[segment] != smallest:
            continue
        start, length = wide(child.starts[segment]), child.starts[segment + 1] - child.starts[segment]
        scanned = min(length, 2 * _WINDOW)
        child.counters[_STEPS] += 3 * scanned
        for offset in range(scanned):
            a = _node(tour, child, start + offset + (length - scanned) * (offset >= _WINDOW))
            left, right = wide(links[np.uint32(a), 0]), wide(links[np.uint32(a), 1])
            left_cost, right_cost = between(costs, a, left), between(costs, a, right)
            slack = 0.5 * limit + _FIRST_EXCHANGE_SLACK * scale
            for slot in range(candidates.nodes.shape[1]):
                added = candidates.costs[np.uint32(a), slot]
                if not added - max(left_cost, right_cost) < slack:
                    break
                c = wide(candidates.nodes[np.uint32(a), slot])
                rank = _rank(tour, child, c)
                if np.uint64(rank - start) < np.uint64(length):
                    continue
                other = wide(child.subtour[np.uint32(_segment(child, rank))])
                if other == smallest:
                    continue
                for side in range(2):
                    d = wide(links[np.uint32(c), side])
                    partial = added - between(costs, c, d)
                    for b, removed in ((left, left_cost), (right, right_cost)):
                        cost = partial - removed + between(costs, b, d) if added - removed < slack else np.inf
                        if cost < limit:
                            limit, best = cost, (a, b, c, d, other)
    a, b, c, d, other = best
    if a < 0:
        return limit, 0.0
    change = 0.0
    for node, old, new in ((a, b, c), (d, c, b)):
        change += entropy_change(population, node, old, -1) + entropy_change(population, node, new, 1)
    for node, old, new in ((a, b, c), (b, a, d), (c, d, a), (d, c, b)):
        _relink(tour, child, node, old, new)
    for segment in range(child.counters[_SEGMENTS]):
        child.subtour[segment] = other if child.subtour[segment] == smallest else child.subtour[segment]
    child.sizes[other] += child.sizes[smallest]
    child.sizes[smallest] = len(links) + 1
    return limit, change


@inner
def _reorder(tour: _Tour, child: Child) -> None:
    """Write the child, which is one tour, to `order` and `position`. Its longest segment stays where it is."""
    size, starts, longest, count = len(tour.order), child.starts, 0, 0
    for segment in range(child.counters[_SEGMENTS]):
        if starts[segment + 1] - starts[segment] > starts[longest + 1] - starts[longest]:
            longest = segment
    previous, node = _entrance(tour, child, longest)
    for _ in range(child.counters[_SEGMENTS]):
        segment, forward, previous, node = _traverse(tour, child, previous, node)
        first, step = (wide(starts[segment]), 1) if forward else (starts[segment + 1] - 1, -1)
        length = 0 if segment == longest else starts[segment + 1] - starts[segment]
        for offset in range(length):
            child.moved[np.uint32(count + offset)] = _node(tour, child, first + step * offset)
        count += length
    first = wrap(wide(child.counters[_BASE]) + starts[longest + 1], size)
    for offset in range(count):
        place, moved = np.uint32(wrap(first + offset, size)), np.uint32(child.moved[offset])
        tour.order[place], tour.position[moved] = moved, place
    child.counters[_STEPS] += count // 4
