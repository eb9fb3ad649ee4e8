"""Converts graphs from other libraries to JSON or CSV for the readers, without importing those libraries."""

import json
from collections.abc import Iterable, Mapping, Set
from numbers import Number
from typing import Any

import numpy as np

from greedyq.problems.errors import InputError, quoted
from greedyq.problems.formats import Formats
from greedyq.service.sdk.labels import LabelMap


def as_file(graph: Any, formats: Formats, labels: LabelMap) -> bytes:
    """Serialize a graph as JSON, or a pandas table as CSV. `labels` records how its labels were encoded."""
    if hasattr(graph, "to_csv"):  # pandas
        return _table(graph, formats, labels)
    if hasattr(graph, "is_multigraph"):
        document = _networkx(graph, labels)
    elif hasattr(graph, "edge_index"):
        document = _geometric(graph, formats)
    elif hasattr(graph, "tocoo"):
        document = _sparse(graph, formats)
    elif hasattr(graph, "__array__"):
        document = _array(np.asarray(_plain(graph) if hasattr(graph, "detach") else graph), formats, labels)
    elif isinstance(graph, dict) and graph and all(isinstance(key, tuple) for key in graph):
        document = {"edges": _edges([(*edge, weight) for edge, weight in graph.items()], labels)}
    elif isinstance(graph, Mapping) and all(isinstance(key, str) for key in graph):
        document = _fields(graph, labels)
    elif isinstance(graph, Iterable):
        document = _rows(list(graph), formats, labels)
    else:
        raise InputError(f"graph: a {type(graph).__name__} is not a graph, an array, an edge list or a path")
    return json.dumps(document, default=_plain).encode()


def _plain(value: Any) -> Any:
    """Convert a value that JSON lacks, such as an array, a tensor or a Decimal."""
    if hasattr(value, "tolist"):
        return value.tolist()
    return float(value) if isinstance(value, Number) else str(value)  # type: ignore[arg-type]


def _table(table: Any, formats: Formats, labels: LabelMap) -> bytes:
    """Write a pandas table as CSV, without an index that only numbers the rows. Unnamed columns make it an array."""
    default_index = table.index.name is None and table.index.dtype.kind == "i"
    if default_index and list(getattr(table, "columns", ())) == list(range(table.shape[-1])):
        return as_file(table.to_numpy(), formats, labels)
    return table.to_csv(index=not default_index or table.index.equals(getattr(table, "columns", None))).encode()


def _networkx(graph: Any, labels: LabelMap) -> dict[str, Any]:
    def scalars(attributes: Mapping[Any, Any]) -> dict[str, Any]:
        return {str(key): value for key, value in attributes.items() if isinstance(value, str | Number)}

    def coordinates(attributes: Mapping[Any, Any]) -> dict[str, Any]:
        position = attributes.get("pos")
        return dict(zip("xyz", position, strict=False)) if isinstance(position, tuple | list | np.ndarray) else {}

    nodes = [coordinates(data) | scalars(data) | {"id": labels.encode(node)} for node, data in graph.nodes(data=True)]
    links = [
        scalars(data) | {"source": labels.encode(u), "target": labels.encode(v)}
        for u, v, data in graph.edges(data=True)
    ]
    return {"directed": graph.is_directed(), "nodes": nodes, "links": links}


def _geometric(data: Any, formats: Formats) -> dict[str, Any]:
    """Convert a PyTorch Geometric `Data`."""
    weights = next((data[name] for name in ("edge_weight", "edge_attr") if name in data), None)
    weights = weights if formats.takes_edge_weights else None
    if formats.takes_places and weights is None and data.pos is not None:
        return {"points": data.pos}
    if weights is not None and weights.numel() != data.num_edges:
        raise InputError("graph: `edge_attr` has several values for each edge; put the weights in `edge_weight`")
    ends = [] if data.edge_index is None else data.edge_index.T.tolist()
    edges = ends if weights is None else [[*end, w] for end, w in zip(ends, weights.flatten().tolist(), strict=True)]
    node_weights = {"node_weights": data.node_weight.flatten()} if "node_weight" in data else {}
    return {"nodes": list(range(data.num_nodes)), "edges": edges, **node_weights}


def _sparse(matrix: Any, formats: Formats) -> dict[str, Any]:
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"graph: an adjacency matrix must be square, and this one is {matrix.shape}")
    matrix = matrix.tocsr().tocoo()  # sums duplicate entries, which is what they mean in SciPy
    return _adjacency(matrix.shape[0], matrix.row, matrix.col, matrix.data, not (matrix != matrix.T).nnz, formats)


