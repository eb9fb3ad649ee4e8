"""Converts a Python caller's tables, graphs and images to the files that `POST /v1/predict` takes."""

import io
import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypedDict

import numpy as np

from greedyq.problems.errors import InputError


class PredictOptions(TypedDict, total=False):
    """The keyword options of `Client.predict`."""

    k: int
    exclude_seen: bool
    time_limit: float
    history: Any
    nodes: Any
    edges: Any
    images: Any


def as_form(data: Any, model: str, options: Mapping[str, Any]) -> tuple[dict[str, str], dict[str, tuple[str, bytes]]]:
    """Return a multipart form's fields and its files."""
    if unknown := [name for name in options if name not in PredictOptions.__annotations__]:
        raise InputError(f"{unknown[0]}: unknown option")
    given = {name: value for name, value in {"data": data, **options}.items() if value is not None}
    fields: dict[str, str] = {
        name: str(given.pop(name)) for name in ("k", "exclude_seen", "time_limit") if name in given
    }
    return {"model": model, **fields}, {name: (name, _as_file(name, value)) for name, value in given.items()}


def _as_file(field: str, value: Any) -> bytes:
    if isinstance(value, str | os.PathLike):
        return Path(value).read_bytes()
    if isinstance(value, bytes):
        return value
    if field == "images":
        np.savez_compressed(file := io.BytesIO(), images=np.asarray(value))
        return file.getvalue()
    return json.dumps(_as_document(field, value), default=_plain).encode()


def _as_document(field: str, table: Any) -> Any:
    from greedyq.prediction.property.objects import is_graph

    if hasattr(table, "to_csv") and table.ndim == 2:  # pandas
        table = table.reset_index(drop=not any(table.index.names))
        return table.astype(object).where(table.notna(), None).rename(columns=str).to_dict("records")
    if isinstance(table, Mapping):
        return table
    if not isinstance(table, Iterable) and not hasattr(table, "__getitem__"):
        raise InputError(f"{field}: a {type(table).__name__} is not a table, a list or a path")
    rows = [table] if is_graph(table) else table
    return [row if isinstance(row, Mapping) else {"graph" if is_graph(row) else "smiles": row} for row in rows]


def _plain(value: Any) -> Any:
    """Convert a value that JSON lacks, such as a graph, an array or a date."""
    from greedyq.prediction.property import objects

    if objects.is_graph(value):
        return objects.as_json(objects.convert(value))
    if type(value).__module__.startswith("rdkit"):
        from rdkit.Chem import MolToSmiles

        return MolToSmiles(value)
    if isinstance(value, np.datetime64) or not hasattr(value, "tolist"):
        return str(value)
    return list(value) if getattr(value, "ndim", 0) == 1 else value.tolist()
