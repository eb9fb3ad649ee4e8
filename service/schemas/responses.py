"""The API's responses, which are also what the Python interface returns. This module imports nothing heavy."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, WithJsonSchema

from greedyq.service.schemas import formatting
from greedyq.solvers.types import Settings, Standing, Status

JobStatus = Literal["queued", "running", "done", "cancelled", "failed"]
Number = int | float
# A Python caller gets its own labels back, of whatever type.
Label = Annotated[Any, WithJsonSchema({"anyOf": [{"type": "integer"}, {"type": "string"}]})]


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


class Drawing(BaseModel):
    nodes: list[Label]
    elements: list[Label] = Field([], description="Where the nodes are sets: what they hold.")
    points: list[tuple[float, float]] = Field(
        description="For `nodes` and then `elements`, in the unit square, y upwards."
    )
    edges: list[tuple[int, int]] = Field(description="As places in `points`.")
    closed: bool | None = Field(description="TSP: whether the tour returns to its start.")


class Step(BaseModel):
    chosen: list[Label] = Field(description="The nodes that the move was about.")
    added: list[Label] = Field(description="To the cover, or to the listed side of the cut.")
    opposite: list[Label] = Field(description="To the other side of the cut.")
    joined: list[tuple[Label, Label]] = Field(description="TSP: the new legs.")
    q_values: list[float | None] | None = Field(description="Before the move, for each of the explanation's `nodes`.")
    edges_left: int
    components_left: int


class Story(BaseModel):
    solver: str
    objective: Number
    steps: list[Step] = Field(description="The first is the state before any choice.")


class Explanation(BaseModel):
    nodes: list[Label]
    solvers: list[Story]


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
    drawing: Drawing | None = _omitted_when_null("With `draw`.")
    explanation: Explanation | None = _omitted_when_null("With `explain`.")

    @property
    def solution(self) -> list[Label] | None:
        return self.best.solution if self.best else None

    @property
    def objective(self) -> Number | None:
        return self.best.objective if self.best else None

    @property
    def optimal(self) -> bool:
        return bool(self.best and self.best.optimal)

    def __str__(self) -> str:
        return formatting.as_text(self)

    def _repr_html_(self) -> str:
        return formatting.as_html(self)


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
