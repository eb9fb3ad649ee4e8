"""A trained Q-network: its weights, and its card, the JSON metadata that records how it was trained."""

from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np

from greedyq.models.architecture import Architecture, Weights
from greedyq.models.decoding import PickRule
from greedyq.models.files import CheckpointError, parse_arrays, read_bytes
from greedyq.problems.base import Instance
from greedyq.problems.registry import TRAINED

# The user is warned when a trait exceeds its maximum in training by more than this factor.
_DEFAULT_WARNING_FACTOR = 5
_WARNING_FACTORS = {"nodes": 100}  # the policy is local, so the node count matters least
# Limits on a user's checkpoint.
_MAX_WEIGHT = 1e3  # in magnitude, to guard against overflow in a forward pass
_MIN_SHARE = 0.01  # a smaller `share` would need too many passes
_MAX_ROUNDS = 16  # a pass cannot be interrupted, so its time must be bounded
_CARD_FIELDS = ("problem", "feature_version", "config", "command", "training_range", "validation")


@dataclass(frozen=True, eq=False)
class Checkpoint:
    card: dict[str, Any]
    weights: Weights
    origin: str  # where it came from: a path, a stored model's name, or the problem's name if it is shipped

    @property
    def architecture(self) -> Architecture:
        observation_specs, config = TRAINED[self.card["problem"]].environment.observation_specs, self.card["config"]
        observation_spec = observation_specs[int(self.card["feature_version"]) - 1]
        return Architecture(observation_spec, config["width"], config["rounds"], config.get("form", "mean_field"))

    @property
    def name(self) -> str:
        """The origin and the first 12 hex digits of the weights' SHA-256, as results show it."""
        return f"{self.origin}@{self.card['sha256'][:12]}"

    @property
    def pick_rule(self) -> PickRule:
        return PickRule(float(self.card["config"]["share"]), float(self.card["config"].get("sure", 0)))

    def range_warnings(self, instance: Instance) -> list[str]:
        """Return a warning for each of the instance's traits that is far above its maximum in training."""
        warnings = []
        for name, value in instance.traits().items():
            maximum = max(self.card["training_range"].get(name) or [value])
            if value > _WARNING_FACTORS.get(name, _DEFAULT_WARNING_FACTOR) * maximum:
                warnings.append(
                    f"The instance is far outside the model's training range ({name.replace('_', ' ')}: {value:,.0f}, "
                    f"against at most {maximum:,.0f}). `learned` is still valid, but compare it with the baselines."
                )
        return warnings


def load(path: Path, problem: str) -> Checkpoint:
    return parse(read_bytes(path), str(path), problem)


def parse(data: bytes, origin: str, problem: str | None = None) -> Checkpoint:
    """Parse and validate a checkpoint file's bytes, or raise CheckpointError.

    `origin` names the checkpoint in errors and results. It must be trained for `problem`, or for any registered problem
    if that is None.
    """
    weights, card = parse_arrays(data, origin)
    check_card(card, origin, [problem] if problem else list(TRAINED))
    if card["problem"] not in TRAINED:
        raise CheckpointError(f"{origin}: {problem} has no policy, only an update rule for its search")
    latest = len(TRAINED[card["problem"]].environment.observation_specs)
    if card["feature_version"] not in range(1, latest + 1):
        raise CheckpointError(
            f"{origin}: feature version {card['feature_version']}, but this release reads versions 1 to {latest}"
        )
    checkpoint = Checkpoint(card, weights, origin)
    try:
        architecture, (share, sure) = checkpoint.architecture, checkpoint.pick_rule
    except (AttributeError, KeyError, TypeError, ValueError, OverflowError) as error:
        raise CheckpointError(f"{origin}: its configuration is not valid ({error})") from error
    if architecture.shapes() != {name: array.shape for name, array in weights.items()}:
        raise CheckpointError(f"{origin}: its weights do not have the shapes that its configuration gives")
    check_weights(weights, origin)
    if not _MIN_SHARE <= share <= 1 or not 1 <= architecture.rounds <= _MAX_ROUNDS:
        raise CheckpointError(
            f"{origin}: its `share` must be from {_MIN_SHARE} to 1, and its `rounds` from 1 to {_MAX_ROUNDS}"
        )
    if not 0 <= sure <= 1:
        raise CheckpointError(f"{origin}: its `sure` must be from 0 to 1")
    return checkpoint


def check_card(card: dict[str, Any], origin: str, problems: list[str]) -> None:
    """Raise CheckpointError unless the card has the fields of every model, and is for one of the problems."""
    if missing := [field for field in _CARD_FIELDS if field not in card]:
        raise CheckpointError(f"{origin}: its card has no {', '.join(missing)}")
    if card["problem"] not in problems:
        raise CheckpointError(f"{origin}: trained for {card['problem']}, not {' or '.join(problems)}")


def check_weights(weights: Weights, origin: str) -> None:
    if not all(array.dtype == np.float32 and (np.abs(array) < _MAX_WEIGHT).all() for array in weights.values()):
        raise CheckpointError(f"{origin}: some weights are not finite 32-bit floats of magnitude below {_MAX_WEIGHT:g}")


def shipped(problem: str) -> Checkpoint:
    """Load the problem's default checkpoint, which is installed with the package."""
    return parse((files("greedyq.checkpoints") / f"{problem}.safetensors").read_bytes(), problem, problem)
