"""Lin-Kernighan chains of sequential 3-opt moves, which include Or-opt moves, with double-bridge kicks.

This follows Lin and Kernighan (1973), Martin, Otto and Felten (1991) and Helsgaun (2000). A chain records its moves as
pending segment reversals, which lookups apply on the fly. The tour array changes only when the chain closes with a
gain. A forced edge costs minus infinity, so no improving move removes one. On an asymmetric circuit, that leaves
exactly the moves that reverse no segment.
"""

from typing import NamedTuple

import numpy as np

from greedyq.problems.kernels.arrays import Flags, Indices, Reals, indices, wide
from greedyq.problems.kernels.jit import inner, kernel
from greedyq.problems.kernels.rng import RngState, exponential, next_state, randint
from greedyq.solvers.common.fixed_point import IntWeights
from greedyq.solvers.tsp.costs import Costs, between

_MAX_DEPTH = 6  # moves in one chain
_MAX_KICK_SEGMENT = 40  # positions along the tour from one of a kick's four cuts to the next
_KICK_WALK_STEPS = 6  # one kick in five instead finds its next cut by a random walk of this many candidate edges
# How far a repair may run past the step limit. Next to huge costs, rounding errors can look like gains forever.
_MAX_REPAIR_STEPS = 500_000
_JOURNAL_SIZE = 4096  # reversals that can be undone after a kick

# Indices into `Tour.counters`.
_HEAD = 0  # the index of the first active node in the queue
_ACTIVE = 1  # the number of active nodes
_LOGGED = 2  # reversals made since the last kick began
_STEPS = 3  # elementary steps so far, which the search converts to work
_KICKS = 4  # the number of the current kick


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
    before_kick: Indices  # [nodes, 3]: the last kick that activated the node, and its two neighbours before that kick
    pending: IntWeights  # [reversals, 2]: the first and last rank of each reversal that the current chain would make
    touched: Indices  # the ends of the edges that the current chain would change; also scratch space for `_kick`
    journal: IntWeights  # [reversals, 2]: the start position and length of each reversal since the last kick began
    counters: IntWeights  # [5]: indexed by `_HEAD`, `_ACTIVE`, `_LOGGED`, `_STEPS` and `_KICKS`


class _Frame(NamedTuple):
    """The tour during a chain: a path whose nodes have ranks from 0 (the free end t2) to size - 1 (t1)."""

    base: int  # the position of rank 0
    direction: int  # 1 if ranks increase with position, otherwise -1
    pending: int  # the number of rows of `Tour.pending` in use


def tour_of(order: Indices) -> Tour:
    """Build the search state for a tour, with every node active."""
    size = len(order)
    position, pending = np.empty(size, np.int32), np.zeros((3 * _MAX_DEPTH, 2), np.int64)
    position[order] = np.arange(size)
    touched, journal = np.zeros(6 * _MAX_DEPTH, np.int32), np.zeros((_JOURNAL_SIZE, 2), np.int64)
    queue, active = indices(np.arange(size)), np.ones(size, np.bool_)
    before_kick = np.full((size, 3), -1, np.int32)
    before_kick[:, 0] = 0
    return Tour(
        indices(order), position, queue, active, before_kick, pending, touched, journal, np.array([0, size, 0, 0, 0])
    )


@inner
def _wrap(position: int, size: int) -> int:
    return position + size if position < 0 else position - size if position >= size else position


@inner
def _at(tour: Tour, position: int) -> int:
    return wide(tour.order[np.uint32(_wrap(position, len(tour.order)))])


@inner
def _rank(tour: Tour, frame: _Frame, node: int) -> int:
    """The node's rank after the pending reversals. O(pending)."""
    rank = _wrap((tour.position[np.uint32(node)] - frame.base) * frame.direction, len(tour.order))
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


@kernel
def _reverse(order: Indices, position: Indices, start: int, length: int) -> None:
    """Reverse `length` nodes of the cyclic tour from position `start`, and update `position`. O(length)."""
    size = len(order)
    left, right, swaps = start, _wrap(start + length - 1, size), length // 2
    while swaps:
        run = min(swaps, size - left, right + 1)
        for offset in range(run):
            low, high = np.uint32(left + offset), np.uint32(right - offset)
            one, other = np.uint32(order[low]), np.uint32(order[high])
            order[low], order[high], position[other], position[one] = other, one, low, high
        left, right, swaps = _wrap(left + run, size), _wrap(right - run, size), swaps - run


@inner
def _reverse_logged(tour: Tour, start: int, length: int) -> None:
    _reverse(tour.order, tour.position, start, length)
    row = tour.counters[_LOGGED] % _JOURNAL_SIZE
    tour.journal[row, 0], tour.journal[row, 1] = start, length
    tour.counters[_LOGGED] += 1
    tour.counters[_STEPS] += length // 8


@inner
def _commit(tour: Tour, frame: _Frame) -> None:
    """Apply the pending reversals to the tour.

    If a segment is more than half the tour, reverse the rest instead. That gives the same cycle in the opposite
    direction, so the frame is mirrored for the reversals that follow.
    """
    size, base, direction = len(tour.order), frame.base, frame.direction
    for row in range(frame.pending):
        first, last = tour.pending[row, 0], tour.pending[row, 1]
        start, length = _wrap(base + first if direction > 0 else base - last, size), last - first + 1
        if 2 * length > size:
            start, length = _wrap(start + length, size), size - length
            base, direction = (base + direction * (first + last)) % size, -direction
        _reverse_logged(tour, start, length)


