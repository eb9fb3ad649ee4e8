"""The forms in which a job is kept in Redis: JSON and safetensors, each with a format version, and never pickle."""

import json
from dataclasses import fields
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel
from safetensors.numpy import load, save

from greedyq.problems.problem import Instance
from greedyq.problems.registry import PROBLEMS
from greedyq.problems.source import Label, Labels
from greedyq.service.schemas import Reading
from greedyq.solvers.compare import Result, Status

_INSTANCE_FORMAT = 1


class Spec(BaseModel):
    """What was asked for."""

    format_version: Literal[1] = 1
    reading: Reading
    solvers: list[str]
    time_limit: float
    seed: int
    solutions: Literal["best", "all"]


class Outcome(BaseModel):
    """How one solver did. Its solution is kept apart, as only some responses need it."""

    format_version: Literal[1] = 1
    solver: str
    status: Status
    seconds: float = 0.0
    objective: float | None = None
    bound: float | None = None
    reason: str | None = None

    def as_result(self) -> Result:
        return Result(self.solver, self.status, self.seconds, self.objective, bound=self.bound, reason=self.reason)


class Solution(BaseModel):
    format_version: Literal[1] = 1
    nodes: list[Label]
    walk: list[Label] | None = None


def pack_instance(problem: str, instance: Any, labels: Labels) -> bytes:
    """The instance's arrays under their field names, and all else as JSON in the array `header`."""
    values = {field.name: getattr(instance, field.name) for field in fields(instance)}
    values["labels"] = labels.tolist() if labels.dtype == object else labels
    arrays = {name: np.ascontiguousarray(value) for name, value in values.items() if isinstance(value, np.ndarray)}
    rest = {name: value for name, value in values.items() if name not in arrays}
    header = json.dumps({"format_version": _INSTANCE_FORMAT, "problem": problem, "values": rest})
    return save({**arrays, "header": np.frombuffer(header.encode(), np.uint8)})


def unpack_instance(data: bytes) -> tuple[Instance, Labels]:
    arrays = load(data)
    header = json.loads(arrays.pop("header").tobytes())
    if header["format_version"] != _INSTANCE_FORMAT:
        raise ValueError(f"the instance has format version {header['format_version']}, which this release cannot read")
    values = header["values"] | arrays
    labels = values.pop("labels")
    instance = PROBLEMS[header["problem"]].instance_type(**values)
    return instance, labels if isinstance(labels, np.ndarray) else np.array(labels, object)
