"""Converts a Python caller's graph and options to the file and form fields that the API takes."""

import json
import os
from collections.abc import Hashable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypedDict

from greedyq.problems.errors import InputError
from greedyq.problems.formats import Formats, formats_by_problem
from greedyq.service.sdk.graphs import as_file
from greedyq.service.sdk.labels import LabelMap


class Options(TypedDict, total=False):
    """The keyword options of `Client.solve`, `submit` and `batch`. `help(greedyq.solve)` explains each one."""

    solvers: Sequence[str]
    time_limit: float
    deadline: float
    stop_at: float
    stop_gap: float
    keep: int
    threads: int
    work_limit: int
    seed: int
    initial_solution: Iterable[Hashable]
    solutions: Literal["best", "all"]
    start: Hashable
    end: Hashable
    closed: bool
    visit: Iterable[Hashable]
    include: Iterable[Hashable]
    exclude: Iterable[Hashable]
    budget: float
    offset: float
    model: str
    explain: bool
    draw: bool
    # How to read the graph.
    format: str
    header: bool
    decimal: Literal["point", "comma"]
    sheet: str
    metric: Literal["euclidean", "manhattan", "haversine"]
    source: str
    target: str
    weight: str
    node_weight: str
    label: str
    x: str
    y: str
    z: str
    latitude: str
    longitude: str
    set: str
    element: str
    value: str
    sets_in: Literal["rows", "columns"]
    directed: bool


@dataclass(frozen=True)
class Request:
    name: str  # the file's name, or empty if the graph was not a path
    data: bytes
    fields: dict[str, str]  # the problem and the options, as text
    labels: LabelMap

    @classmethod
    def of(cls, graph: Any, problem: str, options: Mapping[str, Any]) -> "Request":
        labels = LabelMap()
        if isinstance(graph, str | os.PathLike):
            name, data = Path(graph).name, Path(graph).read_bytes()
        else:
            # An unknown problem is rejected later, by the same check as on a server.
            formats = formats_by_problem().get(str(problem), Formats())
            name, data = "", graph if isinstance(graph, bytes) else as_file(graph, formats, labels, options)
        fields = {"problem": problem}
        for option, value in options.items():
            if option not in Options.__annotations__:
                raise InputError(f"{option}: unknown option")
            if value is not None:
                fields[option] = _field(option, value, labels)
        return cls(name, data, fields, labels)


def _field(option: str, value: Any, labels: LabelMap) -> str:
    if option in ("start", "end"):
        return str(labels.look_up(value))
    if option == "initial_solution" or (option in ("visit", "include", "exclude") and not isinstance(value, str)):
        nodes = value.tolist() if hasattr(value, "tolist") else value
        nodes = sorted(nodes, key=repr) if isinstance(nodes, Set) else nodes  # a set's order can differ between runs
        return json.dumps([labels.look_up(node) for node in nodes], default=str)
    return json.dumps(list(value)) if option == "solvers" and not isinstance(value, str) else str(value)
