"""Converts graphs from other libraries to documents for the readers, without importing those libraries."""

import json
from collections.abc import Hashable, Iterable, Mapping, Set
from numbers import Number
from typing import Any

import numpy as np

from greedyq.problems import array_files
from greedyq.problems.array_files import Edges, is_numbers
from greedyq.problems.errors import InputError
from greedyq.problems.formats import Formats
from greedyq.service.sdk.containers import (
    edge_field,
    from_columns,
    from_mapping,
    from_rows,
    is_collection,
    link,
    scalars,
)
from greedyq.service.sdk.labels import LabelMap
from greedyq.service.sdk.quadratic import from_dimod, from_terms

_TABLE_OPTIONS = "header", "source", "target", "x", "latitude", "set", "element"


def as_file(graph: Any, formats: Formats, labels: LabelMap, options: Mapping[str, Any]) -> bytes:
    """Serialize a graph as JSON, or as safetensors if it has arrays. `labels` records how its labels were encoded."""
    document = _document(graph, formats, labels, options)
    arrays: dict[str, np.ndarray] = {}
    if isinstance(document, dict):
        document, arrays = array_files.split(document)
    text = json.dumps(document, default=_plain).encode()
    return array_files.pack(text, arrays) if arrays else text


def _document(graph: Any, formats: Formats, labels: LabelMap, options: Mapping[str, Any]) -> Any:
    import narwhals as nw  # imported late, because a file does not need it

    # An array or a list is a table like any other once the options say how to read it.
    as_table = options.get("format") in ("edge_list", "points", "matrix", "sets")
    as_table |= any(options.get(name) is not None for name in _TABLE_OPTIONS)
    if hasattr(graph, "to_numpy_vectors"):
        return from_dimod(graph, labels)
    if formats.takes_terms and not as_table and (terms := from_terms(graph, labels)):
        return terms
    if nw.dependencies.is_pandas_dataframe(graph) or nw.dependencies.is_pandas_series(graph):  # these have an index
        return _frame(graph, formats, labels, as_table)
    if isinstance(frame := nw.from_native(graph, pass_through=True), nw.DataFrame | nw.LazyFrame):
        table = frame.lazy().collect()
        if table.columns == [f"column_{at}" for at in range(table.shape[1])]:  # Polars' names for an array's columns
            return from_rows(list(map(list, table.rows())), formats, labels, as_table)
        return from_columns(table.columns, map(_narwhals_cells, table.iter_columns()), formats, labels)
    if hasattr(graph, "is_multigraph"):
        return _node_link(graph.nodes(data=True), graph.edges(data=True), graph.is_directed(), graph.graph, labels)
    if hasattr(graph, "get_edgelist"):
        return _igraph(graph, labels)
    if hasattr(graph, "weighted_edge_list"):
        return _rustworkx(graph, labels)
    if hasattr(graph, "edge_index"):
        return _geometric(graph, formats)
    if hasattr(graph, "tocoo"):
        return _sparse(graph, formats, labels, options)
    if hasattr(graph, "__array__"):
        graph = np.ma.filled(graph.astype(float), np.nan) if isinstance(graph, np.ma.MaskedArray) else graph
        return _array(np.asarray(_plain(graph) if hasattr(graph, "detach") else graph), formats, labels, as_table)
    if isinstance(graph, Mapping) and not isinstance(graph, Set):  # NetworkX's view of the edges is both
        return from_mapping(graph, formats, labels)
    if isinstance(graph, Iterable):
        return from_rows(list(graph), formats, labels, as_table)
    raise InputError(f"graph: a {type(graph).__name__} is not a graph, an array, an edge list or a path")


def _plain(value: Any) -> Any:
    """Convert a value that JSON lacks, such as an array, a tensor or a Decimal."""
    if isinstance(value, complex | np.complexfloating):
        raise InputError(f"graph: {value} is a complex number")
    if hasattr(value, "tolist") and not isinstance(value, np.longdouble):  # that one's `tolist` returns itself
        return value.tolist()
    return float(value) if isinstance(value, Number) else str(value)  # type: ignore[arg-type]


