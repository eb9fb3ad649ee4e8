"""Converts a Python caller's graph and options to the file and form fields that the API takes."""

import json
import math
import os
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from greedyq.problems.formats import Formats, formats_by_problem
from greedyq.problems.schema import own_options
from greedyq.service.sdk.graphs import as_file
from greedyq.service.sdk.labels import LabelMap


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
            if value is not None:
                fields[option] = _field(option, value, labels)
        return cls(name, data, fields, labels)


def _field(option: str, value: Any, labels: LabelMap) -> str:
    """An option as the text of a form field. Text is passed on as it is."""
    kind = own_options()[option].kind if option in own_options() else None
    if kind == "node":
        return str(labels.look_up(value))
    if isinstance(value, str):
        return value
    if kind == "json" and isinstance(value, os.PathLike):
        return Path(value).read_text("utf-8-sig")
    if kind == "json":
        return json.dumps(_encoded(value, labels), default=str)
    if kind == "list" or option in ("initial_solution", "solvers"):
        return json.dumps(_encoded_items(value, labels), default=str)
    return str(value)


def _encoded(value: Any, labels: LabelMap) -> Any:
    """A value for JSON, with each of the graph's labels in it encoded."""
    if isinstance(value, Mapping):
        return {str(labels.look_up(key)): _encoded(item, labels) for key, item in value.items()}
    if isinstance(value, str) or not isinstance(value, Iterable) or labels.has(value):
        return labels.look_up(value.item() if hasattr(value, "item") else value)
    return _encoded_items(value, labels)


def _records(frame: Any) -> list[dict[Any, Any]]:
    """An empty cell becomes NaN, whatever the library has there, because null may mean something."""
    import narwhals as nw  # imported late, because few options need it

    table = nw.from_native(frame).lazy().collect()
    gaps = table.select(nw.all().is_null()).iter_rows()
    return [
        {name: math.nan if is_empty else cell for name, cell, is_empty in zip(table.columns, row, empty, strict=True)}
        for row, empty in zip(table.iter_rows(), gaps, strict=True)
    ]


def _encoded_items(items: Any, labels: LabelMap) -> list[Any]:
    if hasattr(items, "columns"):  # a data frame
        items = _records(items)
    elif hasattr(items, "tolist"):
        items = items.tolist()
    elif isinstance(items, Set):  # its order can differ between runs
        items = sorted(items, key=repr)
    return [_encoded(item, labels) for item in items]
