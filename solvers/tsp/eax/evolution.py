"""Runs the genetic algorithm: it grows a population of local optima, and then mates them as a temperature falls."""

import math
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar

import numpy as np

from greedyq.problems.kernels.arrays import Indices, indices, wide
from greedyq.problems.kernels.jit import kernel
from greedyq.problems.kernels.rng import RngState, seeded_state
from greedyq.solvers.budget import Budget
from greedyq.solvers.tsp import chains
from greedyq.solvers.tsp.chains import Candidates
from greedyq.solvers.tsp.costs import Costs, for_another_thread, tour_length
from greedyq.solvers.tsp.eax.ab_cycles import Moves, Walk, find_moves, workspace_for
from greedyq.solvers.tsp.eax.offspring import Child, child_for, try_moves
from greedyq.solvers.tsp.eax.population import Population, population_of, put
from greedyq.solvers.tsp.starts import Likely, random_tour

# A population stops growing when the time that is left would allow only this many generations.
_MIN_GENERATIONS = 14
_WORK_PER_DIFFERENCE = 0.25  # what mating two tours costs, for each edge that is in only one of them
_FINISH_SHARE = 0.06  # of a run's time, for giving the best tour whatever is better in the others
_MAX_GENERATIONS = 60
# A child must gain this many of its move's mean edges for each unit of entropy that it takes from the population.
_FIRST_TEMPERATURE, _LAST_TEMPERATURE = 0.6, 0.005
_PAIRS_SAMPLED = 3  # to estimate how much two tours differ
_MAX_TOURS = 400
_MAX_POPULATION_NODES = 10_000_000  # tours times nodes, at 28 bytes each
_WORK_PER_TOUR_NODE = 4  # a whole run's work, for each node of each tour
_RUN_GROWTH = 16  # an early run has this many times fewer tours than the next, so that the first answers come soon
_MIN_EARLY_TOURS = 6
_NODES_PER_CALL = 40_000  # a thread mates tours with this many nodes in all between two budget checks
_STEPS_PER_WORK = 130  # elementary steps of mating in one work unit
_START_WORK_PER_NODE = 0.2
_CALL_WORK = 100  # what calling the kernels from Python costs

_Result = TypeVar("_Result")


class _Worker:
    """One thread's random numbers and working memory."""

    def __init__(self, costs: Costs, candidates: Candidates, seed: int) -> None:
        self.costs, self._candidates, self._rng_state = for_another_thread(costs), candidates, seeded_state(seed)
        self._memory = *workspace_for(len(costs.city)), child_for(len(costs.city))
        self.work = 0.0

    def build(self, likely: Likely, budget: Budget) -> Indices:
        """A random local optimum, or whatever the deadline leaves of it."""
        tour = random_tour(self.costs, self._candidates, likely, self._rng_state)
        self.work += _CALL_WORK + _START_WORK_PER_NODE * len(tour)
        for improved, work in chains.descent(self.costs, self._candidates, tour):
            tour, self.work = improved, self.work + work
            if budget.late:
                break
        return tour

    def mate(self, population: Population, temperature: float, pairs: Indices) -> int:
        """Returns the number of edges in which the pairs differed."""
        steps, differences = _mate(
            self.costs, self._candidates, population, pairs, *self._memory, self._rng_state, temperature
        )
        self.work += _CALL_WORK + steps / _STEPS_PER_WORK
        return differences


@kernel
def _mate(
    costs: Costs,
    candidates: Candidates,
    population: Population,
    pairs: Indices,
    walk: Walk,
    moves: Moves,
    child: Child,
    rng_state: RngState,
    temperature: float,
) -> tuple[int, int]:
    """Give the first tour of each pair edges of the second. Returns the elementary steps, and the differing edges."""
    steps = differences = 0
    for pair in range(len(pairs)):
        a, b = wide(pairs[pair, 0]), wide(pairs[pair, 1])
        count, edges = find_moves(costs, candidates, population, a, b, walk, moves, rng_state, temperature)
        steps += try_moves(costs, candidates, population, a, moves, count, child, temperature)
        steps += len(costs.city) // 4 + edges * (12 + len(population.length) // 30)
        differences += edges
    return steps, differences


def _differing_edges(one: Indices, other: Indices) -> int:
    """The number of edges that are in only one of two tours."""
    position = np.empty_like(other)
    position[other] = np.arange(len(other))
    return 2 * int((np.abs(np.diff(position[one])) != 1).sum())


