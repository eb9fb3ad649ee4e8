"""Lin-Kernighan chains of sequential 3-opt moves, which include Or-opt moves.

This follows Lin and Kernighan (1973) and Helsgaun (2000). A chain records its moves as pending segment reversals, which
lookups apply on the fly. The tour array changes only when the chain closes with a gain. A forced edge costs minus
infinity, so no improving move removes one. On an asymmetric circuit, that leaves exactly the moves that reverse no
segment.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from greedyq.problems.kernels.arrays import Flags, Indices, Reals, indices, wide
from greedyq.problems.kernels.jit import inner, kernel
from greedyq.solvers.common.fixed_point import IntWeights
from greedyq.solvers.tsp.costs import Costs, between, tour_length

_SHALLOW_DEPTH, _MAX_DEPTH = 2, 6  # moves in one chain
_STEPS_PER_WORK = 60  # elementary steps in one work unit
_STEPS_PER_CALL = 200_000

# Indices into `Tour.counters`.
_HEAD = 0  # the index of the first active node in the queue
_ACTIVE = 1  # the number of active nodes
_STEPS = 2  # elementary steps so far, which the search converts to work


class Candidates(NamedTuple):
    """Each node's candidate neighbours, sorted by penalized cost. Unused slots have infinite cost."""

    nodes: Indices  # [nodes, candidates]
    costs: Reals  # [nodes, candidates]


class Tour(NamedTuple):
    """A tour as an array, with the working memory of the search."""

    order: Indices  # [nodes]: the node at each position
    position: Indices  # [nodes]: the inverse of `order`
    queue: Indices  # [nodes]: a ring buffer of the active nodes
    active: Flags  # [nodes]: the inverse of the don't-look bits
    pending: IntWeights  # [reversals, 2]: the first and last rank of each reversal that the current chain would make
    touched: Indices  # the ends of the edges that the current chain would change
    counters: IntWeights  # [3]: indexed by `_HEAD`, `_ACTIVE` and `_STEPS`


class _Frame(NamedTuple):
    """The tour during a chain: a path whose nodes have ranks from 0 (the free end t2) to size - 1 (t1)."""

    base: int  # the position of rank 0
    direction: int  # 1 if ranks increase with position, otherwise -1
    pending: int  # the number of rows of `Tour.pending` in use


def _tour_of(order: Indices) -> Tour:
    """Build the search state for a tour, with every node active."""
    size = len(order)
    position, pending = np.empty(size, np.int32), np.zeros((3 * _MAX_DEPTH, 2), np.int64)
    position[order] = np.arange(size)
    queue, active, touched = indices(np.arange(size)), np.ones(size, np.bool_), np.zeros(6 * _MAX_DEPTH, np.int32)
    return Tour(indices(order), position, queue, active, pending, touched, np.array([0, size, 0]))


@inner
def wrap(position: int, size: int) -> int:
    return position + size if position < 0 else position - size if position >= size else position


@inner
def _at(tour: Tour, position: int) -> int:
    return wide(tour.order[np.uint32(wrap(position, len(tour.order)))])


@inner
def _rank(tour: Tour, frame: _Frame, node: int) -> int:
    """The node's rank after the pending reversals. O(pending)."""
    rank = wrap((tour.position[np.uint32(node)] - frame.base) * frame.direction, len(tour.order))
    for row in range(np.uint32(frame.pending)):
        first, last = tour.pending[row, 0], tour.pending[row, 1]
        rank = first + last - rank if np.uint64(rank - first) <= np.uint64(last - first) else rank
    return rank


@inner
def _node(tour: Tour, frame: _Frame, rank: int) -> int:
    """The node that has this rank after the pending reversals. O(pending)."""
    for row in range(frame.pending):
        first, last = (
            tour.pending[np.uint32(frame.pending - 1 - row), 0],
            tour.pending[np.uint32(frame.pending - 1 - row), 1],
        )
        rank = first + last - rank if np.uint64(rank - first) <= np.uint64(last - first) else rank
    return _at(tour, frame.base + rank * frame.direction)


