"""The search and the bounds for communities."""

import numpy as np

from greedyq.problems.common.grouping import Grouping
from greedyq.problems.communities.problem import connected, strengths
from greedyq.problems.kernels.arrays import Indices
from greedyq.solvers.base import Bounds, SolverContext
from greedyq.solvers.budget import Budget
from greedyq.solvers.common.groups.model import Model
from greedyq.solvers.common.groups.multilevel import Multilevel
from greedyq.solvers.common.groups.network import Goal
from greedyq.solvers.common.groups.population import Breeder
from greedyq.solvers.common.groups.search import GroupSearch, proof
from greedyq.solvers.communities.leiden import Leiden

_ROUNDING = 1e-12


class CommunitySearch(GroupSearch):
    problem = "communities"
    method = "the Leiden algorithm with annealing, and recombination"

    def __init__(self, instance: Grouping, start: Indices, seed: int, budget: Budget) -> None:
        super().__init__(instance, connected(instance, start), seed, budget)

    @staticmethod
    def model_of(instance: Grouping) -> Model:
        """A division's cost is 1 minus its modularity."""
        total = instance.weights.sum() or 1.0
        goal = Goal(instance.groups or 0, exactly=bool(instance.groups), crowding=instance.resolution)
        return Model.of(instance, instance.weights / total, strengths(instance) / (2 * total), goal)

    @staticmethod
    def plain_breeder(model: Model, seed: int, budget: Budget) -> Breeder:
        return (Multilevel if model.goal.groups else Leiden)(model.network, model.goal, seed, budget)

    def best(self) -> Indices:
        # Enumeration may join parts where that costs nothing.
        return super().best() if self.bound is None else connected(self._instance, super().best())


def bounds(context: SolverContext[Grouping], budget: Budget) -> Bounds:
    instance = context.instance
    if not (total := instance.weights.sum()):
        yield 0.0, "the edges weigh nothing"
        return
    shares = strengths(instance) / (2 * total)
    one, other = instance.edges.T
    expected = 2 * instance.resolution * shares[one] * shares[other] * (one != other)
    surplus = np.maximum(instance.weights / total - expected, 0).sum()
    bound = float(surplus - instance.resolution * (shares @ shares))
    yield bound + _ROUNDING * (1 + instance.resolution), "the edges that weigh more than chance"
    yield from proof(context, budget)