class Evolution:
    """Improves `best` by one run after another. With a pool, each of `threads` threads works on its own tours."""

    def __init__(
        self,
        costs: Costs,
        candidates: Candidates,
        likely: Likely,
        best: Indices,
        seed: int,
        budget: Budget,
        pool: ThreadPoolExecutor,
        threads: int,
    ) -> None:
        self._costs, self._likely, self._budget, self._pool = costs, likely, budget, pool
        self._workers = [_Worker(costs, candidates, seed + (thread << 64)) for thread in range(threads)]
        self._rng = np.random.default_rng(seed)
        self.best, self._length = best, tour_length(costs, best)
        self.population: Population | None = None

    def steps(self) -> Iterator[bool]:
        """Yield whether `best` has changed. The runs never end, so the caller must stop at the end of the budget."""
        size, budget = len(self.best), self._budget
        most = min(_MAX_TOURS, max(4, _MAX_POPULATION_NODES // size))
        expected = min(most, budget.expected_work * (1 - budget.used) / (_WORK_PER_TOUR_NODE * size))
        if expected >= _RUN_GROWTH * _MIN_EARLY_TOURS:
            yield from self._run(int(expected / _RUN_GROWTH), with_best=True)
        # A tour that has evolved would soon take over a new population, so it joins one only at the end.
        yield from self._run(most, with_best=expected < _RUN_GROWTH * _MIN_EARLY_TOURS)
        while True:
            yield from self._run(most, with_best=False)

    def _run(self, most: int, with_best: bool) -> Iterator[bool]:
        budget, self.population = self._budget, None
        left = 1 - budget.used
        population = self.population = yield from self._grow(most, 1 - _FINISH_SHARE * left, with_best)
        count, began = len(population.length), budget.used
        span = max(1 - _FINISH_SHARE * left - began, 1e-9)
        for generation in range(_MAX_GENERATIONS):
            progress = max(generation / _MAX_GENERATIONS, (budget.used - began) / span)
            if progress >= 1:
                break
            temperature = _FIRST_TEMPERATURE * (_LAST_TEMPERATURE / _FIRST_TEMPERATURE) ** progress
            groups = np.array_split(self._rng.permutation(count), min(len(self._workers), count // 2))
            rings = [np.column_stack([group, np.roll(group, 1)]) for group in groups]
            if not (yield from self._mate(population, rings, temperature, began + span)):
                break
        if self._length < population.length.min():
            put(population, worst := int(population.length.argmax()), self.best)
            population.length[worst] = self._length
        first, *others = population.length.argsort()
        before = math.inf
        while population.length[first] < before:
            before = population.length[first]
            yield from self._mate(population, [np.array([(first, other) for other in others])], 0.0, math.inf)

    def _grow(self, most: int, end: float, with_best: bool) -> Generator[bool, None, Population]:
        """Build from two to `most` tours: as many as can evolve before the fraction `end` of the budget is spent."""
        budget = self._budget
        differences: list[int] = []
        tours, lengths = ([self.best], [self._length]) if with_best else ([], [])
        while True:
            built = self._each([partial(worker.build, self._likely, budget) for worker in self._workers])
            tours += built
            lengths += [tour_length(self._costs, tour) for tour in built]
            yield self._keep(tours[shortest := int(np.argmin(lengths))], lengths[shortest])
            if len(tours) < 2:
                continue
            if len(differences) < _PAIRS_SAMPLED:
                differences.append(_differing_edges(*tours[-2:]))
            generation = len(tours) * _WORK_PER_DIFFERENCE * np.mean(differences) * budget.pace(len(self._workers))
            if len(tours) >= most or budget.used + _MIN_GENERATIONS * generation >= end:
                return population_of(tours, lengths)

    def _mate(
        self, population: Population, pairs: Sequence[np.ndarray], temperature: float, end: float
    ) -> Generator[bool, None, int]:
        """Mate each thread's pairs, until the fraction `end` of the budget is spent. Returns the differing edges."""
        differences, per_call = 0, max(1, _NODES_PER_CALL * len(pairs) ** 2 // len(self.best))
        for at in range(0, len(pairs[0]), per_call):
            tasks = zip(self._workers, (indices(own[at : at + per_call]) for own in pairs), strict=False)
            differences += sum(self._each([partial(one.mate, population, temperature, own) for one, own in tasks]))
            member = int(population.length.argmin())
            yield self._keep(population.order[member], population.length[member])
            if self._budget.used >= end:
                break
        return differences

    def _each(self, tasks: Sequence[Callable[[], _Result]]) -> list[_Result]:
        """Run each task on a thread of its own, and add the workers' work to the budget."""
        others = [self._pool.submit(task) for task in tasks[1:]]
        results = [tasks[0](), *(other.result() for other in others)]
        for worker in self._workers:
            self._budget.work, worker.work = self._budget.work + worker.work, 0.0
        return results

    def _keep(self, tour: Indices, estimate: float) -> bool:
        """Make the tour the best if it is shorter. `estimate` is its length, but for rounding errors."""
        if estimate >= self._length * (1 - 1e-12) or (length := tour_length(self._costs, tour)) >= self._length:
            return False
        self.best, self._length = tour.copy(), length
        return True
