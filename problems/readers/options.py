"""Options for reading a file whose content is ambiguous."""

from dataclasses import dataclass, field
from typing import Any, Literal

from greedyq.problems.base import Problem
from greedyq.problems.limits import Limits
from greedyq.problems.readers.table import Table

_Counted = Literal["tsplib", "dimacs", "pace", "hitting_set", "metis", "matrix_market", "gset", "qbsolv"]
_Graph = Literal["graphml", "gml", "gexf", "pajek", "graph6", "leda", "adjlist", "node_link"]
_Routing = Literal["vrplib", "solomon"]
_Document = Literal["or_library", "or_library_rail", "dimod", "geojson", "gpx", "kml", "json"]
_Table = Literal["csv", "tsv", "xlsx", "edge_list", "points", "matrix", "sets"]
Format = Literal[_Counted, _Graph, _Routing, _Document, _Table]
TABLE_KINDS = "edge_list", "points", "matrix", "sets"  # the formats that say what a table holds, not how it is written
SET_ROLES = "set", "element", "value"
ORDER_ROLES = "demand", "earliest", "latest", "service_time"
ROLES = (
    "source",
    "target",
    "weight",
    "node_weight",
    "label",
    "x",
    "y",
    "z",
    "latitude",
    "longitude",
    *SET_ROLES,
    *ORDER_ROLES,
)


@dataclass
class Seen:
    """What the readers met on their way, which a preview shows even if they then refuse the file."""

    tables: list[Table] = field(default_factory=list)
    sheets: list[str] = field(default_factory=list)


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
    directed: bool | None = None
    sets_in: Literal["rows", "columns"] | None = None  # where the sets are in a table of 0 and 1
    seen: Seen | None = None  # if given, the readers fill it in

    @property
    def kind(self) -> str | None:
        """What the user says that a table holds, as one of `TABLE_KINDS`."""
        return self.format if self.format in TABLE_KINDS else None