def _narwhals_cells(column: Any) -> Any:
    is_plain = (column.dtype.is_integer() or column.dtype.is_float()) and not column.null_count()
    return cells if is_plain and is_numbers(cells := column.to_numpy(), 1) else column.to_list()


def _pandas_cells(column: Any) -> Any:
    if isinstance(column.dtype, np.dtype) and is_numbers(cells := column.to_numpy(), 1) and column.notna().any():
        return cells
    return column.astype(object).where(column.notna(), None).tolist()


def _frame(frame: Any, formats: Formats, labels: LabelMap, as_table: bool) -> Any:
    """Convert a pandas table, without an index that only numbers the rows. Unnamed columns make it an array."""
    if frame.ndim == 1 and frame.dtype == object and all(is_collection(value) for value in frame):
        return from_mapping(frame.to_dict(), formats, labels)
    frame = frame.to_frame() if frame.ndim == 1 else frame
    index, names = frame.index, list(frame.columns)
    is_square = len(names) == len(index) and {*map(str, names)} == {*map(str, index)}
    # Where a row may be a place or a set, an index of ids has its labels. Those of edges are not needed.
    may_have_labels = formats.takes_places or (formats.takes_sets and all(isinstance(name, str) for name in names))
    has_ids = may_have_labels and index.is_unique and not np.array_equal(index, np.arange(len(index)))
    numbers_rows = index.name is None and index.dtype.kind == "i" and not has_ids
    is_array = numbers_rows and names == list(range(len(names)))
    if is_array and (not is_square or list(index) == names) and all(dtype.kind in "biuf" for dtype in frame.dtypes):
        array = frame.to_numpy(float, na_value=np.nan) if frame.isna().any(axis=None) else frame.to_numpy()
        return _array(array, formats, labels, as_table)
    if (
        has_ids
        and not is_square
        and not as_table
        and names in ([0, 1], [0, 1, 2])
        and all(dtype.kind in "if" for dtype in frame.dtypes)
    ):
        return {"points": frame.to_numpy(), "nodes": list(map(labels.encode, index))}
    if is_array and not is_square:
        return from_rows(frame.to_numpy().tolist(), formats, labels, as_table)
    columns = [frame.iloc[:, at] for at in range(len(names))]
    if is_square and not all(isinstance(name, str) for name in names):
        names = [labels.encode(name) for name in names]
    if not numbers_rows or is_square:
        names = [name or "" for name in index.names] + names
        columns = [index.get_level_values(level) for level in range(index.nlevels)] + columns
    cells = list(map(_pandas_cells, columns))
    if hasattr(crs := getattr(frame, "crs", None), "to_string") and "crs" not in names:  # GeoPandas
        return from_columns([*names, "crs"], [*cells, [crs.to_string()] * len(frame)], formats, labels)  # type: ignore[union-attr]
    return from_columns(names, cells, formats, labels)


def _node_link(
    nodes: Iterable[Any], edges: Iterable[Any], directed: bool, about: Mapping[Any, Any], labels: LabelMap
) -> dict[str, Any]:
    """Convert `nodes` as (label, attributes) and `edges` as (u, v, attributes). `about` has the graph's attributes."""

    def coordinates(attributes: Mapping[Any, Any]) -> dict[str, Any]:
        position = attributes.get("pos")
        return dict(zip("xyz", position, strict=False)) if isinstance(position, tuple | list | np.ndarray) else {}

    return {
        "directed": directed,
        "graph": scalars(about) | ({"crs": str(about["crs"])} if about.get("crs") else {}),
        "nodes": [coordinates(data) | scalars(data) | {"id": labels.encode(node)} for node, data in nodes],
        "links": [link(u, v, data, labels) for u, v, data in edges],
    }


