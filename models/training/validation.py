"""How good a policy is on instances that it does not train on."""

import numpy as np

from greedyq.models.decoding import PickRule, construct
from greedyq.models.scorer import Scorer
from greedyq.models.training.config import Config
from greedyq.models.training.user_graphs import UserGraphs
from greedyq.problems.registry import PROBLEMS


class Validation:
    """Ratios to the problem's hand-made `greedy` rule: below 1 is better than it."""

    def __init__(self, config: Config, user_graphs: UserGraphs | None = None) -> None:
        self._problem, self._pick_rule = PROBLEMS[config.problem], PickRule(config.share, config.sure)
        rng = np.random.default_rng([config.seed, 0])  # epochs count from 1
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
        """The mean for each family."""
        ratios: dict[str, list[float]] = {}
        for family, instance, reference in self._cases:
            environment = self._problem.environment(instance)
            construct([environment], scorer, self._pick_rule)
            excess = (self._problem.objective(instance, environment.solution()) - reference) / abs(reference)
            ratios.setdefault(family, []).append(1 + self._problem.sign * excess)
        return {family: round(float(np.mean(values)), 5) for family, values in ratios.items()} or {"none": 1.0}
