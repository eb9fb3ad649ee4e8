"""The search and the bounds for max k-cut."""

from typing import ClassVar

import numpy as np

from greedyq.models.rule_checkpoint import shipped_rule
from greedyq.models.update_rule import UpdateRule
from greedyq.problems.common.grouping import Grouping
from greedyq.problems.common.spins import SpinSystem
from greedyq.problems.kernels.arrays import Indices, exact_sum
from greedyq.solvers.base import Answer, Bounds, SolverContext
from greedyq.solvers.budget import Budget
from greedyq.solvers.common.groups.flat import Flat
from greedyq.solvers.common.groups.lanes import Lanes, affords_lanes, suits_lanes, system_on
from greedyq.solvers.common.groups.model import Model
from greedyq.solvers.common.groups.peeling import Core
from greedyq.solvers.common.groups.population import Breeder
from greedyq.solvers.common.groups.search import GroupSearch, proof, searched
from greedyq.solvers.common.rule_search import RuleSearch


class KCutSearch(GroupSearch, RuleSearch[Grouping]):
    """`learned_search` passes a learned `rule`. `greedy_search` is the same code with `annealing`."""

    problem = "max_k_cut"
    method = "reductions, annealed replicas and recombination"
    families = (*("sparse", "dense") * 3, "planar", "preferential", "triangles", "regular")
    training: ClassVar = {
        "steps": 160,
        "population": 14,
        "trials": 3,
        "first_spread": 0.4,
        "last_spread": 0.2,
        "graphs": 240,
        "smallest": 500,
        "largest": 2500,
        "fewest_sweeps": 300,
        "most_sweeps": 10_000,
        "most_work": 100_000,
    }
    annealing = UpdateRule.annealing(
        {
            "temperature": (0.188, -0.133, -0.02, -0.026, 0.024, -0.036, -0.025),
            "offset": (-0.085, -0.017, 0.029, 0.006, -0.013, -0.003, -0.011),
        },
        (-0.531, -0.233, 0),
    )
    first_guess = UpdateRule.soft(
        {
            "field": (6.2, 0.9, 0.3),
            "self": (-1.55, 0.8, 0, 0, -0.28),
            "stability": (-1.35, 0, 0, 0.05, 0.35, 0.1, 0.25),
            "spin_noise": (1.0, -0.3),
            "noise": (0.7, 0, 0.1, 0.1, 0.1),
            "stability_rate": (0.18, -0.08),
        },
        (-0.7, -0.05, 0),
    )

    def __init__(
        self, instance: Grouping, start: Indices, seed: int, budget: Budget, rule: UpdateRule | None = None
    ) -> None:
        super().__init__(instance, start, seed, budget)
        self._rule = rule or self.annealing

    @staticmethod
    def model_of(instance: Grouping) -> Model:
        return Model.of_cut(instance, -1)

    @staticmethod
    def plain_breeder(model: Model, seed: int, budget: Budget) -> Breeder:
        return Flat(model.network, model.goal, seed, budget)

    @classmethod
    def system_of(cls, instance: Grouping) -> SpinSystem | None:
        network, goal, _ = cls.model_of(instance)
        return system_on(Core(network, goal.groups).network, goal.groups) if suits_lanes(network, goal) else None

    def breeder(self, seed: int, budget: Budget) -> Breeder:
        network, goal, _ = self.model
        if affords_lanes(network, goal, budget):
            return Lanes(network, goal, seed, budget, self._rule)
        return super().breeder(seed, budget)


def learned_search(context: SolverContext[Grouping]) -> Answer:
    model = context.options.rule or shipped_rule(context.problem.name)
    return searched(context, model=model.name, rule=model.rule)


def bounds(context: SolverContext[Grouping], budget: Budget) -> Bounds:
    yield exact_sum(np.maximum(context.instance.weights, 0)), "every edge of positive weight"
    yield from proof(context, budget)
