"""The search for the TSP: it chooses candidate edges, and evolves Lin-Kernighan tours by edge assembly crossover."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from greedyq.problems.common.cities import Cities
from greedyq.problems.kernels.arrays import Indices
from greedyq.problems.tsp.circuit import Circuit
from greedyq.solvers.base import Search
from greedyq.solvers.budget import Budget
from greedyq.solvers.tsp import candidates, chains
from greedyq.solvers.tsp.costs import costs_of
from greedyq.solvers.tsp.eax.evolution import Evolution
from greedyq.solvers.tsp.edge_graph import edge_graph
from greedyq.solvers.tsp.potentials import without_potentials
from greedyq.solvers.tsp.sites import Sites

_SETUP_TIME_FACTOR = 1.5  # the time to choose the candidates, as a multiple of `Circuit.nearest_seconds`
_MIN_THREADED_NODES = 300  # on fewer, handing the work to a thread takes longer than the work


class TspSearch(Search[Cities]):
    method = "Lin-Kernighan and edge assembly crossover"

    def __init__(self, cities: Cities, start: Indices, seed: int, budget: Budget) -> None:
        self._cities, self._start, self._seed, self._budget = cities, start, seed, budget
        self._sites = Sites(cities)
        self._circuit = circuit = Circuit(without_potentials(self._sites.cities))
        self._descended = circuit.rank[circuit.encode(self._sites.project(start))]
        self._evolution: Evolution | None = None

    def best(self) -> Indices:
        cities, tour = self._cities, self._decode(self._evolution.best if self._evolution else self._descended)
        if self._sites.cities is cities:
            return tour
        # Rounded costs can break the triangle inequality, and then a second visit to a site may be a short cut.
        return min(tour, self._start, key=lambda one: cities.costs(cities.legs(one)).sum())

    def candidates(self) -> Iterator[Indices]:
        if self._evolution and (population := self._evolution.population):
            yield from map(self._decode, population.order[np.unique(population.length, return_index=True)[1]])

    def steps(self) -> Iterator[bool]:
        circuit, budget = self._circuit, self._budget
        if (
            circuit.size < 4
            or circuit.size - len(circuit.forced) < 2
            or not budget.fits(_SETUP_TIME_FACTOR * circuit.nearest_seconds)
        ):
            return
        costs = costs_of(circuit)
        chosen, likely = candidates.choose(costs, (yield from edge_graph(circuit, costs, self._descended, budget)))
        for tour, work in chains.descent(costs, chosen, self._descended, deep=True):
            self._descended, budget.work = tour, budget.work + work
            yield True
        self.threads = budget.threads if circuit.size >= _MIN_THREADED_NODES else 1
        with ThreadPoolExecutor(max(1, self.threads - 1), "search") as pool:
            self._evolution = Evolution(costs, chosen, likely, self._descended, self._seed, budget, pool, self.threads)
            yield from self._evolution.steps()

    def _decode(self, cycle: Indices) -> Indices:
        return self._sites.lift(self._circuit.decode(self._circuit.order[cycle]))