def _igraph(graph: Any, labels: LabelMap) -> dict[str, Any]:
    """Vertices are labelled by their `name`, or else by their index."""
    attributes = [vertex.attributes() for vertex in graph.vs]
    names = _names_or_indices([given.get("name") for given in attributes], range(graph.vcount()))
    for name, given in zip(names, attributes, strict=True):
        if given.get("name") == name:
            del given["name"]
    edges = [(names[edge.source], names[edge.target], edge.attributes()) for edge in graph.es]
    about = {name: graph[name] for name in graph.attributes()}
    return _node_link(zip(names, attributes, strict=True), edges, graph.is_directed(), about, labels)


def _rustworkx(graph: Any, labels: LabelMap) -> dict[str, Any]:
    """A node's payload is its label or its attributes, and an edge's is its weight or its attributes."""
    payloads = dict(zip(graph.node_indices(), graph.nodes(), strict=True))
    names = dict(zip(payloads, _names_or_indices(list(payloads.values()), payloads), strict=True))
    nodes = [(names[at], data if isinstance(data, Mapping) else {}) for at, data in payloads.items()]
    edges = [
        (
            names[u],
            names[v],
            data if isinstance(data, Mapping) else {"weight" if isinstance(data, Number) else "data": data},
        )
        for u, v, data in graph.weighted_edge_list()
    ]
    about = graph.attrs if isinstance(graph.attrs, Mapping) else {}
    return _node_link(nodes, edges, hasattr(graph, "in_degree"), about, labels)


def _names_or_indices(names: list[Any], indices: Iterable[int]) -> list[Any]:
    are_labels = all(name is not None and isinstance(name, Hashable) for name in names)
    return names if are_labels and len(set(names)) == len(names) else list(indices)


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


def _direction(edges: Iterable[Any], formats: Formats) -> dict[str, bool]:
    """The entries of a matrix run one way if some pair has both directions, but they are not symmetric."""
    if not formats.takes_direction:
        return {}
    costs = {(u, v): weight for u, v, *weight in edges if u != v}
    if formats.takes_probabilities:
        return {"directed": any(costs.get((v, u)) != cost for (u, v), cost in costs.items())}
    one_way = any((v, u) in costs for u, v in costs) and any(
        costs.get((v, u)) != cost for (u, v), cost in costs.items()
    )
    return {"directed": True} if one_way else {}


def _sparse(matrix: Any, formats: Formats, labels: LabelMap, options: Mapping[str, Any]) -> dict[str, Any]:
    if formats.takes_sets and matrix.ndim == 2 and not (formats.or_graph and options.get("format") == "matrix"):
        if formats.or_graph and matrix.shape[0] == matrix.shape[1] and not options.get("sets_in"):
            raise InputError('graph: a square matrix could hold sets or a graph; set sets_in=, or format="matrix"')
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
    edges = Edges(np.column_stack([rows[kept], columns[kept]]), values[kept].astype(float))
    document = {"nodes": np.arange(size), "edges": edges if kept.any() else []}
    if formats.takes_probabilities:
        return document | {"directed": not symmetric}
    return document if symmetric or not formats.takes_direction else document | _direction(edges.as_rows(), formats)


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
        return from_columns(array.dtype.names, (array[name].tolist() for name in array.dtype.names), formats, labels)
    has_gaps = array.dtype == object and array.ndim == 2 and len(array) == array.shape[1] > 3
    if array.ndim == 2 and (as_table or formats.takes_sets or has_gaps):
        is_plain = is_numbers(array, 2) and not np.isnan(array).any()
        return from_columns(None, array.T if is_plain else array.T.tolist(), formats, labels)
    if array.ndim != 2 or array.shape[1] not in (2, 3, len(array)):
        raise InputError(f"graph: an array must be square, or have two or three columns, and this one is {array.shape}")
    numeric = array.dtype.kind in "biuf"
    if numeric and array.shape[0] == array.shape[1]:
        has_diagonal = np.nan_to_num(array.diagonal(), posinf=0).any()
        if formats.takes_terms:
            return from_terms(array, labels)
        if len(array) in (2, 3) and (has_diagonal or (not formats.takes_places and (array != array.T).any())):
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
    return {"edges": edge_field(array, labels)}
