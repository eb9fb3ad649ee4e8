"""A JSON document whose long lists of numbers travel as arrays, in a safetensors file.

Each array has the name of its field. The array `json` holds the text of the other fields. The client imports this
module, so it must not import numba or pandas.
"""

import re
from typing import Any, NamedTuple

import numpy as np

from greedyq.problems.errors import InputError, quoted

VERSION = 1
SIGNATURE = rb'(?s).{4}\0{4}\{"'  # the header's length, and its first characters

_DIMOD_FIELDS = "linear_biases", "quadratic_head", "quadratic_tail", "quadratic_biases"
_DIMENSIONS = {"points": 2, "matrix": 2} | dict.fromkeys(("nodes", "node_weights", *_DIMOD_FIELDS), 1)
_COLUMN = re.compile(r"columns/(\d{1,9})")


class Edges(NamedTuple):
    """Takes the place of the list `edges`."""

    ends: np.ndarray  # [edges, 2], integer labels
    weights: np.ndarray | None = None  # [edges]

    def as_rows(self) -> list[list[Any]]:
        if self.weights is None:
            return self.ends.tolist()
        return [[*ends, weight] for ends, weight in zip(self.ends.tolist(), self.weights.tolist(), strict=True)]


def is_numbers(value: Any, dimensions: int) -> bool:
    """Whether a value is a plain array, not empty, whose numbers all fit int64 or float64."""
    if type(value) is not np.ndarray or value.ndim != dimensions or not value.size:
        return False
    return value.dtype.kind in "iuf" and value.dtype.isnative and value.dtype.itemsize <= 8 and value.dtype != np.uint64


def split(document: dict[str, Any]) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """Return the fields that stay JSON, and the arrays."""
    rest = dict(document)
    arrays = {name: rest.pop(name) for name, count in _DIMENSIONS.items() if is_numbers(rest.get(name), count)}
    if isinstance(rest.get("edges"), Edges):
        arrays["edges"], weights = rest.pop("edges")
        if weights is not None:
            arrays["weights"] = weights
    if set(rest) == {"header", "columns"} and isinstance(columns := rest["columns"], list):
        arrays |= {f"columns/{at}": column for at, column in enumerate(columns) if is_numbers(column, 1)}
        rest["columns"] = [None if is_numbers(column, 1) else column for column in columns]
    return rest, arrays


def pack(text: bytes, arrays: dict[str, np.ndarray]) -> bytes:
    from safetensors.numpy import save

    stored = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    return save(stored | {"json": np.frombuffer(text, np.uint8), "format_version": np.array([VERSION])})


def unpack(data: bytes) -> tuple[bytes, dict[str, np.ndarray]]:
    """Return the JSON text and the arrays."""
    from safetensors import SafetensorError
    from safetensors.numpy import load

    try:
        arrays = load(data)
    except (SafetensorError, KeyError, TypeError, ValueError, AttributeError) as error:
        raise InputError(f"the safetensors file is damaged, or has a type that NumPy lacks: {error}") from error
    if arrays.pop("format_version", np.array([VERSION])).ravel().tolist() != [VERSION]:
        raise InputError(f"the safetensors file has a format_version other than {VERSION}: upgrade the server")
    return arrays.pop("json").tobytes() if "json" in arrays else b"{}", arrays


def join(rest: dict[str, Any], arrays: dict[str, np.ndarray]) -> dict[str, Any]:
    """The inverse of `split`. Raises InputError for an array of an unknown name, or of the wrong shape or type."""
    document = dict(rest)
    columns = rest["columns"] if isinstance(rest.get("columns"), list) else []
    known = _DIMENSIONS | {"edges": 2, "weights": 1}
    for name, array in arrays.items():
        column = _COLUMN.fullmatch(name)
        if name not in known and not (column and int(column[1]) < len(columns)):
            raise InputError(f"unknown array {quoted(name)}; a graph's are edges, weights, nodes, points and the like")
        if name in rest:
            raise InputError(f"{quoted(name)} is given twice")
        if not is_numbers(array, dimensions := known.get(name, 1)):
            shape = "a list" if dimensions == 1 else "a table"
            raise InputError(f"{name}: expected {shape} of numbers, not {array.dtype} of shape {array.shape}")
        if column:
            columns[int(column[1])] = array
        else:
            document[name] = array
    if "edges" in arrays:
        document["edges"] = _edges(arrays["edges"], document.pop("weights") if "weights" in arrays else None)
    return document


def _edges(ends: np.ndarray, weights: np.ndarray | None) -> Edges:
    if ends.shape[1] != 2 or ends.dtype.kind == "f":
        raise InputError("edges: expected two columns of integers, with any weights in the array `weights`")
    if weights is not None and len(weights) != len(ends):
        raise InputError(f"weights: {len(weights):,} weights for {len(ends):,} edges")
    return Edges(ends, weights)
