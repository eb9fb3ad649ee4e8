"""Measures a policy on instances that it does not train on."""

import numpy as np

from greedyq.models.decoding import PickRule, construct
from greedyq.models.scorer import Scorer
from greedyq.models.training.config import Config
from greedyq.models.training.user_graphs import UserGraphs
from greedyq.problems.registry import TRAINED


class Validation:
    """A fixed set of instances on which a policy is compared with the problem's `greedy` heuristic.

    A ratio below 1 means that the policy is better, for maximization too. An instance on which the heuristic's
    objective is 0 has no ratio, and is left out.
    """

    def __init__(self, config: Config, user_graphs: UserGraphs | None = None) -> None:
        self._problem, self._pick_rule = TRAINED[config.problem], PickRule(config.share, config.sure)
        rng = np.random.default_rng([config.seed, 0])  # stream 0; the training epochs use streams from 1 up
        families = dict.fromkeys(self._problem.families)
        generated = (
            (name, self._problem.generate(rng, name, size)) for name in families for size in config.validation_sizes
        )
        self._cases = []
        for family, instance in (
            generated if user_graphs is None else (("own", instance) for instance in user_graphs.validation)
        ):
            environment = self._problem.environment(instance)
            environment.complete()
            if reference := self._problem.objective(instance, environment.solution()):
                self._cases.append((family, instance, reference))

    def ratios(self, scorer: Scorer) -> dict[str, float]:
        """Solve every instance with the scorer, and return the mean ratio for each family."""
        ratios: dict[str, list[float]] = {}
        for family, instance, reference in self._cases:
            environment = self._problem.environment(instance)
            construct([environment], scorer, self._pick_rule)
            excess = (self._problem.objective(instance, environment.solution()) - reference) / abs(reference)
            ratios.setdefault(family, []).append(1 + self._problem.sign * excess)
        return {family: round(float(np.mean(values)), 5) for family, values in ratios.items()} or {"none": 1.0}
