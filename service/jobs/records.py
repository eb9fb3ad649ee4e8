"""The forms in which a job is kept in Redis: JSON and safetensors, each with a format version, and never pickle."""

import json
from dataclasses import fields
from typing import Any, Literal, NamedTuple

import numpy as np
from pydantic import BaseModel
from safetensors.numpy import load, save

from greedyq.problems.base import Instance
from greedyq.problems.kernels.arrays import Indices
from greedyq.problems.registry import PROBLEMS
from greedyq.problems.source import Label, Labels
from greedyq.service.schemas.responses import Drawing, Explanation, ModelCard, Reading
from greedyq.solvers.results import Result
from greedyq.solvers.types import Settings, Status, Trace

_INSTANCE_FORMAT = 1


class Spec(BaseModel):
    """What was asked for, and by whom."""

    format_version: Literal[1] = 1
    reading: Reading
    solvers: list[str]
    time_limit: float
    seed: int
    work_limit: int | None = None
    solutions: Literal["best", "all"]
    bulk: bool = False  # whether the policy takes it apart from the quick jobs
    model: str | None = None  # name@hash of an uploaded one, whose file is packed with the instance
    has_views: bool = False
    name: str | None = None  # within its batch
    owner: str = ""  # a digest of the API key
    created: float = 0.0  # Unix time
    keep_seconds: int = 0
    companions: list[str] = []  # other Redis keys that expire with it, or with its batch's last job: the batch's first


class Outcome(BaseModel):
    """How one step did. Its solution is kept apart, as only some responses need it."""

    format_version: Literal[1] = 1
    solver: str
    status: Status
    seconds: float = 0.0
    objective: float | None = None
    bound: float | None = None
    reason: str | None = None
    settings: Settings = {}
    threads: int = 1
    device: str = "cpu"
    model: str | None = None
    trace: Trace = []

    def as_result(self, solution: Indices | None = None) -> Result:
        return Result(solution=solution, **{name: value for name, value in self if name != "format_version"})


class Solution(BaseModel):
    format_version: Literal[1] = 1
    objective: float
    nodes: list[Label]
    walk: list[Label] | None = None


class Views(BaseModel):
    format_version: Literal[1] = 1
    drawing: Drawing | None = None
    explanation: Explanation | None = None


class Submission(NamedTuple):
    spec: Spec
    packed: bytes
    views: Views | None


class StoredModel(BaseModel):
    format_version: Literal[1] = 1
    card: ModelCard


class BatchSpec(BaseModel):
    format_version: Literal[1] = 1
    owner: str
    jobs: list[str]


class Packed(NamedTuple):
    instance: Instance
    labels: Labels
    initial_solution: Indices | None
    model: bytes | None


def pack_instance(
    problem: str, instance: Any, labels: Labels, initial_solution: Indices | None, model: bytes | None
) -> bytes:
    """The instance's arrays under their field names, and all else as JSON in the array `header`."""
    values = {field.name: getattr(instance, field.name) for field in fields(instance)}
    values |= {"labels": labels.tolist() if labels.dtype == object else labels, "initial_solution": initial_solution}
    values["model"] = None if model is None else np.frombuffer(model, np.uint8)
    arrays = {name: np.ascontiguousarray(value) for name, value in values.items() if isinstance(value, np.ndarray)}
    rest = {name: value for name, value in values.items() if name not in arrays}
    header = json.dumps({"format_version": _INSTANCE_FORMAT, "problem": problem, "values": rest})
    return save({**arrays, "header": np.frombuffer(header.encode(), np.uint8)})


def unpack_instance(data: bytes) -> Packed:
    arrays = load(data)
    header = json.loads(arrays.pop("header").tobytes())
    if header["format_version"] != _INSTANCE_FORMAT:
        raise ValueError(f"the instance has format version {header['format_version']}, which this release cannot read")
    values = header["values"] | arrays
    labels, initial_solution, model = map(values.pop, ("labels", "initial_solution", "model"))
    instance = PROBLEMS[header["problem"]].instance_type(**values)
    labels = labels if isinstance(labels, np.ndarray) else np.array(labels, object)
    return Packed(instance, labels, initial_solution, None if model is None else model.tobytes())
