"""Anneals the nodes one at a time, for a network with edges that are best cut. Contraction is of no use there."""

import math

from greedyq.problems.kernels.arrays import Indices, indices
from greedyq.solvers.common.groups.multilevel import Multilevel
from greedyq.solvers.common.groups.network import Network, singletons
from greedyq.solvers.common.groups.population import Making

_CHILD_HEAT = 0.6


class Flat(Multilevel):
    first_sweeps = 10
    runs = 12

    def greedy(self, feasible: Indices) -> Making:
        self.sweeps = 0
        return self.refined(self.network, feasible, 0.0)

    def fresh(self) -> Making:
        labels = singletons(self.network)
        free = labels[self.network.pinned :]
        free[:] = self.rng.permutation(free % self.goal.groups)
        return self.refined(self.network, indices(labels), self.varied(1.0))

    def child(self, better: Indices, other: Indices) -> Making:
        return self.refined(self.network, better, self.varied(_CHILD_HEAT))

    def temperature_scale(self, network: Network) -> float:
        return super().temperature_scale(network) * math.sqrt(2 / self.goal.groups)
