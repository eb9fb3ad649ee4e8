"""Converts Python's own lists, dicts and sets to documents for the readers, and encodes the labels in them."""

from collections.abc import Collection, Iterable, Mapping, Set
from numbers import Integral, Number
from typing import Any

import numpy as np

from greedyq.problems.array_files import Edges, is_numbers
from greedyq.problems.errors import InputError, quoted
from greedyq.problems.formats import Formats
from greedyq.service.sdk.labels import LabelMap

_FIELDS = {"edges", "nodes", "node_weights", "points", "matrix", "sets"}  # any of these marks a request's `graph`


def from_rows(rows: list[Any], formats: Formats, labels: LabelMap, as_table: bool) -> Any:
    """Convert a list of records, sets, rows of a matrix, points (pairs of numbers, if they are taken) or edges."""
    of_each_type = list(dict(zip(map(type, rows), rows, strict=True)).values())
    if rows and all(isinstance(row, Mapping) for row in of_each_type):
        return [_cell(row, formats, labels) for row in rows]
    if rows and all(map(is_collection, of_each_type)):
        if formats.or_graph and not as_table and all(isinstance(row, tuple) and len(row) == 2 for row in rows):
            return {"edges": edge_rows(rows, labels)}
        if formats.takes_sets and not as_table:
            if any(isinstance(row, Set) for row in of_each_type):
                return _fields({"sets": dict(enumerate(rows))}, labels)
            labels.elements = LabelMap()
            return [_labels(row, labels.elements) for row in rows]
        are_places = formats.takes_places and all(map(_is_place, rows)) and len({row[0] for row in rows}) == len(rows)
        is_square = formats.takes_terms and len(rows) == max(map(len, rows))
        if as_table or is_square or _is_matrix(rows) or (are_places and len(rows) > 2):
            return [[_cell(value, formats, labels) for value in row] for row in rows]
        if all(len(row) == 3 and isinstance(list(row)[2], Mapping) for row in rows):
            return {"links": [link(u, v, data, labels) for u, v, data in rows]}
    pairs = all(hasattr(row, "__len__") and len(row) == 2 and all(isinstance(v, Number) for v in row) for row in rows)
    return {"points": rows} if formats.takes_places and pairs else {"edges": edge_rows(rows, labels)}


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
    width = max(map(len, rows))
    return min(width, len(rows)) > 3 and abs(width - len(rows)) <= 1


def from_mapping(graph: Mapping[Any, Any], formats: Formats, labels: LabelMap) -> Any:
    """Convert a request's `graph`, weights by edge, or a mapping from names to neighbours, points, sets or columns."""
    values = list(graph.values())
    if not all(map(is_collection, values)) and all(isinstance(key, tuple) for key in graph):
        edges = edge_rows([(*edge, weight) for edge, weight in graph.items()], labels)
        if formats.takes_probabilities:  # the reader tells the direction, and says what it chose
            return {"edges": edges}
        differ = any(graph.get(edge[::-1], weight) != weight for edge, weight in graph.items())
        return {"edges": edges, "directed": differ and formats.takes_direction}
    holds_objects = any(isinstance(value, list) and value and isinstance(value[0], Mapping) for value in values)
    if _FIELDS & set(graph) and not holds_objects:
        return _fields(graph, labels)
    if holds_objects or not all(map(is_collection, values)):  # parsed JSON, such as GeoJSON
        return {str(key): value.tolist() if isinstance(value, np.ndarray) else value for key, value in graph.items()}
    items = labels.elements = LabelMap() if formats.takes_sets else None
    keys = [str(labels.encode(key)) for key in graph]
    if not formats.takes_sets and all(_are_weighted_neighbors(value, graph) for value in values):
        values = [dict(value) for value in values]
    return dict(zip(keys, (_items(value, items or labels, () if items else graph) for value in values), strict=True))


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