@inner
def _best_move(
    costs: Costs, candidates: Candidates, tour: Tour, frame: _Frame, t1: int, gain: float, tolerance: float
) -> tuple[float, float, int, int, int, int]:
    """Find the next move of a chain that has removed the edge t1-t2 and has an open gain of `gain`.

    A move adds t2-t3, removes t3-t4, adds t4-t5 and removes t5-t6. Adding t6-t1 would close the tour. The search takes
    the first move whose closed gain exceeds `tolerance`, or else the move with the largest open gain.

    Returns the closed gain (0 unless the move improves the tour), the open gain, and the ranks of t3, t4, t5 and t6.
    The last two ranks are -1 for a 2-opt move. If there is no move, both gains are 0 and all ranks are -1.
    O(candidates^2 * pending).
    """
    size, t2 = len(tour.order), _node(tour, frame, 0)
    best = 0.0, 0.0, -1, -1, -1, -1
    for first in range(np.uint32(candidates.nodes.shape[1])):
        gain_1 = gain - candidates.costs[np.uint32(t2), first]
        if gain_1 <= 0:
            break
        t3 = wide(candidates.nodes[np.uint32(t2), first])
        r3 = _rank(tour, frame, t3)
        if r3 == 1 or t3 == t1:
            continue
        for turn in range(2):
            r4 = r3 + 2 * turn - 1
            t4 = _node(tour, frame, r4)
            gain_2 = gain_1 + between(costs, t3, t4)
            if gain_2 == -np.inf:
                continue
            closed_gain = gain_2 - between(costs, t4, t1) if r4 < r3 else 0.0
            if closed_gain > tolerance:
                return closed_gain, gain_2, r3, r4, -1, -1
            for second in range(np.uint32(candidates.nodes.shape[1])):
                gain_3 = gain_2 - candidates.costs[np.uint32(t4), second]
                if gain_3 <= 0:
                    break
                t5 = wide(candidates.nodes[np.uint32(t4), second])
                r5 = _rank(tour, frame, t5)
                tour.counters[_STEPS] += 2 + frame.pending // 4
                if abs(r5 - r4) == 1 or t5 == t1 or (r3 < r4 and r5 > r3):
                    continue
                # If r4 < r3, the first exchange is a valid 2-opt move, and only one neighbour of t5 can be t6.
                # Otherwise t2..t3 has become a subtour, which removing either edge at t5 breaks.
                for side in range(1 + (r3 < r4 and r5 > 0)):
                    r6 = r5 - 1 if side or r5 > r4 else r5 + 1
                    t6 = _node(tour, frame, r6)
                    gain_4 = gain_3 + between(costs, t5, t6)
                    if gain_4 == -np.inf:
                        continue
                    closed_gain = gain_4 - between(costs, t6, t1)
                    if closed_gain > tolerance:
                        return closed_gain, gain_4, r3, r4, r5, r6
                    if gain_4 > best[1] and gain_4 > candidates.costs[np.uint32(t6), 0]:
                        apart = abs(tour.position[np.uint32(t5)] - tour.position[np.uint32(t6)])
                        if apart == 1 or apart == size - 1:  # never remove an edge that this chain added
                            best = 0.0, gain_4, r3, r4, r5, r6
    return best


@inner
def _add_reversal(tour: Tour, frame: _Frame, first: int, last: int) -> _Frame:
    tour.pending[frame.pending, 0], tour.pending[frame.pending, 1] = first, last
    return _Frame(frame.base, frame.direction, frame.pending + (first < last))


@inner
def _add_move(tour: Tour, frame: _Frame, r3: int, r4: int, r5: int, r6: int) -> _Frame:
    """Record a move as up to three pending reversals, which bring the chain's new free end to rank 0."""
    if r4 < r3:
        frame = _add_reversal(tour, frame, 0, r4)
        return frame if r6 < 0 else _add_reversal(tour, frame, 0, r4 - r6 if r6 <= r4 else r6)
    frame = _add_reversal(tour, _add_reversal(tour, frame, 0, min(r5, r6)), max(r5, r6), r3)
    return _add_reversal(tour, frame, 0, r3) if r5 < r6 else frame


@inner
def _reverse(order: Indices, position: Indices, start: int, length: int) -> None:
    """Reverse `length` nodes of the cyclic tour from position `start`, and update `position`. O(length)."""
    size = len(order)
    left, right, swaps = start, wrap(start + length - 1, size), length // 2
    while swaps:
        run = min(swaps, size - left, right + 1)
        for offset in range(run):
            low, high = np.uint32(left + offset), np.uint32(right - offset)
            one, other = np.uint32(order[low]), np.uint32(order[high])
            order[low], order[high], position[other], position[one] = other, one, low, high
        left, right, swaps = wrap(left + run, size), wrap(right - run, size), swaps - run


