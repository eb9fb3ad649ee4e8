"""Local search for the TSP: chained Lin-Kernighan with annealing, and partition crossover into the best tour."""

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

_STEPS_PER_WORK = 60  # steps, as `chains` counts them, in one work unit
_STEPS_PER_CALL = 60_000  # the minimum between budget checks
_CALLS_PER_LENGTH_UPDATE = 20  # the tour's length sets the temperature and the tolerance
_CANDIDATES = 7  # alpha-nearest edges per node
_MAX_REVERSE_CANDIDATES = 3  # extra edges per node, to nodes that have it as a candidate
_MAX_ASCENT_STEPS = 100
_ASCENT_SHARE = 0.12  # the fraction of the budget that subgradient ascent may use
_ASCENT_WORK_PER_CALL = 20_000  # the target between budget checks
_SETUP_TIME_FACTOR = 1.5  # the setup time as a multiple of `Circuit.nearest_seconds`
# The starting temperature, in multiples of the tour's mean edge cost. A kick and its repair seldom lengthen the tour
# by more. It is scaled down if the budget is less than 1 ms per node.
_START_TEMPERATURE = 8.0


class TspSearch(Search[Cities]):
    method = "chained Lin-Kernighan with Or-opt"

    def __init__(self, cities: Cities, start: Indices, seed: int, budget: Budget) -> None:
        self._circuit = circuit = Circuit(cities)
        self._rng_state, self._budget = seeded_state(seed), budget
        self._best = circuit.rank[circuit.encode(start)]
        self._current = self._best  # the tour that annealing works on, which may be longer than the best

    def best(self) -> Indices:
        return self._circuit.decode(self._circuit.order[self._best])

    def candidates(self) -> Iterator[Indices]:
        yield self._circuit.decode(self._circuit.order[self._current])

    def steps(self) -> Iterator[bool]:
        circuit, budget = self._circuit, self._budget
        if (
            circuit.size < 4
            or circuit.size - len(circuit.forced) < 2
            or not budget.fits(_SETUP_TIME_FACTOR * circuit.nearest_seconds)
        ):
            return
        costs = costs_of(circuit)
        candidates = yield from self._candidates(costs)
        length = math.inf
        # The tolerance is proportional to the tour's length, so one prohibitively costly edge hides all ordinary gains.
        # Descend again whenever the length has fallen by a factor of 1,000.
        while (new_length := self._length()) < 1e-3 * length:
            tour, length = chains.tour_of(self._best), new_length
            tolerance, work = 1e-13 * (length + np.abs(costs.nodes[:, 0]).sum()), budget.work
            while tour.active.any():
                chains.descend(costs, candidates, tour, tolerance, chains.steps_taken(tour) + _STEPS_PER_CALL)
                budget.work, self._best = work + chains.steps_taken(tour) / _STEPS_PER_WORK, tour.order.copy()
                yield True
        self._current = tour.order
        steps_per_call = max(_STEPS_PER_CALL, min(30 * circuit.size, 20 * _STEPS_PER_CALL))
        while True:
            length = self._length()
            tolerance = 1e-13 * (length + np.abs(costs.nodes[:, 0]).sum())
            budget_factor = min(1.0, 1000 * budget.seconds / circuit.size) ** 1.5
            start_temperature = _START_TEMPERATURE * length / circuit.shifted_cities.size * budget_factor
            for _ in range(_CALLS_PER_LENGTH_UPDATE):
                temperature = start_temperature * max(0.0, 1 - 1.05 * budget.used) ** 2
                step_limit = chains.steps_taken(tour) + steps_per_call
                chains.kick_and_descend(costs, candidates, tour, self._rng_state, tolerance, step_limit, temperature)
                budget.work = work + chains.steps_taken(tour) / _STEPS_PER_WORK
                yield cross(costs, self._best, tour.order, tolerance)

    def _length(self) -> float:
        return float(self._circuit.costs(self._circuit.order[legs_of(self._best)]).sum() * self._circuit.unit)

    def _candidates(self, costs: Costs) -> Generator[bool, None, chains.Candidates]:
        """Choose the candidate edges by alpha-nearness (Helsgaun, 2000).

        If the ascent's share of the budget allows fewer than 10 steps, choose them by cost instead.
        """
        circuit, budget = self._circuit, self._budget
        edges = circuit.candidates(circuit.order, link_clusters=circuit.candidates_seconds < 0.3 * budget.seconds)
        ascent = Ascent(circuit, costs, np.concatenate([edges, legs_of(self._best)]))
        step_work, alpha = STEP_WORK * len(ascent.edges), np.zeros(len(ascent.edges))
        steps = int(min(_MAX_ASCENT_STEPS, 1e6 * _ASCENT_SHARE * budget.seconds / step_work))
        steps_per_call = int(np.clip(_ASCENT_WORK_PER_CALL / step_work, 2, 25))
        for step_sizes in pairwise(np.geomspace(0.4, 0.01, -(-steps // steps_per_call) + 1) if steps >= 10 else ()):
            yield False
            alpha = ascent.run(steps_per_call, *step_sizes).alpha
            budget.work += steps_per_call * step_work
        unforced = ~ascent.forced
        return chains.Candidates(*_alpha_nearest(costs, ascent.edges[unforced], alpha[unforced] * circuit.unit))


@kernel
def _alpha_nearest(costs: Costs, edges: Indices, alpha: Reals) -> tuple[Indices, Reals]:
    """Return each node's candidate neighbours and their penalized costs, sorted by cost. O(edges).

    A node gets its 7 edges of smallest alpha, with near ties going to the cheaper edge, and up to 3 more to nodes that
    chose it.
    """
    size = len(costs.city)
    nodes, keys = np.zeros((size, _CANDIDATES), np.int32), np.full((size, _CANDIDATES), np.inf)
    for edge in range(len(edges)):
        key = alpha[edge] + 0.01 * between(costs, wide(edges[edge, 0]), wide(edges[edge, 1]))
        for end in range(2):
            _insert(nodes[edges[edge, end]], keys[edges[edge, end]], wide(edges[edge, 1 - end]), key)
    width = _CANDIDATES + _MAX_REVERSE_CANDIDATES
    chosen, lengths, reverse_count = np.zeros((size, width), np.int32), np.full((size, width), np.inf), np.zeros(size)
    for slot in range(_CANDIDATES):
        for node in range(size):
            if keys[node, slot] == np.inf:
                continue
            other = wide(nodes[node, slot])
            length = between(costs, node, other)
            _insert(chosen[node], lengths[node], other, length)
            if reverse_count[other] < _MAX_REVERSE_CANDIDATES and node not in nodes[other]:
                reverse_count[other] += 1
                _insert(chosen[other], lengths[other], node, length)
    return chosen, lengths


@kernel
def _insert(nodes: Indices, keys: Reals, node: int, key: float) -> None:
    """Insert a node into a fixed-length list sorted by key, dropping whichever entry has the largest key."""
    slot = len(keys) - 1
    if key < keys[slot]:
        while slot and keys[slot - 1] > key:
            nodes[slot], keys[slot] = nodes[slot - 1], keys[slot - 1]
            slot -= 1
        nodes[slot], keys[slot] = node, key
