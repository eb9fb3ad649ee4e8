"""Lin-Kernighan chains of sequential 3-opt moves, Or-opt among them, with double-bridge kicks.

After Lin and Kernighan (1973), Martin, Otto and Felten (1991) and Helsgaun (2000). A chain's moves are only
noted, as reversals to look through, and the tour's array changes only once a chain gains. A forced edge costs minus
infinity, so no gainful move drops one; on an asymmetric circuit that leaves exactly the moves that reverse nothing.
"""

from typing import NamedTuple

import numpy as np

from greedyq.problems.kernels.arrays import Flags, Indices, Reals, indices, wide
from greedyq.problems.kernels.jit import inner, kernel
from greedyq.problems.kernels.rng import RngState, exponential, next_state, randint
from greedyq.solvers.common.fixed_point import IntWeights
from greedyq.solvers.tsp.costs import Costs, between

_DEEPEST = 6  # moves in one chain
_REACH = 40  # along the tour, from one of a kick's edges to the next
_HOPS = 6  # among candidates instead, in one kick out of five
_LONGEST_REPAIR = 500_000  # steps; beside huge costs, rounding can pass for a gain without end
_JOURNAL = 4096
_HEAD, _AWAKE, _LOGGED, _STEPS, _KICKS = range(5)


class Near(NamedTuple):
    """Each node's candidates, padded with infinite costs."""

    nodes: Indices  # [nodes, candidates]
    costs: Reals  # [nodes, candidates]


class Tour(NamedTuple):
    order: Indices
    position: Indices
    queue: Indices  # a ring of the nodes that are awake
    awake: Flags  # the opposite of a don't-look bit
    before: Indices  # [nodes, 3]: the last kick that woke the node, and its two neighbours before that kick
    noted: IntWeights  # [reversals, 2]: the first and last rank of each that the open chain would make
    touched: Indices  # the nodes at the open chain's edges
    journal: IntWeights  # [reversals, 2]: the position and length of each made since the last kick
    tally: IntWeights  # by the five names above


class _Frame(NamedTuple):
    """Ranks count along the tour, from the chain's loose end at 0 to its fixed end at size - 1."""

    base: int  # the position of rank 0
    direction: int
    noted: int  # reversals so far


def tour_of(order: Indices) -> Tour:
    """With every node awake."""
    size = len(order)
    position, noted = np.empty(size, np.int32), np.zeros((3 * _DEEPEST, 2), np.int64)
    position[order] = np.arange(size)
    touched, journal = np.zeros(6 * _DEEPEST, np.int32), np.zeros((_JOURNAL, 2), np.int64)
    queue, awake = indices(np.arange(size)), np.ones(size, np.bool_)
    before = np.full((size, 3), -1, np.int32)
    before[:, 0] = 0
    return Tour(indices(order), position, queue, awake, before, noted, touched, journal, np.array([0, size, 0, 0, 0]))


@inner
def _wrap(position: int, size: int) -> int:
    return position + size if position < 0 else position - size if position >= size else position


@inner
def _at(tour: Tour, position: int) -> int:
    return wide(tour.order[np.uint32(_wrap(position, len(tour.order)))])


@inner
def _rank(tour: Tour, frame: _Frame, node: int) -> int:
    rank = _wrap((tour.position[np.uint32(node)] - frame.base) * frame.direction, len(tour.order))
    for row in range(np.uint32(frame.noted)):
        first, last = tour.noted[row, 0], tour.noted[row, 1]
        rank = first + last - rank if np.uint64(rank - first) <= np.uint64(last - first) else rank
    return rank


@inner
def _node(tour: Tour, frame: _Frame, rank: int) -> int:
    for row in range(frame.noted):
        first, last = tour.noted[np.uint32(frame.noted - 1 - row), 0], tour.noted[np.uint32(frame.noted - 1 - row), 1]
        rank = first + last - rank if np.uint64(rank - first) <= np.uint64(last - first) else rank
    return _at(tour, frame.base + rank * frame.direction)


