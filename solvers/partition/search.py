"""The search and the bounds for partition."""

import numpy as np

from greedyq.problems.common.grouping import Grouping
from greedyq.problems.kernels.arrays import exact_sum
from greedyq.solvers.base import Bounds, SolverContext
from greedyq.solvers.budget import Budget
from greedyq.solvers.common.groups.flat import Flat
from greedyq.solvers.common.groups.model import Model
from greedyq.solvers.common.groups.multilevel import Multilevel
from greedyq.solvers.common.groups.population import Breeder
from greedyq.solvers.common.groups.search import GroupSearch, proof


class PartitionSearch(GroupSearch):
    problem = "partition"
    method = "multilevel annealing and recombination"

    @staticmethod
    def model_of(instance: Grouping) -> Model:
        return Model.of_cut(instance, 1)

    @staticmethod
    def plain_breeder(model: Model, seed: int, budget: Budget) -> Breeder:
        is_signed = model.network.weights.min(initial=0) < 0
        return (Flat if is_signed else Multilevel)(model.network, model.goal, seed, budget)


def bounds(context: SolverContext[Grouping], budget: Budget) -> Bounds:
    yield exact_sum(np.minimum(context.instance.weights, 0)), "no edge of positive weight is cut"
    yield from proof(context, budget)
