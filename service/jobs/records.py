"""The records of a job in Redis. They are JSON or safetensors with a format version, and never pickle.

The field names of the pydantic models, and of the responses that they embed, are stored. Renaming one makes the jobs of
an earlier release unreadable.
"""

import json
from dataclasses import fields
from typing import Any, Literal, NamedTuple

import numpy as np
from pydantic import AliasChoices, BaseModel, Field, model_validator
from safetensors.numpy import load, save

from greedyq.problems.base import Draft, Instance
from greedyq.problems.kernels.arrays import Indices
from greedyq.problems.kernels.collector import collector_paused
from greedyq.problems.reduction import Fixed
from greedyq.problems.registry import PROBLEMS
from greedyq.problems.source import Label, Labels, Source
from greedyq.service.jobs import migrations
from greedyq.service.jobs.narrowing import narrowed
from greedyq.service.schemas.preview import SentRequest
from greedyq.service.schemas.responses import Drawing, Explanation, ModelCard, Reading
from greedyq.solvers.base import Options
from greedyq.solvers.results import Result
from greedyq.solvers.types import Queue, Settings, Status, Trace

PREDICT = "predict"  # the only step of a prediction job

_INSTANCE_FORMAT = 2  # version 1 narrowed no array
_FILES_FORMAT = 1
MAX_ALTERNATIVE_DETAILS = 2_000_000  # labels in the details of all the alternatives after the best one


class ShortLimit(BaseModel):
    """What to say if a job's time turns out to be too short for its search."""

    sentence: str  # begins the summary, with the limit that would do
    enough_work: float  # a search that still does this many work units makes the sentence untrue


class JobSpec(BaseModel):
    """What a job of any kind has. It is written once, when the job is admitted."""

    format_version: Literal[1] = 1
    reading: Reading  # the problem, the instance's size, and how the input was read
    bulk: bool = False  # a large instance or part of a batch, so its policy steps use the `policy-bulk` lane
    build_seconds: float = 0.0  # if the packed instance is a `Draft`, the estimated time for a worker to build it
    answer_bytes: int = 0  # an upper estimate of what its outcomes and solutions will take; see `answer_size.py`
    model: str | None = None  # an uploaded model as name@hash; its file is packed with the instance
    has_views: bool = False  # whether a `Views` record is stored
    name: str | None = None  # the input's name in its batch; None outside a batch
    owner: str = ""  # a digest of the API key; empty on a server without keys
    created: float = 0.0  # Unix time
    keep_seconds: int = 0  # how long the job is kept after it ends
    # Redis keys that expire with this job, such as its idempotency record. In a batch they expire with its last job,
    # and the first is the batch's own key. Earlier releases stored them as `companions`.
    linked_keys: list[str] = Field(default=[], validation_alias=AliasChoices("linked_keys", "companions"))


class PredictionSpec(JobSpec):
    """A prediction's options. In its `reading`, the problem is the model's task and the nodes are the table's rows."""

    solvers: list[str] = [PREDICT]  # this tells it from a solve's spec
    time_limit: float  # seconds after which the job fails
    k: int | None = Field(None, validation_alias=AliasChoices("k", "keep"))  # 655d627 stored it as `keep`
    exclude_seen: bool = False


class Spec(JobSpec):
    """A solve's options."""

    solvers: list[str]  # in the requested order, which breaks ties
    steps: dict[str, Queue] | None = None  # from `plan_steps`; None if an earlier release made the job
    time_limit: float  # seconds for each solver
    short_limit: ShortLimit | None = None
    seed: int
    work_limit: int | None = None  # work units for each search
    deadline: float | None = None  # seconds for the whole job
    stop_at: float | None = None
    stop_gap: float | None = None
    keep: int | None = None  # the number of alternatives; None if the response has none
    threads: int = 1  # as requested; a worker gives at most its own share
    solutions: Literal["best", "all"]  # whose solutions the response includes

    @property
    def options(self) -> Options:
        """The comparison's options, without those that come from the worker or the packed instance."""
        names = "time_limit", "seed", "work_limit", "deadline", "stop_at", "stop_gap", "threads"
        return Options(keep=self.keep or 1, **{name: getattr(self, name) for name in names})


class Outcome(BaseModel):
    """A step's result without its solution, which is stored separately because only some responses need it."""

    format_version: Literal[1] = 1
    solver: str  # the step's name: a solver, or one of the auxiliary steps in `solvers/types.py`
    status: Status
    seconds: float = 0.0  # running time
    objective: float | None = None  # None if the step has no solution
    bound: float | None = None  # the bound on the optimum that the step proved
    reason: str | None = None  # why the step was skipped or failed
    settings: Settings = {}  # what the solver ran with
    threads: int = 1
    device: str = "cpu"  # where the policy ran
    model: str | None = None  # name@hash, if the step used a model
    learned: bool = False  # whether trained weights took part
    shortfall: int = Field(default=0, exclude_if=lambda count: not count)  # see `Problem.shortfall`
    trace: Trace = []  # (seconds, objective) as the answer improved
    job_seconds: float = 0.0  # how long workers had run the job when the step ended, which counts against its deadline

    @model_validator(mode="before")
    @classmethod
    def _add_learned(cls, given: Any) -> Any:
        return migrations.with_learned(given) if isinstance(given, dict) else given

    def as_result(self, solution: Indices | None = None) -> Result:
        values = {name: value for name, value in vars(self).items() if name not in ("format_version", "job_seconds")}
        return Result(solution=solution, **values)


