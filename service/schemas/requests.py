"""The API's requests."""

from typing import Annotated, Literal

from pydantic import ConfigDict, Field

from greedyq.problems.readers.options import Format
from greedyq.problems.registry import PROBLEMS
from greedyq.problems.schema import LazyModel, own_options
from greedyq.problems.source import Label

Metric = Literal["euclidean", "manhattan", "haversine"]
Listing = list[Label | list[Label]]
ProblemName = Annotated[str, Field(json_schema_extra={"enum": [*PROBLEMS]})]


class _StrictModel(LazyModel):
    """A model that rejects unknown fields, infinities and NaN."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


# For the OpenAPI schema only: `problems.readers.json_graph` checks a graph far faster than pydantic could.
class Graph(_StrictModel):
    """A problem instance. Give exactly one of `edges`, `points`, `matrix` and `sets`."""

    edges: list[tuple[Label, Label] | tuple[Label, Label, float]] | None = Field(
        None,
        description="The edges, each as `[u, v]` or `[u, v, weight]`. A node's label is an integer or a string. "
        "For `qubo` and `ising` each is a term, which is linear if u is v. For `influence` a weight is a probability.",
    )
    nodes: list[Label] | None = Field(
        None,
        description="Node labels. They add isolated nodes to `edges`, name the `points` or the rows of `matrix`, or "
        "list the elements that `sets` must cover.",
    )
    node_weights: list[float] | None = Field(
        None,
        description="Each node's weight, in the order of `nodes`. Under a `budget` it is the node's cost, for `ising` "
        "its field h, and for `qubo` a linear term. Not for max cut or the TSP.",
    )
    points: list[list[float]] | None = Field(None, description="TSP only: two or three coordinates for each city.")
    metric: Metric | None = Field(
        None,
        description="The distance between `points`. Default: `euclidean`. `haversine` takes `[latitude, longitude]` "
        "in degrees and gives kilometres.",
    )
    matrix: list[list[float]] | list[list[float | None]] | None = Field(
        None,
        description="For the TSP, `matrix[i][j]` is the cost from city i to city j, or null if there is no direct way, "
        "and one triangle is enough for costs that hold in both directions. For `qubo` and `ising`, every entry is a "
        "term.",
    )
    directed: bool | None = Field(
        None, description="For the TSP and influence: true makes each of `edges` run from u to v only."
    )
    sets: dict[str, list[Label]] | None = Field(
        None, description="For set cover and maximum coverage: maps each set's name to its elements."
    )
    costs: dict[str, float] | None = Field(
        None, description="With `sets`: maps each set's name to its cost. Default: 1."
    )
    values: dict[str, float] | None = Field(
        None, description="Maximum coverage only: maps each element of the `sets` to its value. Default: 1."
    )
    demands: list[float | list[float] | None] | None = Field(
        None, description="For a fleet, in the order of `nodes`: each one's load, or one for each kind of load."
    )
    windows: list[tuple[float | str | None, float | str | None] | None] | None = Field(
        None,
        description="For a fleet: each node's `[earliest, latest]` start of service, as numbers or as times such as "
        "`09:30`, or null. A depot's is its working day.",
    )
    service_times: list[float | None] | None = Field(None, description="For a fleet: the time spent at each node.")
    durations: list[list[float]] | None = Field(
        None, description="For a fleet: the travel times, laid out as `matrix`."
    )


class InstanceOptions(_StrictModel):
    """The options that are not a problem's own."""

    problem: ProblemName = Field(description="The problem to solve.")
    model: str | None = Field(None, description="The name of a model from `/v1/models`. Default: the shipped model.")


