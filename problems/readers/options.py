"""Options for reading a file whose content is ambiguous."""

from dataclasses import dataclass, field
from typing import Any, Literal

from greedyq.problems.base import Problem
from greedyq.problems.limits import Limits

Format = Literal[
    "tsplib",
    "dimacs",
    "pace",
    "metis",
    "matrix_market",
    "gset",
    "or_library",
    "or_library_rail",
    "graphml",
    "gml",
    "json",
    "node_link",
    "csv",
    "tsv",
    "xlsx",
    "edge_list",
    "points",
    "matrix",
]
ROLES = ("source", "target", "weight", "node_weight", "label", "x", "y", "z", "latitude", "longitude")


@dataclass(frozen=True)
class ReadOptions:
    problem: Problem[Any]
    limits: Limits = field(default_factory=Limits)
    format: Format | None = None
    columns: dict[str, str] = field(default_factory=dict)  # role -> name of the column or attribute
    header: bool | None = None
    decimal: Literal["point", "comma"] | None = None
    sheet: str | None = None
    metric: str | None = None
