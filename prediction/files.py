"""A prediction model's file: safetensors arrays, with a card that names the task and the version of its layout."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from greedyq.models.files import Arrays, CheckpointError, parse_arrays, write_arrays
from greedyq.prediction.registry import TASKS
from greedyq.problems.errors import quoted

KIND = "prediction"


@dataclass(frozen=True)
class ModelFile:
    task: str
    version: int  # of the task's arrays and settings
    arrays: Arrays
    settings: dict[str, Any]  # everything else that the model needs, as JSON
    training: dict[str, Any]  # how it was trained, for people to read

    def write(self, path: Path) -> None:
        card = {"task": self.task, "task_version": self.version, "settings": self.settings, "training": self.training}
        arrays = {name: array.copy(order="C") for name, array in self.arrays.items()}
        write_arrays(path, arrays, {"kind": KIND, **card})

    @staticmethod
    def parse(data: bytes, origin: str) -> "ModelFile":
        """Errors name `origin`."""
        return ModelFile.of(*parse_arrays(data, origin), origin)

    @staticmethod
    def of(arrays: Arrays, card: dict[str, Any], origin: str) -> "ModelFile":
        if card.get("kind") != KIND:
            raise CheckpointError(f"{origin}: this file is for solving, and was not written by `greedyq fit`")
        types = {"task": str, "task_version": int, "settings": dict, "training": dict}
        if wrong := [name for name, kind in types.items() if not isinstance(card.get(name), kind)]:
            raise CheckpointError(f"{origin}: the file's card has no valid {wrong[0]}")
        if card["task"] not in TASKS:
            raise CheckpointError(f"{origin}: this release does not know the task {quoted(card['task'])}")
        return ModelFile(card["task"], card["task_version"], arrays, card["settings"], card["training"])