class SolveOptions(InstanceOptions):
    solvers: list[str] | None = Field(
        None,
        min_length=1,
        description="The solvers to run, by their names in `/v1/solvers`. Default: those marked `default` there.",
    )
    time_limit: float | None = Field(
        None,
        gt=0,
        description="The time limit for each solver, in seconds. Default: 1, or what a search needs on a very large "
        "instance. With a `deadline` it is the solver's share of that, and otherwise with a `work_limit` it is at "
        "least 60 plus 10 for each million work units.",
    )
    deadline: float | None = Field(
        None,
        gt=0,
        description="Seconds for the whole job, bound included, but not any wait for a worker. The solvers share them, "
        "and `learned_search` gets the first and largest part.",
    )
    stop_at: float | None = Field(None, description="Ends the job once an answer's objective is at least this good.")
    stop_gap: float | None = Field(
        None,
        ge=0,
        lt=1,
        description="Ends the job once an answer is within this fraction of the proven bound. 0.01 means 1%. "
        "0 spends most of the time on a proof.",
    )
    keep: int | None = Field(
        None, ge=1, le=100, description="Adds `alternatives` to the job: up to this many distinct answers."
    )
    threads: int | None = Field(
        None,
        ge=1,
        le=1024,
        description="The cores for each search, and for each baseline that can use several. A worker gives at most its "
        "own share of its machine. Default: 1.",
    )
    work_limit: int | None = Field(
        None,
        gt=0,
        le=10**12,
        description="Stops each search after this many work units (about a million per second), so that the same "
        "seed gives the same answer.",
    )
    initial_solution: Listing | None = Field(
        None,
        description="A feasible solution, in the form of `best.solution`. The searches and OR-Tools start from it, "
        "unless their own start is better.",
    )
    seed: int = Field(0, ge=0, lt=2**63, description="The random seed for the searches and OR-Tools.")
    explain: bool = Field(
        False, description="Adds `explanation` to the job: the policy's construction step by step, for up to 200 nodes."
    )
    draw: bool = Field(False, description="Adds `drawing` to the job: a position for each node, and the edges.")
    solutions: Literal["best", "all"] = Field(
        "best", description="`best` returns only the best solution. `all` also returns each solver's own in `results`."
    )


class EvaluateOptions(InstanceOptions):
    solution: Listing | None = Field(None, description="A solution to check and score, in the form of `best.solution`.")


def is_list(option: str) -> bool:
    """Whether the option takes a list, which text can give between commas or on lines."""
    own = own_options().get(option)
    return own.kind == "list" if own else option in ("solvers", "solution", "initial_solution")


class FileOptions(_StrictModel):
    format: Format | None = Field(None, description="The file's format. Default: detected from the content.")
    header: bool | None = Field(None, description="Whether a table's first row names its columns.")
    decimal: Literal["point", "comma"] | None = Field(None, description="A table's decimal mark.")
    sheet: str | None = Field(None, description="The name of the sheet to read from a workbook.")
    metric: Metric | None = Field(
        None,
        description="The distance between points. Default: `euclidean`, or `haversine` for latitude and longitude.",
    )
    source: str | None = Field(None, description="The column with each edge's first node.")
    target: str | None = Field(None, description="The column with each edge's second node.")
    weight: str | None = Field(
        None, description="The column or attribute with the edge weights or the sets' costs, or `none` for no weights."
    )
    node_weight: str | None = Field(None, description="The attribute with the node weights.")
    label: str | None = Field(None, description="The column or attribute that names the nodes.")
    x: str | None = Field(None, description="The column or attribute with each point's x coordinate.")
    y: str | None = Field(None, description="The column or attribute with each point's y coordinate.")
    z: str | None = Field(None, description="The column or attribute with each point's z coordinate.")
    latitude: str | None = Field(None, description="The column or attribute with each point's latitude, in degrees.")
    longitude: str | None = Field(None, description="The column or attribute with each point's longitude, in degrees.")
    set: str | None = Field(None, description="The column that names the sets.")
    element: str | None = Field(None, description="The column with the sets' elements.")
    value: str | None = Field(None, description="Maximum coverage only: the column with the elements' values.")
    demand: str | None = Field(None, description="For a fleet: the column with each stop's load.")
    earliest: str | None = Field(None, description="For a fleet: the column with the start of each stop's window.")
    latest: str | None = Field(None, description="For a fleet: the column with the end of each stop's window.")
    service_time: str | None = Field(None, description="For a fleet: the column with the time spent at each stop.")
    sets_in: Literal["rows", "columns"] | None = Field(
        None, description="Whether the sets of a table of 0 and 1 are its rows or its columns."
    )
    directed: bool | None = Field(
        None, description="Whether each edge runs one way. Default: true if the file says so, or its two ways differ."
    )


class PreviewOptions(FileOptions):
    problem: ProblemName | None = Field(None, description="The problem to read it for. Default: the one that fits.")