class Solution(BaseModel):
    """The solution that belongs to an `Outcome`."""

    format_version: Literal[2] = 2
    objective: float
    nodes: list[Any]  # the listing in the user's labels, or for the auxiliary steps in `SOLVER_OF` the solver's array
    details: dict[str, Any] = {}  # those of the problem's `Details` that a response may show
    array: list[int] | None = None  # the solver's array, if the listing does not determine it
    others: list[dict[str, Any]] = []  # for the step "@alternatives": each `Alternative` after this one

    @model_validator(mode="before")
    @classmethod
    def _migrate(cls, given: Any) -> Any:
        return migrations.solution_from_version_1(given) if given.get("format_version") == 1 else given

    @classmethod
    @collector_paused()
    def parse(cls, stored: str | bytes) -> "Solution":
        return cls.model_validate_json(stored)


class Predictions(BaseModel):
    """What a prediction job stores in place of a `Solution`."""

    format_version: Literal[1] = 1
    rows: list[dict[str, Any]]


class Stops(BaseModel):
    """The user's own columns for the stops of a tour."""

    nodes: list[Label]
    columns: dict[str, list[Any]]  # by name, a value for each of `nodes`


class Views(BaseModel):
    """What a response shows of the input: the results of `draw`, `explain` and `remember`, and the stops' columns."""

    format_version: Literal[1] = 1
    drawing: Drawing | None = None
    explanation: Explanation | None = None
    stops: Stops | None = None
    request: SentRequest | None = None


class Submission(NamedTuple):
    """A parsed job that is ready to be stored."""

    spec: Spec | PredictionSpec
    packed: bytes  # from `pack_instance`, or for a prediction job from `pack_files`
    views: Views | None


class StoredModel(BaseModel):
    """An uploaded model's entry in its owner's hash of cards."""

    format_version: Literal[1] = 1
    card: ModelCard


class BatchSpec(BaseModel):
    format_version: Literal[1] = 1
    owner: str  # as in `Spec`
    jobs: list[str]  # job ids, in the order of submission


class Packed(NamedTuple):
    """The contents of a packed instance."""

    instance: Instance
    labels: Labels
    initial_solution: Indices | None
    model: bytes | None  # an uploaded model's checkpoint file
    fixed: Fixed | None
    others: Labels  # as in `Source`; empty if an earlier release packed the instance


def pack_instance(
    problem: str,
    instance: Any,
    source: Source,
    initial_solution: Indices | None,
    model: bytes | None,
    fixed: Fixed | None = None,
) -> bytes:
    """Serialize an instance, with its labels, initial solution, uploaded model and fixed nodes, as safetensors.

    Each array is stored under its field name, so the instance's field names are stored names too. All other values go
    as JSON into the byte array `header`.
    """
    values = {field.name: getattr(instance, field.name) for field in fields(instance)}
    for name, labels in (("labels", source.labels), ("others", source.others)):
        values[name] = labels.tolist() if labels.dtype == object else labels
    values["initial_solution"] = initial_solution
    values["model"] = None if model is None else np.frombuffer(model, np.uint8)
    values |= fixed._asdict() if fixed else {}  # a worker of an earlier release then fails, and does not ignore them
    arrays = {name: np.ascontiguousarray(value) for name, value in values.items() if isinstance(value, np.ndarray)}
    rest = {name: value for name, value in values.items() if name not in arrays}
    draft = isinstance(instance, Draft)
    stored = {name: narrowed(array) for name, array in arrays.items()}
    dtypes = {name: array.dtype.name for name, array in arrays.items() if stored[name] is not array}
    header = {"format_version": _INSTANCE_FORMAT, "problem": problem, "draft": draft, "values": rest, "dtypes": dtypes}
    return save({**stored, "header": np.frombuffer(json.dumps(header).encode(), np.uint8)})


def unpack_instance(data: bytes) -> Packed:
    """Read what `pack_instance` wrote. If that was a draft, build its instance, which takes long."""
    arrays = load(data)
    header = json.loads(arrays.pop("header").tobytes())
    if header["format_version"] not in (1, _INSTANCE_FORMAT):
        raise ValueError(f"the instance has format version {header['format_version']}, which this release cannot read")
    widened = {name: arrays[name].astype(dtype) for name, dtype in header.get("dtypes", {}).items()}
    values = header["values"] | arrays | widened
    labels, initial_solution, model = map(values.pop, ("labels", "initial_solution", "model"))
    others = values.pop("others", [])
    fixed = Fixed(*map(values.pop, Fixed._fields)) if "include" in values else None
    problem = PROBLEMS[header["problem"]]
    instance = problem.draft_type(**values).build() if header.get("draft") else problem.instance_type(**values)
    labels, others = (one if isinstance(one, np.ndarray) else np.array(one, object) for one in (labels, others))
    return Packed(instance, labels, initial_solution, None if model is None else model.tobytes(), fixed, others)


def pack_files(files: dict[str, bytes]) -> bytes:
    """Serialize a prediction job's model and tables as safetensors, each as the bytes of its file."""
    arrays = {name: np.frombuffer(data, np.uint8) for name, data in files.items()}
    return save({**arrays, "format_version": np.array([_FILES_FORMAT])})


def unpack_files(data: bytes) -> dict[str, bytes]:
    arrays = load(data)
    if (version := arrays.pop("format_version")[0]) != _FILES_FORMAT:
        raise ValueError(f"the job's files have format version {version}, which this release cannot read")
    return {name: array.tobytes() for name, array in arrays.items()}
