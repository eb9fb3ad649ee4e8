"""Checkpoint files: safetensors weights, with a JSON card in the metadata. Reading one runs none of its content."""

import hashlib
import json
import os
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from greedyq.models.weights import Architecture, Weights
from greedyq.problems.problem import Instance
from greedyq.problems.registry import PROBLEMS

FORMAT_VERSION = 1
_FAR = {"nodes": 100}  # times the greatest in training; the policy is local, so size matters least
_CARD_FIELDS = ("problem", "feature_version", "config", "command", "training_range", "validation")


class CheckpointError(ValueError):
    """A file is corrupt, or does not fit this release or this problem. The message names the file."""


@dataclass(frozen=True)
class Checkpoint:
    card: dict[str, Any]
    weights: Weights

    @property
    def architecture(self) -> Architecture:
        signature, config = PROBLEMS[self.card["problem"]].process.signature, self.card["config"]
        return Architecture(signature, config["width"], config["rounds"])

    @property
    def name(self) -> str:
        """With the start of the weights' hash."""
        return f"{self.card['problem']}@{self.card['sha256'][:12]}"

    @property
    def share(self) -> float:
        """Of the remaining nodes, how many the policy may pick in one pass."""
        return float(self.card["config"]["share"])

    def unfamiliar(self, instance: Instance) -> list[str]:
        """A warning for each trait that is far beyond those of the training instances."""
        return [
            f"The instance is far outside the model's training range ({name.replace('_', ' ')}: {value:,.0f}, against "
            f"at most {most:,.0f}). `learned` is still valid, but compare it with the baselines."
            for name, value in instance.traits().items()
            if value > _FAR.get(name, 5) * (most := self.card["training_range"][name][1])
        ]


def write_arrays(path: Path, arrays: Weights, card: dict[str, Any]) -> None:
    """Replace the file in one step, so that an interrupted write leaves the old one."""
    card = {**card, "format_version": FORMAT_VERSION, "sha256": _digest(arrays)}
    partial = path.with_name(f".{path.name}.partial")
    partial.write_bytes(save(arrays, {"greedyq": json.dumps(card)}))
    os.replace(partial, path)


def read_arrays(path: Path) -> tuple[Weights, dict[str, Any]]:
    try:
        with safe_open(path, "numpy") as file:
            card = json.loads((file.metadata() or {})["greedyq"])
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        version, digest = card["format_version"], card["sha256"]
    except (KeyError, TypeError) as error:
        raise CheckpointError(f"{path}: not a greedyq checkpoint, for it has no card") from error
    except (OSError, SafetensorError, ValueError) as error:
        raise CheckpointError(f"{path}: not a readable safetensors file ({error})") from error
    if version != FORMAT_VERSION:
        raise CheckpointError(f"{path}: format version {version}, but this release reads {FORMAT_VERSION}")
    if digest != _digest(arrays):
        raise CheckpointError(f"{path}: corrupt, for its weights do not match their checksum")
    return arrays, card


def load(path: Path, problem: str) -> Checkpoint:
    weights, card = read_arrays(path)
    if missing := [field for field in _CARD_FIELDS if field not in card]:
        raise CheckpointError(f"{path}: its card has no {', '.join(missing)}")
    if card["problem"] != problem:
        raise CheckpointError(f"{path}: trained for {card['problem']}, not {problem}")
    version = PROBLEMS[problem].process.signature.version
    if card["feature_version"] != version:
        raise CheckpointError(f"{path}: feature version {card['feature_version']}, but this release has {version}")
    checkpoint = Checkpoint(card, weights)
    try:
        shapes, share = checkpoint.architecture.shapes(), checkpoint.share
    except (KeyError, TypeError, ValueError) as error:
        raise CheckpointError(f"{path}: its configuration is not valid ({error})") from error
    if shapes != {name: array.shape for name, array in weights.items()}:
        raise CheckpointError(f"{path}: its weights do not have the shapes that its configuration gives")
    if not np.isfinite(share) or not all(np.isfinite(array).all() for array in weights.values()):
        raise CheckpointError(f"{path}: it holds numbers that are not finite")
    return checkpoint


def shipped(problem: str) -> Checkpoint:
    return load(Path(str(files("greedyq.checkpoints") / f"{problem}.safetensors")), problem)


def _digest(arrays: Weights) -> str:
    digest = hashlib.sha256()
    for name in sorted(arrays):
        digest.update(name.encode() + arrays[name].tobytes())
    return digest.hexdigest()
