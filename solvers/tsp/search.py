"""Local search for the TSP: chained Lin-Kernighan under a falling temperature, with crossover into the best tour."""

import math
from collections.abc import Generator, Iterator
from itertools import pairwise

import numpy as np

from greedyq.problems.kernels.arrays import Indices, Reals, wide
from greedyq.problems.kernels.jit import kernel
from greedyq.problems.kernels.rng import seeded_state
from greedyq.problems.tsp.circuit import Circuit
from greedyq.problems.tsp.cities import Cities, legs_of
from greedyq.solvers.base import Search
from greedyq.solvers.budget import Budget
from greedyq.solvers.tsp import chains
from greedyq.solvers.tsp.costs import STEP_WORK, Ascent, Costs, between, costs_of
from greedyq.solvers.tsp.crossover import cross

_STEPS_PER_WORK = 60
_STEPS_PER_CALL = 60_000
_CALLS_PER_MEASURE = 20
_CANDIDATES, _RETURNED = 7, 3  # a node's own, and at most this many more that chose it
_ASCENT_STEPS, _ASCENT_SHARE = 100, 0.12
_HOT = 8.0  # mean legs, given a millisecond for each node; a repaired kick is seldom worse by more


class TspSearch(Search[Cities]):
    method = "chained Lin-Kernighan with Or-opt"

    def __init__(self, cities: Cities, start: Indices, seed: int, budget: Budget) -> None:
        self._circuit = circuit = Circuit(cities)
        self._rng_state, self._budget = seeded_state(seed), budget
        self._best = circuit.rank[circuit.encode(start)]

    def best(self) -> Indices:
        return self._circuit.decode(self._circuit.order[self._best])

    def steps(self) -> Iterator[bool]:
        circuit, budget = self._circuit, self._budget
        if circuit.size < 4 or circuit.size - len(circuit.forced) < 2 or not budget.fits(1.5 * circuit.nearest_seconds):
            return
        costs = costs_of(circuit)
        near = yield from self._candidates(costs)
        length = math.inf
        # A start with a prohibitive leg hides every ordinary gain until that leg is gone.
        while (shorter := self._length()) < 1e-3 * length:
            tour, length = chains.tour_of(self._best), shorter
            slack, work = 1e-13 * (length + np.abs(costs.nodes[:, 0]).sum()), budget.work
            while tour.awake.any():
                chains.descend(costs, near, tour, slack, chains.steps_taken(tour) + _STEPS_PER_CALL)
                budget.work, self._best = work + chains.steps_taken(tour) / _STEPS_PER_WORK, tour.order.copy()
                yield True
        stride = max(_STEPS_PER_CALL, min(30 * circuit.size, 20 * _STEPS_PER_CALL))
        while True:
            length = self._length()
            slack = 1e-13 * (length + np.abs(costs.nodes[:, 0]).sum())
            hot = _HOT * length / circuit.costed.size * min(1.0, 1000 * budget.seconds / circuit.size) ** 1.5
            for _ in range(_CALLS_PER_MEASURE):
                temperature, until = hot * max(0.0, 1 - 1.05 * budget.used) ** 2, chains.steps_taken(tour) + stride
                chains.kick_and_repair(costs, near, tour, self._rng_state, slack, until, temperature)
                budget.work = work + chains.steps_taken(tour) / _STEPS_PER_WORK
                yield cross(costs, self._best, tour.order, slack)

    def _length(self) -> float:
        return float(self._circuit.costs(self._circuit.order[legs_of(self._best)]).sum() * self._circuit.unit)

    def _candidates(self, costs: Costs) -> Generator[bool, None, chains.Near]:
        """By alpha-nearness (Helsgaun, 2000) if a small share of the budget buys that, and otherwise by cost."""
        circuit, budget = self._circuit, self._budget
        edges = circuit.candidates(circuit.order, bridged=circuit.candidates_seconds < 0.3 * budget.seconds)
        ascent = Ascent(circuit, costs, np.concatenate([edges, legs_of(self._best)]))
        step_work, alpha = STEP_WORK * len(ascent.edges), np.zeros(len(ascent.edges))
        steps = int(min(_ASCENT_STEPS, 1e6 * _ASCENT_SHARE * budget.seconds / step_work))
        stride = int(np.clip(20_000 / step_work, 2, 25))
        for lengths in pairwise(np.geomspace(0.4, 0.01, -(-steps // stride) + 1) if steps >= 10 else ()):
            yield False
            alpha = ascent.climb(stride, *lengths).alpha
            budget.work += stride * step_work
        free = ~ascent.forced
        return chains.Near(*_least_alpha(costs, ascent.edges[free], alpha[free] * circuit.unit))


@kernel
def _least_alpha(costs: Costs, edges: Indices, alpha: Reals) -> tuple[Indices, Reals]:
    """For each node its edges of least alpha, near ties going to the shorter; then in order of cost."""
    size = len(costs.city)
    nodes, keys = np.zeros((size, _CANDIDATES), np.int32), np.full((size, _CANDIDATES), np.inf)
    for edge in range(len(edges)):
        key = alpha[edge] + 0.01 * between(costs, wide(edges[edge, 0]), wide(edges[edge, 1]))
        for end in range(2):
            _insert(nodes[edges[edge, end]], keys[edges[edge, end]], wide(edges[edge, 1 - end]), key)
    width = _CANDIDATES + _RETURNED
    chosen, lengths, returned = np.zeros((size, width), np.int32), np.full((size, width), np.inf), np.zeros(size)
    for slot in range(_CANDIDATES):
        for node in range(size):
            if keys[node, slot] == np.inf:
                continue
            other = wide(nodes[node, slot])
            length = between(costs, node, other)
            _insert(chosen[node], lengths[node], other, length)
            if returned[other] < _RETURNED and node not in nodes[other]:
                returned[other] += 1
                _insert(chosen[other], lengths[other], node, length)
    return chosen, lengths


@kernel
def _insert(nodes: Indices, keys: Reals, node: int, key: float) -> None:
    """Into a list kept in order of its keys, dropping the last."""
    slot = len(keys) - 1
    if key < keys[slot]:
        while slot and keys[slot - 1] > key:
            nodes[slot], keys[slot] = nodes[slot - 1], keys[slot - 1]
            slot -= 1
        nodes[slot], keys[slot] = node, key
