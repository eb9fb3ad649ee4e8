"""The API's responses, which are also what the Python interface returns. This module imports nothing heavy."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import Field, WithJsonSchema, create_model

from greedyq.problems.schema import LABEL_SCHEMA, Element, LazyModel, Node, Number, Use, detail_fields
from greedyq.solvers.types import Settings, Standing, Status

JobStatus = Literal["queued", "running", "done", "cancelled", "failed"]
_LISTING_ENTRY = {"anyOf": [*LABEL_SCHEMA["anyOf"], {"type": "array", "items": LABEL_SCHEMA}]}
Listing = list[Annotated[Any, WithJsonSchema(_LISTING_ENTRY), "node"]]  # of labels, or of lists of labels


def _details(use: Use | None = None) -> Any:
    """A base class with the details that such an answer can have, whatever its problem."""
    fields: dict[str, Any] = {name: (field.annotation, field) for name, field in detail_fields(use).items()}
    return create_model("Details", **fields)


_AllDetails: Any = _details()
_AlternativeDetails: Any = _details("alternative")
_EvaluationDetails: Any = _details("evaluation")


def omitted_when_null(description: str) -> Any:
    return Field(None, description=description, exclude_if=lambda value: value is None)


def _shortfall() -> Any:
    return omitted_when_null(
        "How many requests the answer leaves unmet, such as stops that no vehicle serves. Present only if there are "
        "any. The answer ranks below every one that leaves fewer, whatever their objectives."
    )


class InstanceSize(LazyModel):
    nodes: int = Field(description="The number of nodes: cities for the TSP, and sets for set cover.")
    edges: int = Field(
        description="The number of edges, after duplicates are merged. For the TSP it counts pairs of cities, and "
        "for set cover pairs of a set and one of its elements."
    )


class Input(LazyModel):
    """How the input was read."""

    format: str = Field(description="The format that the input was read as.")
    columns: dict[str, str] = Field(
        description="Maps each role, such as `weight`, to the column or attribute used for it."
    )
    costs: str | None = Field(None, description="TSP only: the distance metric, or `matrix` for explicit costs.")
    example: str | None = Field(
        None, description="How the first row was understood, in one sentence with its own values. Null if it has none."
    )


class Reading(LazyModel):
    problem: str = Field(description="The problem's name.")
    sense: Literal["min", "max"] = Field(description="Whether the objective is minimized or maximized.")
    instance: InstanceSize = Field(description="The size of the instance.")
    input: Input = Field(description="How the input was read.")
    warnings: list[str] = Field(description="Things to check, such as assumptions made in reading the input.")


class Evaluation(_EvaluationDetails, Reading):
    """How an input was read, and whether a given solution is feasible."""

    labels: list[Node] = Field(description="The labels of the first ten nodes, in the form that a solution must use.")
    feasible: bool | None = Field(None, description="Whether the given solution is feasible. Null if none was given.")
    objective: Number | None = Field(None, description="The given solution's objective, if it is feasible.")
    reason: str | None = Field(None, description="Why the given solution is not feasible.")


class SolverResult(LazyModel):
    """One solver's result."""

    solver: str = Field(description="The solver's name.")
    status: Status = Field(
        description="`ok`: the solver ended normally. `optimal`: its answer is proven optimal. `time_limit`: it was "
        "cut short, but its answer is valid. `skipped`: it has no answer. `failed`: it has at most the last answer "
        "that it reported."
    )
    objective: Number | None = Field(
        description="The objective, recomputed from the solution. Null if the solver has no answer."
    )
    gap: float | None = Field(
        description="The relative gap to the job's best answer: |objective - best| / |best|. Null without an "
        "answer, with a greater `shortfall`, or if the two differ and the best is 0."
    )
    seconds: float = Field(description="The solver's running time in seconds, without time spent in a queue.")
    settings: Settings = Field(description="The settings that the solver ran with.")
    device: str = Field(description="The device that ran the learned policy. Everything else runs on the CPU.")
    threads: int = Field(description="The number of threads that the solver used.")
    model: str | None = Field(
        description="The model that the solver used, as its name, `@` and the start of its weights' hash. Null if "
        "it used none."
    )
    learned: bool = Field(False, description="Whether trained weights took part in this run.")
    trace: list[tuple[float, Number]] = Field(
        description="Up to 20 pairs of seconds and objective, which show how the answer improved."
    )
    shortfall: int | None = _shortfall()
    reason: str | None = omitted_when_null("Why the solver was skipped or failed.")
    solution: Listing | None = omitted_when_null("This solver's own solution. Present only with `solutions: all`.")