def _adjacency(size: int, rows: Any, columns: Any, values: Any, symmetric: bool, formats: Formats) -> dict[str, Any]:
    """Convert matrix entries to edges, keeping only the upper triangle of a symmetric matrix.

    An asymmetric matrix keeps both directions, and the reader reports how it treats them.
    """
    kept = ((rows <= columns) | (not symmetric)) & ((values != 0) | (formats.takes_places))
    edges = zip(rows[kept].tolist(), columns[kept].tolist(), values[kept].astype(float).tolist(), strict=True)
    return {"nodes": list(range(size)), "edges": list(edges)}


def _array(array: np.ndarray, formats: Formats, labels: LabelMap) -> dict[str, Any]:
    """Convert an array: a square one is a matrix, and one with two or three columns holds points or edges.

    A 2 by 2 or 3 by 3 array could be either. It is rejected unless its diagonal is zero and, for a problem on graphs,
    it is symmetric.
    """
    if array.ndim != 2 or array.shape[1] not in (2, 3, len(array)):
        raise InputError(f"graph: an array must be square, or have two or three columns, and this one is {array.shape}")
    numeric = array.dtype.kind in "biuf"
    if numeric and array.shape[0] == array.shape[1]:
        if len(array) in (2, 3) and (array.diagonal().any() or (not formats.takes_places and (array != array.T).any())):
            kinds = (
                '{"matrix": array} or {"points": array}'
                if formats.takes_places
                else "a list of edges, or a sparse matrix"
            )
            raise InputError(
                f"graph: a {len(array)} by {len(array)} array could be a matrix or rows; pass it as {kinds}"
            )
        if formats.takes_places:
            return {"matrix": array.astype(float)}
        rows, columns = np.nonzero(array)
        return _adjacency(len(array), rows, columns, array[rows, columns], bool((array == array.T).all()), formats)
    if numeric and formats.takes_places:
        return {"points": array}
    return {"edges": _edges(array, labels)}


def _rows(rows: list[Any], formats: Formats, labels: LabelMap) -> dict[str, Any]:
    """Convert rows to edges, or to points if the problem takes points and each row is a pair of numbers."""
    pairs = all(hasattr(row, "__len__") and len(row) == 2 and all(isinstance(v, Number) for v in row) for row in rows)
    return {"points": rows} if formats.takes_places and pairs else {"edges": _edges(rows, labels)}


def _fields(graph: Mapping[str, Any], labels: LabelMap) -> dict[str, Any]:
    """Convert a dict that has the fields of a JSON request's `graph`."""
    document = dict(graph)
    if isinstance(sets := graph.get("sets"), Mapping):
        elements = labels.elements = LabelMap()
        document["sets"] = {str(labels.encode(name)): _labels(members, elements) for name, members in sets.items()}
        if hasattr(costs := graph.get("costs"), "items"):
            document["costs"] = {str(labels.encode(name)): cost for name, cost in dict(costs).items()}  # type: ignore[arg-type]
        labels = elements
    if (nodes := graph.get("nodes")) is not None:
        document["nodes"] = _labels(nodes, labels)
    if graph.get("edges") is not None:
        document["edges"] = _edges(graph["edges"], labels)
    return document


def _labels(given: Any, labels: LabelMap) -> Any:
    """Encode a collection of labels. Any other value is returned unchanged, for the reader to reject."""
    if isinstance(given, Set):  # a set's iteration order can differ between runs
        given = sorted(given, key=repr)
    given = given.tolist() if hasattr(given, "tolist") else given
    return list(map(labels.encode, given)) if isinstance(given, Iterable) and not isinstance(given, str) else given


def _edges(edges: Any, labels: LabelMap) -> list[list[Any]]:
    if isinstance(edges, np.ndarray) and edges.dtype.kind == "f" and edges.ndim == 2:
        if not (edges[:, :2] % 1 == 0).all():
            raise InputError("graph: the first two columns of an array of edges must be whole numbers")
        edges = [[int(u), int(v), *rest] for u, v, *rest in edges.tolist()]
    rows = []
    for index, edge in enumerate(edges.tolist() if hasattr(edges, "tolist") else edges):
        if isinstance(edge, str) or not hasattr(edge, "__len__") or len(edge) not in (2, 3):
            raise InputError(f"graph.edges[{index}]: expected (u, v) or (u, v, weight), not {quoted(edge)}")
        one, other, *weight = edge
        rows.append([labels.encode(one), labels.encode(other), *weight])
    return rows
