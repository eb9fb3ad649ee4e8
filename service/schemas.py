"""The API's requests and responses."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from greedyq.problems.readers.options import Format
from greedyq.problems.registry import PROBLEMS
from greedyq.problems.source import Label
from greedyq.solvers.results import Settings, Status
from greedyq.solvers.standings import Standing

Metric = Literal["euclidean", "manhattan", "haversine"]
JobStatus = Literal["queued", "running", "done", "cancelled", "failed"]
Number = int | float
ProblemName = Annotated[str, Field(json_schema_extra={"enum": [*PROBLEMS]})]


class _Closed(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


# For the OpenAPI schema only: `problems.readers.json_graph` checks a graph far faster than pydantic could.
class Graph(_Closed):
    """Exactly one of `edges`, `points` and `matrix`."""

    edges: list[tuple[Label, Label] | tuple[Label, Label, float]] | None = None
    nodes: list[Label] | None = Field(None, description="Adds isolated nodes, or names the points or matrix rows.")
    node_weights: list[float] | None = Field(None, description="For vertex cover, in the order of `nodes`.")
    points: list[list[float]] | None = Field(None, description="For the TSP: two or three coordinates each.")
    metric: Metric | None = Field(None, description="For `points`. `haversine` takes [latitude, longitude], gives km.")
    matrix: list[list[float]] | None = Field(None, description="For the TSP: `matrix[i][j]` is the cost from i to j.")


class InstanceOptions(_Closed):
    problem: ProblemName
    start: Label | None = Field(None, description="TSP: the first city.")
    end: Label | None = Field(None, description="TSP: the last city, which makes the tour a path.")
    closed: bool | None = Field(None, description="TSP: false for an open path.")
    model: str | None = Field(None, description="A name from `/v1/models`. Default: the shipped one.")


class SolveOptions(InstanceOptions):
    solvers: list[str] | None = Field(None, min_length=1, description="Names from `/v1/solvers`.")
    time_limit: float | None = Field(None, gt=0, description="Seconds for each solver. Default: 1.")
    work_limit: int | None = Field(
        None,
        gt=0,
        le=10**12,
        description="Ends each search by work done, about a million a second, so that it repeats.",
    )
    initial_solution: list[Label] | None = Field(None, description="Warm-starts the searches and OR-Tools.")
    seed: int = Field(0, ge=0, lt=2**63)
    solutions: Literal["best", "all"] = Field("best", description="`all` adds each solver's own solution.")


class EvaluateOptions(InstanceOptions):
    solution: list[Label] | None = Field(None, description="To check and score.")


class FileOptions(_Closed):
    format: Format | None = Field(None, description="Overrides detection.")
    header: bool | None = Field(None, description="Whether a table's first row names its columns.")
    decimal: Literal["point", "comma"] | None = Field(None, description="A table's decimal mark.")
    sheet: str | None = Field(None, description="Which sheet of a workbook.")
    metric: Metric | None = Field(None, description="For a table of x and y.")
    source: str | None = Field(None, description="The column with an edge's first node.")
    target: str | None = Field(None, description="The column with an edge's second node.")
    weight: str | None = Field(None, description="The column or attribute with edge weights.")
    node_weight: str | None = Field(None, description="The attribute with node weights.")
    label: str | None = Field(None, description="The column or attribute that names the nodes.")
    x: str | None = None
    y: str | None = None
    z: str | None = None
    latitude: str | None = None
    longitude: str | None = None


class InstanceSize(BaseModel):
    nodes: int
    edges: int = Field(description="After repeats are merged. For the TSP, the pairs of cities.")


class Input(BaseModel):
    """How the input was read."""

    format: str
    columns: dict[str, str] = Field(description="Which column or attribute played each role.")
    costs: str | None = Field(None, description="TSP: the metric, or `matrix`.")


class Reading(BaseModel):
    problem: str
    sense: Literal["min", "max"]
    instance: InstanceSize
    input: Input
    warnings: list[str]


class Evaluation(Reading):
    labels: list[Label] = Field(description="The first ten nodes, as a solution would name them.")
    feasible: bool | None = Field(None, description="Null if no solution was given.")
    objective: Number | None = None
    reason: str | None = Field(None, description="Why the solution is not feasible.")


def _omitted_when_null(description: str) -> Any:
    return Field(None, description=description, exclude_if=lambda value: value is None)


class SolverResult(BaseModel):
    solver: str
    status: Status
    objective: Number | None = Field(description="Recomputed from the solution. Null if skipped or failed.")
    gap: float | None = Field(description="|objective - best| / |best|. Null if they differ and the best is 0.")
    seconds: float = Field(description="All of this solver's work, and none of the queueing.")
    settings: Settings = Field(description="How it was set up.")
    device: str = Field(description="Where the policy ran. All else runs on the CPU.")
    threads: int
    model: str | None = Field(description="The policy's name, and the start of its weights' hash.")
    trace: list[tuple[float, Number]] = Field(description="Seconds and objective, for up to 20 of its improvements.")
    reason: str | None = _omitted_when_null("Why it was skipped, or failed.")
    solution: list[Label] | None = _omitted_when_null("With `solutions: all`.")


class Best(BaseModel):
    solver: str = Field(description="Of those with the best objective, the first in the order asked for.")
    tied_with: list[str] = Field(description="The others with the same objective.")
    objective: Number
    optimal: bool = Field(description="Whether the objective meets a proven bound.")
    solution: list[Label]
    walk: list[Label] | None = _omitted_when_null("TSP with missing pairs: every node passed, along the given edges.")


class Progress(BaseModel):
    """The best answer so far of a solver that has not ended."""

    solver: str
    objective: Number
    seconds: float
    trace: list[tuple[float, Number]]
    solution: list[Label]


class _JobHead(BaseModel):
    id: str
    status: JobStatus


class Job(Reading, _JobHead):
    reason: str | None = _omitted_when_null("Why the job failed.")
    summary: str | None = Field(description="How the learned policy did against the baselines, in one sentence.")
    best: Best | None
    bound: Number | None = Field(description="The best proven bound.")
    bound_by: str | None = Field(None, description="The method or solver that proved it.")
    results: list[SolverResult] = Field(description="Of the solvers that have ended.")
    progress: Progress | None = _omitted_when_null("While a search runs.")


class JobBrief(_JobHead):
    name: str | None = _omitted_when_null("In a batch: the file's name, or the graph's place.")
    created: datetime
    problem: str
    instance: InstanceSize
    warnings: list[str]
    solver: str | None = Field(description="With the best answer so far.")
    objective: Number | None
    optimal: bool


class JobPage(BaseModel):
    jobs: list[JobBrief]
    next: str | None = Field(description="The `cursor` of the next page, if there is one.")


class Batch(BaseModel):
    id: str
    status: Literal["queued", "running", "done"] = Field(description="`done` once every job has ended, in any way.")
    counts: dict[JobStatus, int]
    summary: list[Standing]
    jobs: list[JobBrief]


class SolverInfo(BaseModel):
    problem: str
    name: str
    description: str
    default: bool


class Solvers(BaseModel):
    solvers: list[SolverInfo]


class ModelCard(BaseModel):
    name: str
    problem: str
    sha256: str = Field(description="Of the weights.")
    format_version: int
    feature_version: int
    config: dict[str, Any]
    command: str
    training_range: dict[str, list[float]]
    training_seconds: float
    validation: dict[str, Any]


class Models(BaseModel):
    models: list[ModelCard]


class Health(BaseModel):
    status: Literal["ok"] = "ok"


class ProblemDocument(BaseModel):
    """An error, as in RFC 9457."""

    type: str = "about:blank"
    title: str
    status: int
    detail: str


def number(value: float) -> Number:
    """A whole number is written as one."""
    return int(value) if value.is_integer() and abs(value) < 2**53 else value
