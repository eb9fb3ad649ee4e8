"""Converts graphs from other libraries to JSON for the readers, without importing those libraries."""

import json
from collections.abc import Collection, Iterable, Mapping, Set
from numbers import Number
from typing import Any

import numpy as np

from greedyq.problems.errors import InputError, quoted
from greedyq.problems.formats import Formats
from greedyq.service.sdk.labels import LabelMap

_FIELDS = {"edges", "nodes", "node_weights", "points", "matrix", "sets"}  # any of these marks a request's `graph`
_TABLE_OPTIONS = "header", "source", "target", "x", "latitude", "set", "element"


def as_file(graph: Any, formats: Formats, labels: LabelMap, options: Mapping[str, Any]) -> bytes:
    """Serialize a graph as JSON. `labels` records how its labels were encoded."""
    return json.dumps(_document(graph, formats, labels, options), default=_plain).encode()


def _document(graph: Any, formats: Formats, labels: LabelMap, options: Mapping[str, Any]) -> Any:
    # An array or a list is a table like any other once the options say how to read it.
    as_table = options.get("format") in ("edge_list", "points", "matrix", "sets")
    as_table |= any(options.get(name) is not None for name in _TABLE_OPTIONS)
    if hasattr(graph, "to_csv"):  # pandas
        return _frame(graph, formats, labels, as_table)
    if hasattr(graph, "is_multigraph"):
        return _networkx(graph, labels)
    if hasattr(graph, "edge_index"):
        return _geometric(graph, formats)
    if hasattr(graph, "tocoo"):
        return _sparse(graph, formats, labels, options)
    if hasattr(graph, "__array__"):
        return _array(np.asarray(_plain(graph) if hasattr(graph, "detach") else graph), formats, labels, as_table)
    if isinstance(graph, Mapping) and not isinstance(graph, Set):  # NetworkX's view of the edges is both
        return _mapping(graph, formats, labels)
    if isinstance(graph, Iterable):
        return _rows(list(graph), formats, labels, as_table)
    raise InputError(f"graph: a {type(graph).__name__} is not a graph, an array, an edge list or a path")


def _plain(value: Any) -> Any:
    """Convert a value that JSON lacks, such as an array, a tensor or a Decimal."""
    if hasattr(value, "tolist"):
        return value.tolist()
    return float(value) if isinstance(value, Number) else str(value)  # type: ignore[arg-type]


def _cell(value: Any, formats: Formats, labels: LabelMap) -> Any:
    """Convert a cell of a table. A collection lists the elements of a set, and otherwise a tuple is a label."""
    if type(value) in (str, int, float):
        return value
    if isinstance(value, Mapping):
        return {str(key): _cell(part, formats, labels) for key, part in value.items()}
    if isinstance(value, tuple | frozenset) and not formats.takes_sets:
        return labels.encode(value)
    if isinstance(value, Set | list | tuple | range | np.ndarray):
        return [labels.encode(item) if isinstance(item, tuple) else item for item in _ordered(value)]
    return value


def _table(header: Iterable[Any] | None, columns: Iterable[list[Any]], formats: Formats, labels: LabelMap) -> Any:
    """Write a table column by column, so that each column keeps its type."""
    cells = [
        column if {*map(type, column)} <= {str, int, float} else [_cell(value, formats, labels) for value in column]
        for column in columns
    ]
    return {"header": None if header is None else [str(name) for name in header], "columns": cells}


def _frame(frame: Any, formats: Formats, labels: LabelMap, as_table: bool) -> Any:
    """Convert a pandas table, without an index that only numbers the rows. Unnamed columns make it an array."""
    if frame.ndim == 1 and frame.dtype == object and all(_is_collection(value) for value in frame):
        return _mapping(frame.to_dict(), formats, labels)
    frame = frame.to_frame() if frame.ndim == 1 else frame
    index, names = frame.index, list(frame.columns)
    is_square = len(names) == len(index) and set(names) == set(index)
    numbers_rows = index.name is None and index.dtype.kind == "i"
    is_array = numbers_rows and names == list(range(len(names)))
    if is_array and (not is_square or list(index) == names) and all(dtype.kind in "biuf" for dtype in frame.dtypes):
        return _array(
            frame.to_numpy(float, na_value=np.nan) if frame.isna().any(axis=None) else frame.to_numpy(),
            formats,
            labels,
            as_table,
        )
    if is_array and not is_square:
        return _rows(frame.to_numpy().tolist(), formats, labels, as_table)
    columns = [frame.iloc[:, at] for at in range(len(names))]
    if is_square and not all(isinstance(name, str) for name in names):
        names = [labels.encode(name) for name in names]
    if not numbers_rows or is_square:
        names = [name or "" for name in index.names] + names
        columns = [index.get_level_values(level) for level in range(index.nlevels)] + columns
    cells = [column.astype(object).where(column.notna(), None).tolist() for column in columns]
    return _table(names, cells, formats, labels)