@inner
def _activate(tour: Tour, node: int) -> None:
    """Queue the node, and save its neighbours once per kick. Call this before changing the node's edges."""
    if tour.before_kick[node, 0] != tour.counters[_KICKS]:
        size, position = len(tour.order), tour.position[node]
        tour.before_kick[node, 0] = tour.counters[_KICKS]
        tour.before_kick[node, 1] = tour.order[_wrap(position - 1, size)]
        tour.before_kick[node, 2] = tour.order[_wrap(position + 1, size)]
    if not tour.active[node]:
        tour.queue[_wrap(tour.counters[_HEAD] + tour.counters[_ACTIVE], len(tour.queue))], tour.active[node] = (
            node,
            True,
        )
        tour.counters[_ACTIVE] += 1


@inner
def _chain(costs: Costs, candidates: Candidates, tour: Tour, t1: int, direction: int, tolerance: float) -> float:
    """Try one Lin-Kernighan chain that starts by removing an edge at t1. Return its gain, or 0 if it made no change."""
    frame = _Frame(_wrap(tour.position[t1] + direction, len(tour.order)), direction, 0)
    t2 = _node(tour, frame, 0)
    # Skip an edge that was in the tour before the kick: the search had already found no gain from it.
    if t2 == tour.before_kick[t1, 1] or t2 == tour.before_kick[t1, 2]:
        return 0.0
    gain, touched = between(costs, t1, t2), 0
    for _ in range(_MAX_DEPTH):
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
def descend(costs: Costs, candidates: Candidates, tour: Tour, tolerance: float, step_limit: int) -> float:
    """Try chains from the active nodes until none is left or the step count reaches `step_limit`. Return the gain."""
    counters, gained = tour.counters, 0.0
    while counters[_ACTIVE] and counters[_STEPS] < step_limit:
        node = wide(tour.queue[counters[_HEAD]])
        counters[_HEAD], tour.active[node] = _wrap(counters[_HEAD] + 1, len(tour.queue)), False
        counters[_ACTIVE] -= 1
        counters[_STEPS] += 10
        for turn in range(2):
            gain = _chain(costs, candidates, tour, node, 1 - 2 * turn, tolerance)
            if gain:
                gained += gain
                break
    return gained


@inner
def _kick(costs: Costs, candidates: Candidates, tour: Tour, rng_state: RngState) -> float:
    """Make a double-bridge move: cut four nearby edges, and reorder the segments A B C D as A D C B.

    Returns the gain, which is usually negative. If two cuts coincide, the tour is unchanged and the gain is 0.
    """
    size, cuts = len(tour.order), tour.touched
    position, max_segment = randint(rng_state, size), max(2, min(_MAX_KICK_SEGMENT, size // 3))
    by_walk = randint(rng_state, 5) == 0
    for slot in range(4):
        if by_walk:
            node = tour.order[position]
            for _ in range(_KICK_WALK_STEPS):
                choice = randint(rng_state, candidates.nodes.shape[1])
                node = candidates.nodes[node, choice] if candidates.costs[node, choice] < np.inf else node
            position = wide(tour.position[node])
        else:
            position = (position + 1 + randint(rng_state, max_segment)) % size
        while between(costs, _at(tour, position - 1), _at(tour, position)) == -np.inf:
            position = _wrap(position + 1, size)
        place = slot
        while place and cuts[place - 1] > position:
            cuts[place], place = cuts[place - 1], place - 1
        cuts[place] = position
    # cuts[:4] holds the sorted cut positions, and cuts[4:8] gets the lengths of the segments that start there.
    longest = 0
    for slot in range(4):
        cuts[4 + slot] = _wrap(cuts[(slot + 1) % 4] - cuts[slot], size)
        if cuts[4 + slot] == 0:
            return 0.0
        longest = slot if cuts[4 + slot] > cuts[4 + longest] else longest
    gain = 0.0
    for slot in range(4):
        tail, head = _at(tour, cuts[slot] - 1), _at(tour, wide(cuts[slot]))
        gain += between(costs, tail, head) - between(costs, tail, _at(tour, wide(cuts[(slot + 2) % 4])))
        _activate(tour, tail)
        _activate(tour, head)
    for slot in range(4):
        if slot != longest:
            _reverse_logged(tour, wide(cuts[slot]), wide(cuts[4 + slot]))
    _reverse_logged(tour, wide(cuts[(longest + 1) % 4]), size - cuts[4 + longest])
    return gain


@kernel
def kick_and_descend(
    costs: Costs,
    candidates: Candidates,
    tour: Tour,
    rng_state: RngState,
    tolerance: float,
    step_limit: int,
    temperature: float,
) -> None:
    """Repeat a double-bridge kick and a Lin-Kernighan descent until the step count reaches `step_limit`.

    The Metropolis rule at `temperature` accepts or rejects each result. A rejected one is undone from the journal. If
    the journal has overflowed, the result cannot be undone and is kept.
    """
    counters = tour.counters
    while counters[_STEPS] < step_limit:
        counters[_LOGGED] = 0
        counters[_STEPS] += 20
        counters[_KICKS] = counters[_KICKS] % 2**30 + 1
        gain = _kick(costs, candidates, tour, rng_state) + descend(
            costs, candidates, tour, tolerance, step_limit + _MAX_REPAIR_STEPS
        )
        rng_state[0] = next_state(rng_state[0])
        if gain + tolerance + temperature * exponential(rng_state[0]) >= 0 or counters[_LOGGED] > _JOURNAL_SIZE:
            continue
        for row in range(counters[_LOGGED] - 1, -1, -1):
            _reverse(tour.order, tour.position, tour.journal[row, 0], tour.journal[row, 1])


def steps_taken(tour: Tour) -> int:
    return int(tour.counters[_STEPS])
