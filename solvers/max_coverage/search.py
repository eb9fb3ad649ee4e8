"""The search for maximum coverage: simulated annealing over swaps that stay within the budget."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from greedyq.problems.answers import membership
from greedyq.problems.graph import Adjacency
from greedyq.problems.kernels.arrays import Flags, Indices, Reals, indices, wide
from greedyq.problems.kernels.jit import inner, kernel
from greedyq.problems.kernels.rng import RngState, exponential, randint, seeded_state
from greedyq.problems.max_coverage.coverage import FREE_PRICE, Coverage
from greedyq.solvers.base import Answer, Search, SolverContext
from greedyq.solvers.budget import Budget
from greedyq.solvers.common.fixed_point import IntWeights, fixed_point
from greedyq.solvers.common.local_search import search_from
from greedyq.solvers.max_coverage.classics import lazy_greedy

_STEPS_PER_WORK = 250  # a step is a visit to one arc, or to one set in a scan
_STEPS_PER_CALL = 150_000
# A run cools between these multiples of a typical loss, which is the lower quartile of the chosen sets' losses.
_HOT, _COLD = 0.15, 0.003
_RUN_ENDS = 0.0, 0.05, 0.25, 1.0  # as fractions of the budget
_VALUE, _BEST_VALUE, _SPENT, _COUNT = range(4)  # the entries of `_Walk.totals`


def solve(context: SolverContext[Coverage]) -> Answer:
    earlier = context.start
    built = lazy_greedy(context) if earlier is None or earlier.solution is None else Answer(earlier.solution)
    return search_from(context, built, "greedy")


class _Sets(NamedTuple):
    adjacency: Adjacency  # as in `Coverage`
    values: IntWeights  # [elements]
    prices: IntWeights  # [sets]
    inverse_prices: Reals
    capacity: int
    ranked: Indices  # the useful sets, by decreasing `ceilings`
    ceilings: Reals  # for each of `ranked`: its gain for its price if nothing else is chosen, which is its highest


class _Walk(NamedTuple):
    chosen: Flags  # [sets]
    picks: Indices  # the chosen sets, in its first `totals[_COUNT]` entries
    scores: IntWeights  # [sets]: the value that a chosen set alone covers, or that another would add
    times: Indices  # [elements]: how many chosen sets have each
    owners: Indices  # [elements]: the XOR of those sets, which is the set itself if there is one
    totals: IntWeights
    changes: Indices  # the sets that the current move has toggled
    best: Indices  # the best solution, followed by -1


class CoverageSearch(Search[Coverage]):
    method = "annealed swaps"
    overhead = 2.0, 0.5

    def __init__(self, coverage: Coverage, start: Indices, seed: int, budget: Budget) -> None:
        self._coverage, self._budget, self._rng_state = coverage, budget, seeded_state(seed)
        size, values, (sets, elements) = (
            coverage.size,
            fixed_point(coverage.values, np.ceil).integers,
            coverage.members.T,
        )
        alone, inverse_prices = coverage.totals(values.astype(np.float64)), 1 / np.maximum(coverage.prices, FREE_PRICE)
        ranked = coverage.ranked(alone)
        ranking = ranked, (alone * inverse_prices)[ranked]
        self._sets = _Sets(
            coverage.adjacency, values, coverage.prices.copy(), inverse_prices, coverage.capacity, *ranking
        )

        chosen = membership(size, start)
        times, inside = coverage.times_covered(chosen), chosen.take(sets)
        scores, owners, counted = np.zeros(size, np.int64), np.zeros(len(values), np.int32), times[elements] == inside
        np.add.at(scores, sets[counted], values[elements[counted]])
        np.bitwise_xor.at(owners, elements[inside], sets[inside])
        picks, value = indices(np.append(start, np.full(size + 1 - len(start), -1))), values[times > 0].sum()
        totals = np.array([value, value, coverage.prices[start].sum(), len(start)], np.int64)
        self._walk = _Walk(chosen, picks, scores, times, owners, totals, np.empty(2 * size + 2, np.int32), picks.copy())

    def best(self) -> Indices:
        return self._walk.best[: (self._walk.best < 0).argmax()].copy()

    def candidates(self) -> Iterator[Indices]:
        """For each set of the best solution, the rest of it and the greedy choice in that set's place."""
        coverage, best = self._coverage, self.best()
        for dropped in best[::-1]:
            prices, kept = coverage.prices.copy(), best[best != dropped]
            room = coverage.capacity - int(prices[kept].sum())
            prices[kept], prices[dropped] = 0, room + 1
            yield coverage.greedy(prices, room, per_price=True)[0]

    def steps(self) -> Iterator[bool]:
        walk, budget = self._walk, self._budget
        if not len(self._sets.ranked):
            return
        losses = walk.scores[walk.chosen & (walk.scores > 0)]
        typical = float(np.quantile(losses, 0.25)) if len(losses) else 0.0
        while True:
            progress = float(np.interp(budget.used, _RUN_ENDS, range(len(_RUN_ENDS)))) % 1
            before, temperature = walk.totals[_BEST_VALUE], typical * _HOT * (_COLD / _HOT) ** progress
            budget.work += _anneal(self._sets, walk, temperature, self._rng_state) / _STEPS_PER_WORK
            yield bool(walk.totals[_BEST_VALUE] > before)