def _scalars(attributes: Mapping[Any, Any]) -> dict[str, Any]:
    return {str(key): value for key, value in attributes.items() if isinstance(value, str | Number)}


def _link(one: Any, other: Any, attributes: Mapping[Any, Any], labels: LabelMap) -> dict[str, Any]:
    return _scalars(attributes) | {"source": labels.encode(one), "target": labels.encode(other)}


def _networkx(graph: Any, labels: LabelMap) -> dict[str, Any]:
    def coordinates(attributes: Mapping[Any, Any]) -> dict[str, Any]:
        position = attributes.get("pos")
        return dict(zip("xyz", position, strict=False)) if isinstance(position, tuple | list | np.ndarray) else {}

    nodes = [coordinates(data) | _scalars(data) | {"id": labels.encode(node)} for node, data in graph.nodes(data=True)]
    links = [_link(u, v, data, labels) for u, v, data in graph.edges(data=True)]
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
    return {"nodes": list(range(data.num_nodes)), "edges": edges, **node_weights, **_direction(edges, formats)}


def _direction(edges: list[Any], formats: Formats) -> dict[str, bool]:
    """The entries of a matrix run one way if some pair has both directions, but they are not symmetric."""
    if not formats.takes_direction:
        return {}
    costs = {(u, v): weight for u, v, *weight in edges if u != v}
    one_way = any((v, u) in costs for u, v in costs) and any(
        costs.get((v, u)) != cost for (u, v), cost in costs.items()
    )
    return {"directed": True} if one_way else {}


def _sparse(matrix: Any, formats: Formats, labels: LabelMap, options: Mapping[str, Any]) -> dict[str, Any]:
    if formats.takes_sets and matrix.ndim == 2:
        return _incidence(matrix.tocsr(), options, labels)
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"graph: an adjacency matrix must be square, and this one is {matrix.shape}")
    matrix = matrix.tocsr().tocoo()  # sums duplicate entries, which is what they mean in SciPy
    return _adjacency(matrix.shape[0], matrix.row, matrix.col, matrix.data, not (matrix != matrix.T).nnz, formats)


def _adjacency(size: int, rows: Any, columns: Any, values: Any, symmetric: bool, formats: Formats) -> dict[str, Any]:
    """Convert matrix entries to edges, keeping only the upper triangle of a symmetric matrix.

    An asymmetric matrix keeps both directions, and the reader reports how it treats them.
    """
    kept = ((rows <= columns) | (not symmetric)) & ((values != 0) | (formats.takes_places))
    kept &= np.isfinite(values) | (not formats.takes_places)
    edges = list(zip(rows[kept].tolist(), columns[kept].tolist(), values[kept].astype(float).tolist(), strict=True))
    return {"nodes": list(range(size)), "edges": edges, **_direction(edges, formats)}


def _incidence(matrix: Any, options: Mapping[str, Any], labels: LabelMap) -> dict[str, Any]:
    """Convert a sparse matrix of 0 and 1 whose columns are the sets, unless `sets_in` says otherwise."""
    if not np.isin(matrix.data, (0, 1)).all():
        raise InputError("graph: a matrix of sets and elements holds only 0 and 1")
    by_set = ((matrix if options.get("sets_in") == "rows" else matrix.T) != 0).tocsr()
    members = np.split(by_set.indices, by_set.indptr[1:-1])
    return {"sets": {labels.encode(at): row for at, row in enumerate(members)}, "nodes": list(range(by_set.shape[1]))}


def _array(array: np.ndarray, formats: Formats, labels: LabelMap, as_table: bool) -> Any:
    """Convert an array: a square one is a matrix, and one with two or three columns holds points or edges.

    A 2 by 2 or 3 by 3 array could be either. It is rejected unless its diagonal is zero and, for a problem on graphs,
    it is symmetric.
    """
    if array.dtype.names:
        return _table(array.dtype.names, (array[name].tolist() for name in array.dtype.names), formats, labels)
    if array.ndim == 2 and (
        as_table or formats.takes_sets or (array.dtype == object and len(array) == array.shape[1] > 3)
    ):
        return _table(None, array.T.tolist(), formats, labels)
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


