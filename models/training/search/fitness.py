"""Measures update rules by running them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from greedyq.models.backends.compiled.matrix import MatrixReplicas
from greedyq.models.backends.compiled.potts import PottsReplicas, potts_sweep_work
from greedyq.models.backends.compiled.replicas import Replicas, sweep_work
from greedyq.models.training.search.config import SearchConfig
from greedyq.models.update_rule import UpdateRule
from greedyq.problems.common.spins import PottsSystem, SpinSystem
from greedyq.problems.generators import spread
from greedyq.problems.kernels.rng import seeded_state
from greedyq.problems.kernels.simd16 import LANES

_COUNTED_REPLICAS = {False: 3, True: 6}  # by `SpinSystem.binary`: a binary system has fewer distinct values
_DENSE_REPLICAS = 4  # each takes its own time, unlike the sixteen that share a register


class Trial(NamedTuple):
    """One run of sixteen replicas."""

    system: SpinSystem
    sweeps: int
    seed: int

    @classmethod
    def draw(cls, system: SpinSystem, config: SearchConfig, rng: Generator) -> "Trial":
        work = potts_sweep_work(system) if isinstance(system, PottsSystem) else sweep_work(system)
        longest = np.clip(config.most_work / work, config.fewest_sweeps, config.most_sweeps)
        return cls(system, round(spread(rng, config.fewest_sweeps, longest)), int(rng.integers(2**63)))

    def value(self, rule: UpdateRule) -> float:
        """The mean value of the best few replicas.

        The very best one would be too noisy a measure, and the mean of all would reward making them alike.
        """
        system = self.system
        replicas = PottsReplicas(system, rule) if isinstance(system, PottsSystem) else Replicas(system, rule, LANES)
        replicas.begin(self.sweeps)
        replicas.sweep(0.0, 1.0, self.sweeps, seeded_state(self.seed))
        return float(np.sort(replicas.solutions()[1])[-_COUNTED_REPLICAS[system.binary] :].mean())


class DenseTrial(Trial):
    """One run that updates all nodes at once."""

    @classmethod
    def draw(cls, system: SpinSystem, config: SearchConfig, rng: Generator) -> "Trial":
        return cls(system, round(spread(rng, config.fewest_sweeps, config.most_sweeps)), int(rng.integers(2**63)))

    def value(self, rule: UpdateRule) -> float:
        replicas = MatrixReplicas(self.system, rule, _DENSE_REPLICAS, together=True)
        replicas.begin(self.sweeps)
        replicas.sweep(0.0, 1.0, self.sweeps, seeded_state(self.seed))
        return float(replicas.solutions()[1].mean())


def mean_gaps(rules: Mapping[str, UpdateRule], trials: Sequence[Trial]) -> dict[str, float]:
    """Each rule's mean shortfall from the best of the rules on each trial, as a fraction of that best value."""
    values = np.array([[trial.value(rule) for trial in trials] for rule in rules.values()])
    best = values.max(axis=0)
    return dict(zip(rules, ((best - values) / np.maximum(best, 1e-30)).mean(axis=1).tolist(), strict=True))
