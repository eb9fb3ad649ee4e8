"""Checkpoint files: safetensors weights, with a JSON card in the metadata. Reading one runs none of its content."""

import hashlib
import json
import os
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load as load_arrays
from safetensors.numpy import save

from greedyq.models.architecture import Architecture, Weights
from greedyq.models.decoding import PickRule
from greedyq.problems.base import Instance
from greedyq.problems.registry import PROBLEMS

FORMAT_VERSION = 1
_FAR = {"nodes": 100}  # times the greatest in training; the policy is local, so size matters least
_LARGEST_WEIGHT, _LEAST_SHARE, _MOST_ROUNDS = 1e3, 0.01, 16  # so that a pass gives numbers, and ends in time
_CARD_FIELDS = ("problem", "feature_version", "config", "command", "training_range", "validation")


class CheckpointError(ValueError):
    """A file is corrupt, or does not fit this release or this problem. The message names the file."""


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


def write_arrays(path: Path, arrays: Weights, card: dict[str, Any]) -> None:
    """Replace the file in one step, so that an interrupted write leaves the old one."""
    card = {**card, "format_version": FORMAT_VERSION, "sha256": _digest(arrays)}
    partial = path.with_name(f".{path.name}.partial")
    partial.write_bytes(save(arrays, {"greedyq": json.dumps(card)}))
    os.replace(partial, path)


def read_arrays(path: Path) -> tuple[Weights, dict[str, Any]]:
    return _arrays(_content(path), str(path))


def _content(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise CheckpointError(f"{path}: not a readable file ({error.strerror})") from error


def _arrays(data: bytes, origin: str) -> tuple[Weights, dict[str, Any]]:
    try:
        arrays = load_arrays(data)
        card = json.loads(json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])["__metadata__"]["greedyq"])
        version, digest = card["format_version"], card["sha256"]
    except (KeyError, TypeError) as error:
        raise CheckpointError(f"{origin}: not a greedyq checkpoint, for it has no card") from error
    except (SafetensorError, ValueError, RecursionError) as error:
        raise CheckpointError(f"{origin}: not a readable safetensors file ({error})") from error
    if version != FORMAT_VERSION:
        raise CheckpointError(f"{origin}: format version {version}, but this release reads {FORMAT_VERSION}")
    if digest != _digest(arrays):
        raise CheckpointError(f"{origin}: corrupt, for its weights do not match their checksum")
    return arrays, card


def load(path: Path, problem: str) -> Checkpoint:
    return parse(_content(path), str(path), problem)


def parse(data: bytes, origin: str, problem: str | None = None) -> Checkpoint:
    """`origin` names it, in errors and in results. Without a `problem`, any that this release has will do."""
    weights, card = _arrays(data, origin)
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


def _digest(arrays: Weights) -> str:
    digest = hashlib.sha256()
    for name in sorted(arrays):
        digest.update(name.encode() + arrays[name].tobytes())
    return digest.hexdigest()
