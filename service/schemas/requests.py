"""The API's requests."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from greedyq.problems.readers.options import Format
from greedyq.problems.registry import PROBLEMS
from greedyq.problems.source import Label

Metric = Literal["euclidean", "manhattan", "haversine"]
ProblemName = Annotated[str, Field(json_schema_extra={"enum": [*PROBLEMS]})]


class _Closed(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


# For the OpenAPI schema only: `problems.readers.json_graph` checks a graph far faster than pydantic could.
class Graph(_Closed):
    """Exactly one of `edges`, `points`, `matrix` and `sets`."""

    edges: list[tuple[Label, Label] | tuple[Label, Label, float]] | None = None
    nodes: list[Label] | None = Field(
        None, description="Adds isolated nodes, names the points or matrix rows, or lists elements to cover."
    )
    node_weights: list[float] | None = Field(None, description="For vertex cover, in the order of `nodes`.")
    points: list[list[float]] | None = Field(None, description="For the TSP: two or three coordinates each.")
    metric: Metric | None = Field(None, description="For `points`. `haversine` takes [latitude, longitude], gives km.")
    matrix: list[list[float]] | None = Field(None, description="For the TSP: `matrix[i][j]` is the cost from i to j.")
    sets: dict[str, list[Label]] | None = Field(None, description="For set cover: each set's elements, by its name.")
    costs: dict[str, float] | None = Field(None, description="For `sets`, by name. Default: 1.")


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
    explain: bool = Field(False, description="Adds the policy's construction step by step, for up to 200 nodes.")
    draw: bool = Field(False, description="Adds a position for each node, and the edges.")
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
