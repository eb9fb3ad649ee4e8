"""Makes divisions into a set number of groups: coarsens the network, and anneals at every level on the way back."""

import math

import numpy as np

from greedyq.problems.kernels.arrays import Indices
from greedyq.solvers.common.groups.annealing import Schedule, anneal, typical_weight
from greedyq.solvers.common.groups.coarsening import clusters_within, grown
from greedyq.solvers.common.groups.network import Network, coarse_labels, contract, overlay, renumbered, score
from greedyq.solvers.common.groups.population import Breeder, Making

_CLUSTERS_PER_GROUP = 12.0  # no cluster is larger than this fraction of a group
_LEAST_SHRINKAGE = 0.9  # coarsening ends once a level keeps more than this share of the nodes
_FIRST_DIVISIONS = 2  # at most, of the coarsest level
# In multiples of the typical weight of an edge times the square root of the mean degree.
_HOTTEST, _COLDEST = 0.3, 0.08
_CHILD_HEAT = 0.65
_HEAT_SPREAD, _STIFFNESS_SPREAD = 0.25, 1.2  # the standard deviations of their logarithms
_STIFFNESS = 0.1  # what an excess of one typical node costs, in typical weights of an edge
_REPAIRS = 24
_MIN_REPAIR_SWEEPS = 3


class Multilevel(Breeder):
    first_sweeps = 6
    runs = 150
    _firmness = 1.0  # the present division's factor on the stiffness

    def greedy(self, feasible: Indices) -> Making:
        self.sweeps = 0
        labels = yield from self._cycle(self.network, np.zeros_like(feasible), None, 0.0)
        if score(self.network, self.goal, labels).overload:
            labels = yield from self.refined(self.network, feasible, 0.0)
        return labels

    def fresh(self) -> Making:
        together = np.zeros(len(self.network.sizes), np.int32)
        return self._cycle(self.network, together, None, self.varied(1.0))

    def child(self, better: Indices, other: Indices) -> Making:
        return self._cycle(self.network, overlay(better, other), better, self.varied(_CHILD_HEAT))

    def varied(self, heat: float) -> float:
        """Draw the next division's stiffness, and return its heat. No one value of either suits all graphs."""
        self._firmness = self.rng.lognormal(0, _STIFFNESS_SPREAD)
        return heat * self.rng.lognormal(0, _HEAT_SPREAD)

    def _cycle(self, network: Network, regions: Indices, labels: Indices | None, heat: float) -> Making:
        """Contract clusters within the regions, divide what remains unless there are `labels`, and refine that."""
        largest = network.sizes.sum() / (self.goal.groups * _CLUSTERS_PER_GROUP)
        clusters = renumbered(clusters_within(network, self.goal, regions, largest, self.rng_state))
        self.charge(network, 2)
        yield False
        if self.goal.groups <= clusters.max() + 1 <= _LEAST_SHRINKAGE * len(clusters):
            coarse = contract(network, clusters)
            self.charge(network, 2)
            yield False
            inherited = None if labels is None else coarse_labels(labels, clusters)
            labels = (yield from self._cycle(coarse, coarse_labels(regions, clusters), inherited, heat))[clusters]
        elif labels is None:
            return (yield from self._first_division(network, heat))
        return (yield from self.refined(network, labels, heat))

    def _first_division(self, network: Network, heat: float) -> Making:
        found = []
        for _ in range(min(_FIRST_DIVISIONS, len(self.network.sizes) // len(network.sizes))):
            self.charge(network, 6)
            found.append((yield from self.refined(network, grown(network, self.goal.groups, self.rng_state), heat)))
        return min(found, key=lambda labels: self._rank(network, labels))

    def refined(self, network: Network, labels: Indices, heat: float) -> Making:
        """Anneal a copy of the labels, and return the better of the two."""
        scale = heat * self.temperature_scale(network)
        schedule = Schedule(round(self.sweeps), _HOTTEST * scale, _COLDEST * scale, self._stiffness(network))
        annealed = labels.copy()
        yield from anneal(network, self.goal, annealed, schedule, self.rng_state, self.budget)
        for _ in range(_REPAIRS if network is self.network else 0):
            self.charge(network, 0.5)
            if not score(network, self.goal, annealed).overload:
                break
            sweeps = max(_MIN_REPAIR_SWEEPS, schedule.sweeps // 8)
            schedule = Schedule(sweeps, schedule.coldest, schedule.coldest, 4 * schedule.stiffness)
            yield from anneal(network, self.goal, annealed, schedule, self.rng_state, self.budget)
        self.charge(network, 1)
        return min(annealed, labels, key=lambda one: self._rank(network, one))

    def temperature_scale(self, network: Network) -> float:
        degree = len(self.network.neighbors) / len(self.network.sizes)
        return typical_weight(network) * math.sqrt(degree)

    def _rank(self, network: Network, labels: Indices) -> tuple[float, float]:
        """Lower is better. Excess load only has a price on a coarse level, where the nodes may be too large to fit."""
        cost, overload, _ = score(network, self.goal, labels)
        if network is self.network:
            return overload, cost
        return 0.0, cost + self._stiffness(network) * overload

    def _stiffness(self, network: Network) -> float:
        return self._firmness * _STIFFNESS * typical_weight(network) / (float(network.sizes.mean()) ** 2 or 1.0)
