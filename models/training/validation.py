"""How good a policy is on generated instances that it does not train on."""

import numpy as np

from greedyq.models.greedy import construct
from greedyq.models.scorer import Scorer
from greedyq.models.training.config import Config
from greedyq.problems.registry import PROBLEMS


class Validation:
    """Ratios to the problem's hand-made `greedy` rule: below 1 is better than it."""

    def __init__(self, config: Config) -> None:
        self._problem, self._share = PROBLEMS[config.problem], config.share
        rng = np.random.default_rng([config.seed, 0])  # epochs count from 1
        self._cases = []
        for family in dict.fromkeys(self._problem.families):
            for size in config.validation_sizes:
                instance = self._problem.generate(rng, family, size)
                process = self._problem.process(instance)
                process.complete()
                if (reference := self._problem.objective(instance, process.solution())) > 0:
                    self._cases.append((family, instance, reference))

    def ratios(self, scorer: Scorer) -> dict[str, float]:
        """The mean for each family."""
        ratios: dict[str, list[float]] = {}
        for family, instance, reference in self._cases:
            process = self._problem.process(instance)
            construct([process], scorer, self._share)
            excess = self._problem.objective(instance, process.solution()) / reference - 1
            ratios.setdefault(family, []).append(1 + (excess if self._problem.sense == "min" else -excess))
        return {family: round(float(np.mean(values)), 5) for family, values in ratios.items()}