@inner
def _best_move(
    costs: Costs, near: Near, tour: Tour, frame: _Frame, t1: int, gain: float, slack: float
) -> tuple[float, float, int, int, int, int]:
    """Extend a chain whose gain is `gain` with t1 and t2 left open, by adding t2-t3 and t4-t5 for t3-t4 and t5-t6.

    Gives the first move that closes with a gain, or else the one that leaves most: its closed gain or 0, its open
    gain or 0, and the ranks of t3 to t6. A 2-opt move has -1 for the last two.
    """
    size, t2 = len(tour.order), _node(tour, frame, 0)
    best = 0.0, 0.0, -1, -1, -1, -1
    for first in range(np.uint32(near.nodes.shape[1])):
        gain_1 = gain - near.costs[np.uint32(t2), first]
        if gain_1 <= 0:
            break
        t3 = wide(near.nodes[np.uint32(t2), first])
        r3 = _rank(tour, frame, t3)
        if r3 == 1 or t3 == t1:
            continue
        for turn in range(2):
            r4 = r3 + 2 * turn - 1
            t4 = _node(tour, frame, r4)
            gain_2 = gain_1 + between(costs, t3, t4)
            if gain_2 == -np.inf:
                continue
            closed = gain_2 - between(costs, t4, t1) if r4 < r3 else 0.0
            if closed > slack:
                return closed, gain_2, r3, r4, -1, -1
            for second in range(np.uint32(near.nodes.shape[1])):
                gain_3 = gain_2 - near.costs[np.uint32(t4), second]
                if gain_3 <= 0:
                    break
                t5 = wide(near.nodes[np.uint32(t4), second])
                r5 = _rank(tour, frame, t5)
                tour.tally[_STEPS] += 2 + frame.noted // 4
                if abs(r5 - r4) == 1 or t5 == t1 or (r3 < r4 and r5 > r3):
                    continue
                # After a 2-opt move one neighbour of t5 keeps the tour whole. Otherwise t2..t3 is a loop to break.
                for side in range(1 + (r3 < r4 and r5 > 0)):
                    r6 = r5 - 1 if side or r5 > r4 else r5 + 1
                    t6 = _node(tour, frame, r6)
                    gain_4 = gain_3 + between(costs, t5, t6)
                    if gain_4 == -np.inf:
                        continue
                    closed = gain_4 - between(costs, t6, t1)
                    if closed > slack:
                        return closed, gain_4, r3, r4, r5, r6
                    if gain_4 > best[1] and gain_4 > near.costs[np.uint32(t6), 0]:
                        apart = abs(tour.position[np.uint32(t5)] - tour.position[np.uint32(t6)])
                        if apart == 1 or apart == size - 1:  # an edge that the chain added stays
                            best = 0.0, gain_4, r3, r4, r5, r6
    return best


@inner
def _note(tour: Tour, frame: _Frame, first: int, last: int) -> _Frame:
    tour.noted[frame.noted, 0], tour.noted[frame.noted, 1] = first, last
    return _Frame(frame.base, frame.direction, frame.noted + (first < last))


@inner
def _note_move(tour: Tour, frame: _Frame, r3: int, r4: int, r5: int, r6: int) -> _Frame:
    """As reversals that bring the new loose end to rank 0."""
    if r4 < r3:
        frame = _note(tour, frame, 0, r4)
        return frame if r6 < 0 else _note(tour, frame, 0, r4 - r6 if r6 <= r4 else r6)
    frame = _note(tour, _note(tour, frame, 0, min(r5, r6)), max(r5, r6), r3)
    return _note(tour, frame, 0, r3) if r5 < r6 else frame


@kernel
def _reverse(order: Indices, position: Indices, start: int, length: int) -> None:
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
    row = tour.tally[_LOGGED] % _JOURNAL
    tour.journal[row, 0], tour.journal[row, 1] = start, length
    tour.tally[_LOGGED] += 1
    tour.tally[_STEPS] += length // 8


@inner
def _commit(tour: Tour, frame: _Frame) -> None:
    """Make the noted reversals. Where the rest of the tour is shorter, reverse that, which mirrors the frame."""
    size, base, direction = len(tour.order), frame.base, frame.direction
    for row in range(frame.noted):
        first, last = tour.noted[row, 0], tour.noted[row, 1]
        start, length = _wrap(base + first if direction > 0 else base - last, size), last - first + 1
        if 2 * length > size:
            start, length = _wrap(start + length, size), size - length
            base, direction = (base + direction * (first + last)) % size, -direction
        _reverse_logged(tour, start, length)


@inner
def _wake(tour: Tour, node: int) -> None:
    """To be called before the node's edges change."""
    if tour.before[node, 0] != tour.tally[_KICKS]:
        size, position = len(tour.order), tour.position[node]
        tour.before[node, 0] = tour.tally[_KICKS]
        tour.before[node, 1] = tour.order[_wrap(position - 1, size)]
        tour.before[node, 2] = tour.order[_wrap(position + 1, size)]
    if not tour.awake[node]:
        tour.queue[_wrap(tour.tally[_HEAD] + tour.tally[_AWAKE], len(tour.queue))], tour.awake[node] = node, True
        tour.tally[_AWAKE] += 1