@inner
def _commit(tour: Tour, frame: _Frame) -> None:
    """Apply the pending reversals to the tour.

    If a segment is more than half the tour, reverse the rest instead. That gives the same cycle in the opposite
    direction, so the frame is mirrored for the reversals that follow.
    """
    size, base, direction = len(tour.order), frame.base, frame.direction
    for row in range(frame.pending):
        first, last = tour.pending[row, 0], tour.pending[row, 1]
        start, length = wrap(base + first if direction > 0 else base - last, size), last - first + 1
        if 2 * length > size:
            start, length = wrap(start + length, size), size - length
            base, direction = (base + direction * (first + last)) % size, -direction
        _reverse(tour.order, tour.position, start, length)
        tour.counters[_STEPS] += length // 8


@inner
def _activate(tour: Tour, node: int) -> None:
    if not tour.active[node]:
        tail = wrap(tour.counters[_HEAD] + tour.counters[_ACTIVE], len(tour.queue))
        tour.queue[tail], tour.active[node] = node, True
        tour.counters[_ACTIVE] += 1


@inner
def _chain(
    costs: Costs, candidates: Candidates, tour: Tour, t1: int, direction: int, depth: int, tolerance: float
) -> float:
    """Try one Lin-Kernighan chain that starts by removing an edge at t1. Return its gain, or 0 if it made no change."""
    frame = _Frame(wrap(tour.position[t1] + direction, len(tour.order)), direction, 0)
    t2 = _node(tour, frame, 0)
    gain, touched = between(costs, t1, t2), 0
    for _ in range(depth):
        closed_gain, gain, r3, r4, r5, r6 = _best_move(costs, candidates, tour, frame, t1, gain, tolerance)
        if r3 < 0:
            break
        for rank in (0, r3, r4, r5, r6):
            tour.touched[touched] = t1 if rank < 0 else _node(tour, frame, rank)
            touched += 1
        frame = _add_move(tour, frame, r3, r4, r5, r6)
        if closed_gain:
            _activate(tour, t1)
            for slot in range(touched):
                _activate(tour, wide(tour.touched[slot]))
            _commit(tour, frame)
            return closed_gain
    return 0.0


@kernel
def _descend(costs: Costs, candidates: Candidates, tour: Tour, depth: int, tolerance: float, step_limit: int) -> None:
    """Try chains of up to `depth` moves from the active nodes, until none is left or the steps reach `step_limit`."""
    counters = tour.counters
    while counters[_ACTIVE] and counters[_STEPS] < step_limit:
        node = wide(tour.queue[counters[_HEAD]])
        counters[_HEAD], tour.active[node] = wrap(counters[_HEAD] + 1, len(tour.queue)), False
        counters[_ACTIVE] -= 1
        counters[_STEPS] += 10
        for turn in range(2):
            if _chain(costs, candidates, tour, node, 1 - 2 * turn, depth, tolerance):
                break


def descent(
    costs: Costs, candidates: Candidates, order: Indices, deep: bool = False
) -> Iterator[tuple[Indices, float]]:
    """Improve a tour to a local optimum. Every few milliseconds, yield it and the work done since the last yield.

    The chains have two moves, or six if `deep`. Asymmetric costs allow so few moves that the chains are always deep.

    The tolerance is proportional to the tour's length, so one prohibitively costly edge hides all ordinary gains. The
    descent therefore starts again whenever the length has fallen by a factor of 1,000.
    """
    length, depth = math.inf, _MAX_DEPTH if deep or costs.asymmetric else _SHALLOW_DEPTH
    while (new_length := tour_length(costs, order)) < 1e-3 * length:
        tour, length = _tour_of(order), new_length
        order, tolerance = tour.order, 1e-13 * (length + np.abs(costs.nodes[:, 0]).sum())
        while tour.counters[_ACTIVE]:
            tour.counters[_STEPS] = 0
            _descend(costs, candidates, tour, depth, tolerance, _STEPS_PER_CALL)
            yield order, tour.counters[_STEPS] / _STEPS_PER_WORK
