"""Converts between an instance and the network that the searches work on."""

from typing import NamedTuple

import numpy as np

from greedyq.problems.common.grouping import Grouping
from greedyq.problems.kernels.arrays import Indices, Reals, reals
from greedyq.solvers.common.groups.network import Goal, Network, coarse_labels, contract, renumbered


class Model(NamedTuple):
    network: Network
    goal: Goal
    places: Indices  # [the instance's nodes]: each one's node in the network

    @classmethod
    def of(cls, instance: Grouping, weights: Reals, sizes: Reals, goal: Goal) -> "Model":
        """The nodes that are fixed to one name become one pinned node."""
        offsets, neighbors, edge_ids = instance.adjacency
        network = Network(offsets.view(np.uint32), neighbors.view(np.uint32), weights[edge_ids], reals(sizes), 0)
        if instance.names:
            network = contract(network, instance.units)._replace(pinned=len(instance.names))
        return cls(network, goal._replace(groups=min(goal.groups, len(network.sizes))), instance.units)

    @classmethod
    def of_cut(cls, instance: Grouping, sign: int) -> "Model":
        """Minimize `sign` times the weight between groups."""
        goal = Goal(instance.groups or 0, capacity=instance.capacity)
        return cls.of(instance, sign * instance.weights, instance.node_weights, goal)

    def project(self, solution: Indices) -> Indices:
        """The network's labels for a feasible solution."""
        return renumbered(coarse_labels(solution, self.places))

    def lift(self, labels: Indices) -> Indices:
        return labels[self.places]