@inner
def _chain(costs: Costs, near: Near, tour: Tour, t1: int, direction: int, slack: float) -> float:
    """Try one chain from an edge at t1. Returns its gain, or 0 with the tour unchanged."""
    frame = _Frame(_wrap(tour.position[t1] + direction, len(tour.order)), direction, 0)
    t2 = _node(tour, frame, 0)
    if t2 == tour.before[t1, 1] or t2 == tour.before[t1, 2]:  # the tour before the kick had nothing to gain here
        return 0.0
    gain, touched = between(costs, t1, t2), 0
    for _ in range(_DEEPEST):
        closed, gain, r3, r4, r5, r6 = _best_move(costs, near, tour, frame, t1, gain, slack)
        if r3 < 0:
            break
        for rank in (0, r3, r4, r5, r6):
            tour.touched[touched] = t1 if rank < 0 else _node(tour, frame, rank)
            touched += 1
        frame = _note_move(tour, frame, r3, r4, r5, r6)
        if closed:
            _wake(tour, t1)
            for slot in range(touched):
                _wake(tour, wide(tour.touched[slot]))
            _commit(tour, frame)
            return closed
    return 0.0


@kernel
def descend(costs: Costs, near: Near, tour: Tour, slack: float, until: int) -> float:
    """Try chains from the nodes that are awake, until none is or the steps reach `until`. Returns the gain."""
    tally, gained = tour.tally, 0.0
    while tally[_AWAKE] and tally[_STEPS] < until:
        node = wide(tour.queue[tally[_HEAD]])
        tally[_HEAD], tour.awake[node] = _wrap(tally[_HEAD] + 1, len(tour.queue)), False
        tally[_AWAKE] -= 1
        tally[_STEPS] += 10
        for turn in range(2):
            gain = _chain(costs, near, tour, node, 1 - 2 * turn, slack)
            if gain:
                gained += gain
                break
    return gained


@inner
def _kick(costs: Costs, near: Near, tour: Tour, rng_state: RngState) -> float:
    """Turn the stretches A B C D into A D C B, at four edges that lie close together. Returns the gain."""
    size, cuts = len(tour.order), tour.touched
    position, reach = randint(rng_state, size), max(2, min(_REACH, size // 3))
    by_walk = randint(rng_state, 5) == 0
    for slot in range(4):
        if by_walk:
            node = tour.order[position]
            for _ in range(_HOPS):
                choice = randint(rng_state, near.nodes.shape[1])
                node = near.nodes[node, choice] if near.costs[node, choice] < np.inf else node
            position = wide(tour.position[node])
        else:
            position = (position + 1 + randint(rng_state, reach)) % size
        while between(costs, _at(tour, position - 1), _at(tour, position)) == -np.inf:
            position = _wrap(position + 1, size)
        place = slot
        while place and cuts[place - 1] > position:
            cuts[place], place = cuts[place - 1], place - 1
        cuts[place] = position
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
        _wake(tour, tail)
        _wake(tour, head)
    for slot in range(4):
        if slot != longest:
            _reverse_logged(tour, wide(cuts[slot]), wide(cuts[4 + slot]))
    _reverse_logged(tour, wide(cuts[(longest + 1) % 4]), size - cuts[4 + longest])
    return gain


@kernel
def kick_and_repair(
    costs: Costs, near: Near, tour: Tour, rng_state: RngState, slack: float, until: int, temperature: float
) -> None:
    """Keep each repaired kick by the Metropolis rule, until the steps reach `until`."""
    tally = tour.tally
    while tally[_STEPS] < until:
        tally[_LOGGED] = 0
        tally[_STEPS] += 20
        tally[_KICKS] = tally[_KICKS] % 2**30 + 1
        gain = _kick(costs, near, tour, rng_state) + descend(costs, near, tour, slack, until + _LONGEST_REPAIR)
        rng_state[0] = next_state(rng_state[0])
        if gain + slack + temperature * exponential(rng_state[0]) >= 0 or tally[_LOGGED] > _JOURNAL:
            continue
        for row in range(tally[_LOGGED] - 1, -1, -1):
            _reverse(tour.order, tour.position, tour.journal[row, 0], tour.journal[row, 1])


def steps_taken(tour: Tour) -> int:
    return int(tour.tally[_STEPS])