class Best(_AllDetails):
    """A job's best answer."""

    solver: str = Field(
        description="The solver with the best objective. On a tie, the first in the requested order, passing over "
        "those that failed or only relayed the greedy heuristic's answer."
    )
    tied_with: list[str] = Field(description="The other solvers that reached the same objective.")
    objective: Number = Field(description="The best objective of any solver.")
    optimal: bool = Field(description="Whether the objective meets a proven bound, which proves it optimal.")
    shortfall: int | None = _shortfall()
    solution: Listing = Field(
        description="The solution, as labels or lists of labels, such as the nodes of a cover or the cities in order. "
        "`/v1/problems` says what it lists for each problem."
    )
    stops: list[dict[str, Any]] | None = omitted_when_null(
        "For up to 20,000 stops, once the job has ended: each one's other columns or attributes in the input, if any. "
        "Those of `unserved` come last."
    )


class Alternative(_AlternativeDetails):
    """One of a job's distinct answers."""

    objective: Number = Field(description="The objective, recomputed from the solution.")
    solution: Listing = Field(description="The solution, in the same form as `best.solution`.")


class Progress(LazyModel):
    """The best answer so far of a solver that is still running."""

    solver: str = Field(description="The solver's name.")
    objective: Number = Field(description="The objective of `solution`.")
    seconds: float = Field(description="The solver's running time so far, in seconds.")
    trace: list[tuple[float, Number]] = Field(
        description="Pairs of seconds and objective, which show how the answer improved."
    )
    solution: Listing = Field(description="The solver's best solution so far, as labels.")
    learned: bool = Field(False, description="Whether trained weights have taken part in this run so far.")
    shortfall: int | None = _shortfall()


class Activity(LazyModel):
    """What an unfinished job is doing."""

    step: Literal["queue", "solver", "start", "probe", "bound", "alternatives"] = Field(
        description="`queue`: it waits for a worker. `solver`: `solver` is running. `start`: the first part of "
        "`solver` is. `probe`: a short run of `solver` tries for an early proof. `bound`: a bound is being proved. "
        "`alternatives`: the answers for `keep` are being chosen."
    )
    solver: str | None = Field(description="The solver that the step belongs to, if any.")
    step_seconds: float = Field(description="How long the step has run.")
    seconds_used: float = Field(description="How long the job has run, without time spent in a queue.")
    seconds_left: float = Field(
        description="An estimate: the time that the searches and libraries may still use, within any `deadline`."
    )
    waiting: list[str] = Field(description="The solvers that are still to run, in their order.")


class Cells(LazyModel):
    """The other columns of a table of places, as the file spells them."""

    columns: list[str] = Field(description="The columns' names, which may repeat.")
    rows: list[list[str]] = Field(description="A row for each of the drawing's `nodes`.")


class Drawing(LazyModel):
    """A layout of the instance in the plane."""

    nodes: list[Node] = Field(description="The labels of the nodes.")
    elements: list[Element] = Field([], description="The labels of the elements of sets, or of a road map's junctions.")
    points: list[tuple[float, float]] = Field(
        description="A position for each of `nodes` and then each of `elements`, in the unit square with y pointing up."
    )
    edges: list[tuple[int, int]] = Field(description="The edges, as pairs of indices into `points`.")
    closed: bool | None = Field(description="TSP only: whether the tour returns to its start.")
    directed: bool | None = omitted_when_null("Present only if each edge runs one way, from its first point.")
    cells: Cells | None = omitted_when_null("For stops that came from a table: their other cells.")


class Step(LazyModel):
    """One move of a greedy construction."""

    chosen: list[Node] = Field(
        description="The nodes that the move decided on. For vertex cover, it may leave such a node out."
    )
    added: list[Node] = Field(
        description="The nodes that the move added to the cover, or to the side of the cut that the solution lists."
    )
    opposite: list[Node] = Field(description="Max cut only: the nodes that the move put on the other side of the cut.")
    joined: list[tuple[Node, Node]] = Field(description="TSP only: the edges that the move added to the tour.")
    q_values: list[float | None] | None = Field(
        description="The Q-value before the move for each of the explanation's `nodes`, or null for a node with no "
        "action. The whole list is null in the first step, and for a classic heuristic."
    )
    q_value: float | None = omitted_when_null("The Q-value of the move itself, if the policy made it.")
    edges_left: int = Field(
        description="What remains after the move: uncovered edges, edges among the nodes that have no side yet, "
        "tour edges still to add, or uncovered elements."
    )
    components_left: int = Field(
        description="The number of connected components in what remains. For the TSP, the number of paths."
    )


class Story(LazyModel):
    """One solver's greedy construction, move by move."""

    solver: str = Field(description="The solver's name.")
    objective: Number = Field(description="The objective of the finished construction.")
    steps: list[Step] = Field(description="The moves in order. The first step is the state before any choice.")


