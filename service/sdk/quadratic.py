"""Converts the Python forms of QUBO and Ising models to documents for the readers, without importing dimod."""

from collections.abc import ItemsView, Mapping
from numbers import Number
from typing import Any

import numpy as np

from greedyq.problems.array_files import Edges, is_numbers
from greedyq.problems.errors import InputError
from greedyq.service.sdk.containers import edge_rows
from greedyq.service.sdk.labels import LabelMap


def from_dimod(model: Any, labels: LabelMap) -> dict[str, Any]:
    """Write a `BinaryQuadraticModel` as its `to_serializable` would, but with encoded labels."""
    variables = list(model.variables)
    linear, (heads, tails, biases), offset = model.to_numpy_vectors(variables)
    return {
        "type": "BinaryQuadraticModel",
        "variable_type": model.vartype.name,
        "variable_labels": list(map(labels.encode, variables)),
        "linear_biases": linear,
        "quadratic_head": heads,
        "quadratic_tail": tails,
        "quadratic_biases": biases,
        "offset": offset,
    }


def from_terms(model: Any, labels: LabelMap) -> dict[str, Any] | None:
    """Convert a square matrix, a list of terms as tuples, or h and J, perhaps with an offset. Otherwise return None."""
    if isinstance(model, tuple) and len(model) in (2, 3) and isinstance(model[-1], Number):
        # dimod's `to_qubo` and `to_ising` return the offset last.
        parts = model[0] if len(model) == 2 else model[:2]
        document = _from_pairs(parts, labels) if isinstance(parts, Mapping) else from_terms(parts, labels)
        return document and document | {"offset": model[-1]}
    for linear_key, quadratic_key in ("h", "J"), ("linear", "quadratic"):
        if isinstance(model, Mapping) and set(model) - {"offset"} == {linear_key, quadratic_key}:
            if isinstance(couplings := model[quadratic_key], Mapping) and all(
                isinstance(key, str) for key in couplings
            ):
                return None  # parsed JSON, for the reader
            return from_terms((model[linear_key], couplings, model.get("offset", 0)), labels)
    if isinstance(model, ItemsView | list) and model and all(map(_is_item, model)):
        return {"edges": edge_rows([(*pair, value) for pair, value in model], labels)}
    if isinstance(model, tuple) and len(model) == 2 and (isinstance(model[1], Mapping) or _is_matrix(model[1])):
        fields, couplings = model
        linear = dict(fields.items() if hasattr(fields, "items") else enumerate(fields))
        document = _from_matrix(couplings) if _is_matrix(couplings) else _from_pairs(couplings, labels)
        named = dict.fromkeys(document["nodes"], 0)
        weights = named | {labels.encode(node): field for node, field in linear.items()}
        return document | {"nodes": list(weights), "node_weights": list(weights.values())}
    if _is_matrix(model):
        return _from_matrix(model)
    if isinstance(model, list) and model and all(isinstance(term, tuple) and len(term) == 3 for term in model):
        return None if isinstance(model[0][2], Mapping) else {"edges": edge_rows(model, labels)}
    return None


def _is_item(term: Any) -> bool:
    """Whether a term is one of `Q.items()`: a pair of variables, and a coefficient."""
    return isinstance(term, tuple) and len(term) == 2 and isinstance(term[0], tuple) and isinstance(term[1], Number)


def _is_matrix(value: Any) -> bool:
    shape: tuple[int, ...] = getattr(value, "shape", ())
    return len(shape) == 2 and shape[0] == shape[1] and not hasattr(value, "to_csv")


def _from_matrix(matrix: Any) -> dict[str, Any]:
    if hasattr(matrix, "tocoo"):
        entries = matrix.tocoo()
        rows, columns, values = entries.row, entries.col, entries.data
    else:
        dense = np.asarray(matrix.tolist() if hasattr(matrix, "detach") else np.ma.filled(matrix, 0))
        rows, columns = np.nonzero(present := dense != 0)
        values = dense[present]
    values = values.astype(float) if values.dtype == bool else values
    edges = Edges(np.column_stack([rows.astype(np.int32), columns.astype(np.int32)]), values)
    return {"nodes": list(range(matrix.shape[0])), "edges": edges if is_numbers(values, 1) else edges.as_rows()}


def _from_pairs(couplings: Mapping[Any, Any], labels: LabelMap) -> dict[str, Any]:
    if not all(isinstance(pair, tuple) and len(pair) == 2 for pair in couplings):
        raise InputError("graph: each key of J must be a pair of variables")
    edges = edge_rows([(*pair, value) for pair, value in couplings.items()], labels)
    return {"nodes": list(dict.fromkeys(end for edge in edges for end in edge[:2])), "edges": edges}