def _items(given: Any, labels: LabelMap, names: Collection[Any]) -> Any:
    """Encode the labels in a collection, or the keys of a mapping. `names` are the keys of the outermost mapping."""
    if isinstance(given, Mapping):
        return {
            str(labels.encode(key)): _items(value, labels, names) if is_collection(value) else value
            for key, value in given.items()
        }

    def is_label(item: Any) -> bool:
        if isinstance(item, Number):  # a fraction is a coordinate or a weight, and 7 is no second label beside "7"
            return isinstance(item, Integral) and str(item) not in names
        return item is not None and not isinstance(item, list)

    return [labels.encode(item) if is_label(item) else item for item in _ordered(given)]


def _fields(graph: Mapping[str, Any], labels: LabelMap) -> dict[str, Any]:
    """Convert a dict that has the fields of a JSON request's `graph`."""
    document = dict(graph)
    if isinstance(sets := graph.get("sets"), Mapping):
        elements = labels.elements = LabelMap()
        document["sets"] = {str(labels.encode(name)): _labels(members, elements) for name, members in sets.items()}
        if hasattr(costs := graph.get("costs"), "items"):
            document["costs"] = {str(labels.encode(name)): cost for name, cost in dict(costs).items()}  # type: ignore[arg-type]
        if hasattr(values := graph.get("values"), "items"):
            document["values"] = {str(elements.encode(name)): value for name, value in dict(values).items()}  # type: ignore[arg-type]
        labels = elements
    if (nodes := graph.get("nodes")) is not None:
        document["nodes"] = _labels(nodes, labels)
    if graph.get("edges") is not None:
        document["edges"] = edge_field(graph["edges"], labels)
    return document


def from_columns(header: Iterable[Any] | None, columns: Iterable[Any], formats: Formats, labels: LabelMap) -> Any:
    """Write a table column by column, so that each column keeps its type."""

    def written(column: Any) -> Any:
        if isinstance(column, np.ndarray) or {*map(type, column)} <= {str, int, float}:
            return column
        return [_cell(value, formats, labels) for value in column]

    cells = list(map(written, columns))
    return {"header": None if header is None else [str(name) for name in header], "columns": cells}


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


def link(one: Any, other: Any, attributes: Mapping[Any, Any], labels: LabelMap) -> dict[str, Any]:
    return scalars(attributes) | {"source": labels.encode(one), "target": labels.encode(other)}


def scalars(attributes: Mapping[Any, Any]) -> dict[str, Any]:
    return {str(key): value for key, value in attributes.items() if isinstance(value, str | Number)}


def edge_field(edges: Any, labels: LabelMap) -> Edges | list[list[Any]]:
    """An array of numbers stays an array, unless other labels could have the same text as one of its integers."""
    if not is_numbers(edges, 2) or edges.shape[1] not in (2, 3):
        return edge_rows(edges, labels)
    ends = edges[:, :2]
    if ends.dtype.kind == "f":
        if not ((ends == np.rint(ends)) & (np.abs(ends) < np.float64(2**63))).all():
            raise InputError("graph: the first two columns of an array of edges must be whole numbers")
        ends = ends.astype(np.int64)
    arrays = Edges(ends, edges[:, 2] if edges.shape[1] == 3 else None)
    return arrays if labels.are_integers else edge_rows(arrays.as_rows(), labels)


def edge_rows(edges: Any, labels: LabelMap) -> list[list[Any]]:
    rows = []
    for index, edge in enumerate(edges.tolist() if hasattr(edges, "tolist") else edges):
        if isinstance(edge, str) or not hasattr(edge, "__len__") or len(edge) not in (2, 3):
            raise InputError(f"graph.edges[{index}]: expected (u, v) or (u, v, weight), not {quoted(edge)}")
        one, other, *weight = edge
        rows.append([labels.encode(one), labels.encode(other), *weight])
    return rows


def _labels(given: Any, labels: LabelMap) -> Any:
    """Encode a collection of labels. Any other value is returned unchanged, for the reader to reject."""
    given = _ordered(given)
    return list(map(labels.encode, given)) if isinstance(given, Iterable) and not isinstance(given, str) else given


def _ordered(given: Any) -> Any:
    if isinstance(given, Set):  # a set's iteration order can differ between runs
        return sorted(given, key=repr)
    return given.tolist() if hasattr(given, "tolist") else given


def is_collection(value: Any) -> bool:
    return isinstance(value, Collection) and not isinstance(value, str | bytes)