def _rows(rows: list[Any], formats: Formats, labels: LabelMap, as_table: bool) -> Any:
    """Convert a list of records, sets, rows of a matrix, points (pairs of numbers, if they are taken) or edges."""
    rows = [row._asdict() if hasattr(row, "_asdict") and len(row) > 3 else row for row in rows]
    if rows and all(isinstance(row, Mapping) for row in rows):
        return [_cell(row, formats, labels) for row in rows]
    if rows and all(map(_is_collection, rows)):
        if formats.takes_sets:
            labels.elements = None if as_table else LabelMap()
            return [_labels(row, labels.elements or labels) for row in rows]
        if (
            as_table
            or _is_matrix(rows)
            or (formats.takes_places and all(map(_is_place, rows)) and len({row[0] for row in rows}) == len(rows) > 2)
        ):
            return [[_cell(value, formats, labels) for value in row] for row in rows]
        if all(len(row) == 3 and isinstance(list(row)[2], Mapping) for row in rows):
            return {"links": [_link(u, v, data, labels) for u, v, data in rows]}
    pairs = all(hasattr(row, "__len__") and len(row) == 2 and all(isinstance(v, Number) for v in row) for row in rows)
    return {"points": rows} if formats.takes_places and pairs else {"edges": _edges(rows, labels)}


def _is_collection(value: Any) -> bool:
    return isinstance(value, Collection) and not isinstance(value, str | bytes)


def _is_place(row: Any) -> bool:
    """Whether a row is a name and two coordinates, or three coordinates of which the first is no whole number."""
    if not isinstance(row, list | tuple) or len(row) != 3 or not all(isinstance(value, Number) for value in row[1:]):
        return False
    return isinstance(row[0], str) or (isinstance(row[0], float) and not row[0].is_integer())


def _is_matrix(rows: list[Any]) -> bool:
    """Whether rows are too long to be edges, or are three rows with a zero diagonal, which the reader asks about."""
    if any(isinstance(row, Set | Mapping) for row in rows[:3]):
        return False
    if len(rows) == 3 and all(len(row) == 3 and not isinstance(row, tuple) for row in rows):
        return all(row[at] in (0, None, np.inf) for at, row in enumerate(rows))
    return (
        len(rows) > 3 and max(map(len, rows)) in (len(rows) - 1, len(rows), len(rows) + 1) and max(map(len, rows)) > 3
    )


def _mapping(graph: Mapping[Any, Any], formats: Formats, labels: LabelMap) -> Any:
    """Convert a request's `graph`, weights by edge, or a mapping from names to neighbours, points, sets or columns."""
    values = list(graph.values())
    if not all(map(_is_collection, values)) and all(isinstance(key, tuple) for key in graph):
        edges = _edges([(*edge, weight) for edge, weight in graph.items()], labels)
        differ = any(graph.get(edge[::-1], weight) != weight for edge, weight in graph.items())
        return {"edges": edges, "directed": differ and formats.takes_direction}
    holds_objects = any(isinstance(value, list) and value and isinstance(value[0], Mapping) for value in values)
    if _FIELDS & set(graph) and not holds_objects:
        return _fields(graph, labels)
    if holds_objects or not all(
        map(_is_collection, values)
    ):  # parsed JSON, such as GeoJSON or a routing service's reply
        return {str(key): value for key, value in graph.items()}
    items = labels.elements = LabelMap() if formats.takes_sets else None
    keys = [str(labels.encode(key)) for key in graph]
    if not formats.takes_sets and all(_are_weighted_neighbors(value, graph) for value in values):
        values = [dict(value) for value in values]
    return dict(zip(keys, (_items(value, items or labels) for value in values), strict=True))


def _are_weighted_neighbors(items: Any, nodes: Mapping[Any, Any]) -> bool:
    """Whether `items` lists (neighbour, weight) pairs, and not neighbours that are themselves pairs."""
    return isinstance(items, list) and all(
        isinstance(item, tuple)
        and len(item) == 2
        and isinstance(item[1], Number)
        and item not in nodes
        and item[0] in nodes
        for item in items
    )


def _items(given: Any, labels: LabelMap) -> Any:
    """Encode the labels in a collection, or the keys of a mapping. Floats are coordinates or weights, not labels."""
    if isinstance(given, Mapping):
        return {
            str(labels.encode(key)): _items(value, labels) if _is_collection(value) else value
            for key, value in given.items()
        }
    return [item if item is None or isinstance(item, float | list) else labels.encode(item) for item in _ordered(given)]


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


def _ordered(given: Any) -> Any:
    if isinstance(given, Set):  # a set's iteration order can differ between runs
        return sorted(given, key=repr)
    return given.tolist() if hasattr(given, "tolist") else given


def _labels(given: Any, labels: LabelMap) -> Any:
    """Encode a collection of labels. Any other value is returned unchanged, for the reader to reject."""
    given = _ordered(given)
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