class Explanation(LazyModel):
    nodes: list[Node] = Field(description="The labels of all nodes, in the order of each step's `q_values`.")
    solvers: list[Story] = Field(
        description="The construction of `learned`, then those of any classic greedy heuristics."
    )


class JobHead(LazyModel):
    id: str = Field(description="The job's id.")
    status: JobStatus = Field(description="The job's state. `done`, `cancelled` and `failed` are final.")


class JobBrief(JobHead):
    """A job in a listing or a batch, without its solutions."""

    name: str | None = omitted_when_null(
        "Present only in a batch: the file's name, or the graph's position, such as `graphs[0]`."
    )
    created: datetime = Field(description="When the job was submitted.")
    problem: str = Field(description="The problem's name.")
    instance: InstanceSize = Field(description="The size of the instance.")
    warnings: list[str] = Field(description="Things to check, such as assumptions made in reading the input.")
    solver: str | None = Field(description="The solver with the best answer so far. Null if there is no answer yet.")
    objective: Number | None = Field(description="The objective of the best answer so far.")
    optimal: bool = Field(description="Whether the best answer is proven optimal.")
    shortfall: int | None = _shortfall()
    waiting: bool | None = omitted_when_null("Present only if no worker has the job now, and it has not ended.")


class JobPage(LazyModel):
    jobs: list[JobBrief] = Field(description="The jobs on this page, newest first.")
    next: str | None = Field(description="The `cursor` for the next page. Null on the last page.")


class Batch(LazyModel):
    """Jobs that were submitted together, with statistics for each solver."""

    id: str = Field(description="The batch's id.")
    status: Literal["queued", "running", "done"] = Field(
        description="The batch's state. It is `done` once every job is done, cancelled or failed."
    )
    counts: dict[JobStatus, int] = Field(description="The number of jobs in each status.")
    summary: list[Standing] = Field(description="Each solver's statistics over the jobs that have ended.")
    jobs: list[JobBrief] = Field(description="A short entry for each job, in the order of submission.")


class ProblemInfo(LazyModel):
    name: str = Field(description="The name to give as a request's `problem`.")
    question: str = Field(description="The question that the problem answers.")
    solution: str = Field(description="What a solution lists.")
    sense: Literal["min", "max"] = Field(description="Whether the objective is minimized or maximized.")
    inputs: list[str] = Field(description="Which of `edges`, `points`, `matrix` and `sets` its `graph` may have.")
    options: list[str] = Field(description="The options of a request that it takes. Any other is refused.")
    required: list[str] = Field(description="Those of `options` that a request must give.")
    solved_as: str | None = Field(description="The problem whose solvers and models it uses, if that is another.")


class Problems(LazyModel):
    problems: list[ProblemInfo]


class SolverInfo(LazyModel):
    problem: str = Field(description="The problem that the solver is for.")
    name: str = Field(description="The name to give in a request's `solvers`.")
    description: str = Field(description="What the solver does.")
    default: bool = Field(description="Whether the solver runs when a request names no solvers.")
    learned: bool = Field(
        False, description="Whether the solver has trained weights. Each result says whether they took part."
    )


class Solvers(LazyModel):
    solvers: list[SolverInfo]


class ModelCard(LazyModel):
    """How a model was trained and validated."""

    name: str = Field(description="The name to give as a request's `model`.")
    problem: str = Field(description="The problem, or the prediction task, that the model was trained for.")
    kind: Literal["policy", "search", "prediction"] = Field(
        "policy",
        description="`policy` is the Q-network of `learned`. `search` is the update rule of `learned_search`. "
        "`prediction` is a model for `/v1/predict`.",
    )
    sha256: str = Field(description="The SHA-256 hash of the weights.")
    format_version: int = Field(description="The version of the checkpoint's file format.")
    feature_version: int = Field(description="The version of the input features that the model expects.")
    config: dict[str, Any] = Field(description="The architecture and the training settings.")
    command: str = Field(description="The command that trained the model.")
    training_range: dict[str, list[float]] = Field(
        description="The minimum and maximum of each property of the training instances, such as `nodes`."
    )
    training_seconds: float = Field(description="The training time in seconds.")
    validation: dict[str, Any] = Field(description="The model's results on the validation instances.")
    shared: bool = Field(False, description="Whether the API key that uploaded the model lets every other key use it.")


class Models(LazyModel):
    models: list[ModelCard]


class Health(LazyModel):
    status: Literal["ok"] = "ok"


class ProblemDocument(LazyModel):
    """An error response, in the problem details format of RFC 9457."""

    type: str = "about:blank"
    title: str
    status: int
    detail: str
