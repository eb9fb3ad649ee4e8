"""A trained Q-network: its weights, and the card that says how it was made."""

from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np

from greedyq.models.architecture import Architecture, Weights
from greedyq.models.decoding import PickRule
from greedyq.models.files import CheckpointError, parse_arrays, read_bytes
from greedyq.problems.base import Instance
from greedyq.problems.registry import PROBLEMS

_FAR = {"nodes": 100}  # times the greatest in training; the policy is local, so size matters least
_LARGEST_WEIGHT, _LEAST_SHARE, _MOST_ROUNDS = 1e3, 0.01, 16  # so that a pass gives numbers, and ends in time
_CARD_FIELDS = ("problem", "feature_version", "config", "command", "training_range", "validation")


@dataclass(frozen=True, eq=False)
class Checkpoint:
    card: dict[str, Any]
    weights: Weights
    title: str

    @property
    def architecture(self) -> Architecture:
        observation_specs, config = PROBLEMS[self.card["problem"]].environment.observation_specs, self.card["config"]
        observation_spec = observation_specs[int(self.card["feature_version"]) - 1]
        return Architecture(observation_spec, config["width"], config["rounds"], config.get("form", "mean_field"))

    @property
    def name(self) -> str:
        """With the start of the weights' hash."""
        return f"{self.title}@{self.card['sha256'][:12]}"

    @property
    def pick_rule(self) -> PickRule:
        return PickRule(float(self.card["config"]["share"]), float(self.card["config"].get("sure", 0)))

    def unfamiliar(self, instance: Instance) -> list[str]:
        """A warning for each trait that is far beyond those of the training instances."""
        return [
            f"The instance is far outside the model's training range ({name.replace('_', ' ')}: {value:,.0f}, against "
            f"at most {most:,.0f}). `learned` is still valid, but compare it with the baselines."
            for name, value in instance.traits().items()
            if value > _FAR.get(name, 5) * (most := max(self.card["training_range"].get(name) or [value]))
        ]


def load(path: Path, problem: str) -> Checkpoint:
    return parse(read_bytes(path), str(path), problem)


def parse(data: bytes, origin: str, problem: str | None = None) -> Checkpoint:
    """`origin` names it, in errors and in results. Without a `problem`, any that this release has will do."""
    weights, card = parse_arrays(data, origin)
    if missing := [field for field in _CARD_FIELDS if field not in card]:
        raise CheckpointError(f"{origin}: its card has no {', '.join(missing)}")
    if card["problem"] not in (wanted := [problem] if problem else list(PROBLEMS)):
        raise CheckpointError(f"{origin}: trained for {card['problem']}, not {' or '.join(wanted)}")
    latest = len(PROBLEMS[card["problem"]].environment.observation_specs)
    if card["feature_version"] not in range(1, latest + 1):
        raise CheckpointError(
            f"{origin}: feature version {card['feature_version']}, but this release has up to {latest}"
        )
    checkpoint = Checkpoint(card, weights, origin)
    try:
        architecture, (share, sure) = checkpoint.architecture, checkpoint.pick_rule
    except (AttributeError, KeyError, TypeError, ValueError, OverflowError) as error:
        raise CheckpointError(f"{origin}: its configuration is not valid ({error})") from error
    if architecture.shapes() != {name: array.shape for name, array in weights.items()}:
        raise CheckpointError(f"{origin}: its weights do not have the shapes that its configuration gives")
    if not all(array.dtype == np.float32 and (np.abs(array) < _LARGEST_WEIGHT).all() for array in weights.values()):
        raise CheckpointError(f"{origin}: it holds numbers that are not finite 32-bit floats of a sane size")
    if not _LEAST_SHARE <= share <= 1 or not 1 <= architecture.rounds <= _MOST_ROUNDS:
        raise CheckpointError(f"{origin}: it needs a share from {_LEAST_SHARE} to 1, and 1 to {_MOST_ROUNDS} rounds")
    if not 0 <= sure <= 1:
        raise CheckpointError(f"{origin}: its `sure` must be from 0 to 1")
    return checkpoint


def shipped(problem: str) -> Checkpoint:
    return parse((files("greedyq.checkpoints") / f"{problem}.safetensors").read_bytes(), problem, problem)
