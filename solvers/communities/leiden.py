"""Makes divisions into any number of communities: the Leiden algorithm, with annealing at every level."""

import math
from collections.abc import Iterator

from greedyq.problems.kernels.arrays import Indices
from greedyq.solvers.common.groups.annealing import Schedule, anneal, typical_weight
from greedyq.solvers.common.groups.coarsening import clusters_within
from greedyq.solvers.common.groups.network import (
    Network,
    coarse_labels,
    connected_parts,
    contract,
    overlay,
    renumbered,
    score,
    singletons,
)
from greedyq.solvers.common.groups.population import Breeder, Making, Population, pass_work

_HOTTEST, _COLDEST = 0.5, 0.05  # in the geometric mean of the typical weights on the finest level and on this one
_CHILD_HEAT = 0.5
_FEW_PASSES = 1000  # a budget for fewer passes over the network is too small for several divisions
_POLISHING_SHARE = 0.1  # of those passes, as sweeps
_CYCLES = 2
_FROM_SINGLETONS = 0.5  # the share of the children that start from the overlay's parts, and not from a parent


class Leiden(Breeder):
    first_sweeps = 3
    runs = 100

    def greedy(self, feasible: Indices) -> Making:
        self.sweeps = 0
        return connected_parts(self.network, (yield from self._cycle(self.network, singletons(self.network), 0.0)))

    def fresh(self) -> Making:
        labels = singletons(self.network)
        for _ in range(_CYCLES):
            labels = yield from self._cycle(self.network, labels, 1.0)
        return connected_parts(self.network, labels)

    def child(self, better: Indices, other: Indices) -> Making:
        clusters = connected_parts(self.network, overlay(better, other))
        coarse = contract(self.network, clusters)
        self.charge(self.network, 4)
        yield False
        labels = renumbered(coarse_labels(better, clusters))
        if self.rng.random() < _FROM_SINGLETONS:
            labels = singletons(coarse)
        for _ in range(_CYCLES):
            labels = yield from self._cycle(coarse, labels, 1.0)
        labels = yield from self._cycle(self.network, labels[clusters], _CHILD_HEAT)
        return connected_parts(self.network, labels)

    def evolve(self, population: Population) -> Iterator[bool]:
        """A new division of a large network takes long, so first anneal the best one, and then make one cycle."""
        passes = self.budget.expected_work / pass_work(self.network)
        if passes < _FEW_PASSES:
            self.sweeps = passes * _POLISHING_SHARE
            labels = yield from self._refined(self.network, population.members[0].labels, 1.0)
            yield population.add(connected_parts(self.network, labels))
            self.sweeps = self.first_sweeps
            labels = yield from self._cycle(self.network, population.members[0].labels, _CHILD_HEAT)
            yield population.add(connected_parts(self.network, labels))
        yield from super().evolve(population)

    def _cycle(self, network: Network, labels: Indices, heat: float) -> Making:
        """Move nodes, contract clusters within the communities, do the same with those, and move nodes again."""
        labels = yield from self._refined(network, labels, heat)
        clusters = renumbered(clusters_within(network, self.goal, labels, math.inf, self.rng_state))
        self.charge(network, 2)
        yield False
        if clusters.max() + 1 == len(clusters):
            return labels
        coarse = contract(network, clusters)
        self.charge(network, 2)
        yield False
        before = renumbered(coarse_labels(labels, clusters))
        after = yield from self._cycle(coarse, before, 1.0)
        if (renumbered(after) == before).all():
            return labels
        return (yield from self._refined(network, after[clusters], heat))

    def _refined(self, network: Network, labels: Indices, heat: float) -> Making:
        """Anneal a copy of the labels, and return the better of the two."""
        scale = heat * math.sqrt(typical_weight(self.network) * typical_weight(network))
        schedule = Schedule(round(self.sweeps), _HOTTEST * scale, _COLDEST * scale, 0.0)
        annealed = labels.copy()
        yield from anneal(network, self.goal, annealed, schedule, self.rng_state, self.budget)
        self.charge(network, 1)
        return min(annealed, labels, key=lambda one: score(network, self.goal, one).cost)
