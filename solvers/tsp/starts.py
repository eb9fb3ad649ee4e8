"""Builds varied tours to start from, by greedy edge matching with noise on the edges' scores."""

from typing import NamedTuple

import numpy as np

from greedyq.problems.kernels.arrays import Indices, Reals, wide
from greedyq.problems.kernels.jit import helper, inner, kernel
from greedyq.problems.kernels.rng import RngState, randint
from greedyq.solvers.tsp.chains import Candidates
from greedyq.solvers.tsp.costs import Costs, distance

_LEVELS = 32  # of the scores, and of the noise. An edge's turn is their sum.
_NODES_PER_LAST_END = 300  # with fewer ends than one for this many nodes, the ends are compared directly
_LAST_ENDS_WINDOW = 400  # how many ends on either side, in the nodes' order, an end is then compared with


class Likely(NamedTuple):
    """The edges that a start may take by their scores."""

    edges: Indices  # [edges, 2]
    rank: Reals  # [edges]: from 0 for the most likely edge to 1 for the least


class _Paths(NamedTuple):
    links: Indices  # [nodes, 2]: each node's neighbours so far, or -1
    mate: Indices  # [nodes]: for the end of a path, its other end


@kernel
def random_tour(costs: Costs, candidates: Candidates, likely: Likely, rng_state: RngState) -> Indices:
    """Join paths by the likely edges in a noisy order, and then join the nearby ends that remain. O(nodes)."""
    size, turns, slots = len(costs.city), np.empty(len(likely.rank), np.uint8), np.zeros(2 * _LEVELS + 1, np.int32)
    paths = _Paths(np.full((size, 2), -1, np.int32), np.arange(size, dtype=np.int32))
    for node in range(size):
        if costs.forced_to[node] >= 0:
            _join(costs, paths, node, wide(costs.forced_to[node]))
    for edge in range(len(turns)):
        turns[edge] = int(likely.rank[edge] * _LEVELS) + randint(rng_state, _LEVELS)
        slots[turns[edge] + 1] += 1
    for turn in range(2 * _LEVELS):
        slots[turn + 1] += slots[turn]
    in_turn = np.empty(len(turns), np.int32)
    for edge in range(len(turns)):
        in_turn[slots[turns[edge]]] = edge
        slots[turns[edge]] += 1
    for taken in in_turn:
        _join(costs, paths, wide(likely.edges[taken, 0]), wide(likely.edges[taken, 1]))
    queue, nearest_end = np.empty(size, np.int32), np.empty(size, np.int32)
    ends = _list_ends(paths, queue)
    while ends > max(2, size // _NODES_PER_LAST_END):
        _join_nearby(costs, candidates, paths, queue, ends, nearest_end)
        before, ends = ends, _list_ends(paths, queue)
        if ends > 0.9 * before:
            break
    return _chain_paths(costs, paths, queue[:ends])


@inner
def _can_follow(costs: Costs, one: int, other: int) -> bool:
    return not costs.asymmetric or costs.entry[one] != costs.entry[other]


@inner
def _join(costs: Costs, paths: _Paths, one: int, other: int) -> None:
    """Add the edge, if it joins the ends of two paths."""
    links, mate = paths
    if links[one, 1] < 0 and links[other, 1] < 0 and mate[one] != other and _can_follow(costs, one, other):
        links[one, wide(links[one, 0] >= 0)], links[other, wide(links[other, 0] >= 0)] = other, one
        first, last = mate[one], mate[other]
        mate[first], mate[last] = last, first


@inner
def _list_ends(paths: _Paths, ends: Indices) -> int:
    count = 0
    for node in range(len(ends)):
        ends[count] = node
        count += paths.links[node, 1] < 0
    return count


@inner
def _join_nearby(
    costs: Costs, candidates: Candidates, paths: _Paths, queue: Indices, count: int, nearest_end: Indices
) -> None:
    """Search breadth-first along candidate edges from all the ends in `queue`, and join two whose searches meet."""
    for node in range(len(nearest_end)):
        nearest_end[node] = node if paths.links[node, 1] < 0 else -1
    done = 0
    while done < count:
        node = wide(queue[done])
        end, done = wide(nearest_end[node]), done + 1
        for slot in range(candidates.nodes.shape[1]):
            if paths.links[end, 1] >= 0 or candidates.costs[node, slot] == np.inf:
                break
            other = candidates.nodes[node, slot]
            if nearest_end[other] < 0:
                nearest_end[other], queue[count], count = end, other, count + 1
            elif nearest_end[other] != end:
                _join(costs, paths, end, wide(nearest_end[other]))


@helper
def _chain_paths(costs: Costs, paths: _Paths, ends: Indices) -> Indices:
    """Follow a path, go on to the nearest end of another, and so on. Returns the nodes in that order."""
    size = len(paths.links)
    tour, visited = np.empty(size, np.int32), np.zeros(size, np.bool_)
    index_of = np.empty(size, np.int64)
    for index in range(len(ends)):
        index_of[ends[index]] = index
    count, first_left, node = wide(0), wide(0), wide(ends[0])
    while True:
        previous = wide(-1)
        while node >= 0:
            tour[count], visited[node], count = node, True, count + 1
            previous, node = node, wide(paths.links[node, wide(paths.links[node, 0] == previous)])
        if count == size:
            return tour
        while visited[ends[first_left]]:
            first_left += 1
        node = wide(ends[first_left])
        node = node if _can_follow(costs, previous, node) else wide(paths.mate[node])
        least, middle = distance(costs, previous, node), index_of[previous]
        for index in range(max(first_left, middle - _LAST_ENDS_WINDOW), min(len(ends), middle + _LAST_ENDS_WINDOW)):
            end = wide(ends[index])
            if not visited[end] and _can_follow(costs, previous, end) and distance(costs, previous, end) < least:
                least, node = distance(costs, previous, end), end