@kernel
def _anneal(sets: _Sets, walk: _Walk, temperature: float, rng_state: RngState) -> int:
    """Make moves for `_STEPS_PER_CALL` steps, and return the steps taken.

    A move toggles one random set. It then drops others until the budget holds, and adds others greedily while any fit.
    """
    totals, steps = walk.totals, 0
    while steps < _STEPS_PER_CALL:
        before, first = totals[_VALUE], _draw(sets, walk, rng_state)
        node, made = first, 0
        while node >= 0:
            steps += _toggle(sets, walk, node)
            walk.changes[made], made = node, made + 1
            node, scanned = _next_change(sets, walk, first)
            steps += scanned
        if totals[_VALUE] > totals[_BEST_VALUE]:
            totals[_BEST_VALUE], walk.best[totals[_COUNT]] = totals[_VALUE], -1
            for slot in range(totals[_COUNT]):
                walk.best[slot] = walk.picks[slot]
        randint(rng_state, 1)
        if before - totals[_VALUE] > temperature * exponential(rng_state[0]):
            for change in range(made - 1, -1, -1):
                steps += _toggle(sets, walk, wide(walk.changes[change]))
    return steps


@inner
def _draw(sets: _Sets, walk: _Walk, rng_state: RngState) -> int:
    """Draw the weaker of two chosen sets, or the strongest of up to eight others, which tend to be highly ranked."""
    count, node, merit = walk.totals[_COUNT], -1, -np.inf
    dropping = count > 0 and randint(rng_state, 2) == 0
    for _ in range(2 if dropping else 1 + randint(rng_state, 8)):
        if dropping:
            other = wide(walk.picks[randint(rng_state, count)])
        else:
            other = wide(sets.ranked[randint(rng_state, 1 + randint(rng_state, len(sets.ranked)))])
        ratio = walk.scores[other] * sets.inverse_prices[other] * (-1 if walk.chosen[other] else 1)
        if ratio > merit:
            node, merit = other, ratio
    return node


@inner
def _next_change(sets: _Sets, walk: _Walk, first: int) -> tuple[int, int]:
    """Return the best set other than `first` to drop or add, or -1 if there is none, and the number of sets scanned."""
    room, node, scanned = sets.capacity - walk.totals[_SPENT], -1, 0
    if room < 0:
        least = np.inf
        for slot in range(walk.totals[_COUNT]):
            other = wide(walk.picks[slot])
            # Freeing more than is needed is of no certain use, and a set that is free frees nothing.
            loss = walk.scores[other] * max(sets.inverse_prices[other], -1 / room)
            if loss < least and other != first and sets.prices[other] > 0:
                node, least = other, loss
        return node, walk.totals[_COUNT]
    most = 0.0
    while scanned < len(sets.ranked) and sets.ceilings[scanned] > most:
        other, scanned = wide(sets.ranked[scanned]), scanned + 1
        if sets.prices[other] > room:
            if room == 0 and sets.prices[other] > 0:  # the free sets come first
                break
        elif walk.scores[other] * sets.inverse_prices[other] > most and not walk.chosen[other] and other != first:
            node, most = other, walk.scores[other] * sets.inverse_prices[other]
    return node, scanned


@inner
def _toggle(sets: _Sets, walk: _Walk, node: int) -> int:
    """Add or drop a set, and update every score. Its own stays the same. Returns the steps taken."""
    offsets, neighbors, _ = sets.adjacency
    size, totals, adding = len(sets.prices), walk.totals, not walk.chosen[node]
    sign, steps = 1 if adding else -1, 10
    walk.chosen[node], slot = adding, totals[_COUNT] - (not adding)
    if adding:
        walk.picks[slot] = node
    else:
        last = walk.picks[slot]
        while walk.picks[slot] != node:
            slot -= 1
        walk.picks[slot], steps = last, steps + (totals[_COUNT] - slot) // 4
    totals[_COUNT] += sign
    totals[_SPENT] += sign * sets.prices[node]
    totals[_VALUE] += sign * walk.scores[node]
    for arc in range(offsets[node], offsets[node + 1]):
        element = neighbors[arc] - size
        others, change = walk.times[element] - (not adding), sign * sets.values[element]
        if others == 0:
            steps += offsets[size + element + 1] - offsets[size + element]
            walk.scores[node] += change
            for back in range(offsets[size + element], offsets[size + element + 1]):
                walk.scores[neighbors[back]] -= change
        elif others == 1:
            walk.scores[walk.owners[element] ^ (0 if adding else node)] -= change
        walk.times[element] += sign
        walk.owners[element] ^= node
    return steps + 2 * (offsets[node + 1] - offsets[node])
