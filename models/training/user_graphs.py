"""A user's own instances, to fine-tune on."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np
from numpy.random import Generator

from greedyq.models.architecture import Weights
from greedyq.models.training.config import Config
from greedyq.problems.base import Instance
from greedyq.problems.registry import TRAINED

_WHOLE_SHARE = 0.5  # the probability of using an instance whole, if it has at most `Config.largest` nodes


@dataclass(frozen=True)
class UserGraphs:
    start: Weights  # the weights that fine-tuning starts from
    training: Sequence[Instance]
    validation: Sequence[Instance]

    def draw(self, config: Config, rng: Generator) -> Instance:
        """Draw a random training instance, or a random part of one, with at most `config.largest` nodes."""
        instance = self.training[int(rng.integers(len(self.training)))]
        if instance.size <= config.smallest or (instance.size <= config.largest and rng.random() < _WHOLE_SHARE):
            return instance
        size = int(rng.integers(config.smallest, min(instance.size, config.largest) + 1))
        return TRAINED[config.problem].part(instance, rng, size)

    def digest(self) -> str:
        """Hash the instances' arrays, so that a snapshot cannot be resumed on different graphs."""
        digest = hashlib.sha256()
        for instance in (*self.training, *self.validation):
            for field in fields(instance):  # type: ignore[arg-type]
                if isinstance(value := getattr(instance, field.name), np.ndarray):
                    digest.update(value.tobytes())
        return digest.hexdigest()
