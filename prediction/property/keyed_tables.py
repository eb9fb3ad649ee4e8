"""Reads graphs from a table of edges and perhaps one of nodes, whose rows say which graph they belong to."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd

from greedyq.prediction.property.graphs import Attributes, Graphs
from greedyq.prediction.tables import Rows, read_rows
from greedyq.problems.errors import InputError, quoted

GRAPH_NAMES = "graph", "graph id"
_NODE_ROLES = {"graph": GRAPH_NAMES, "node": ("node", "node id", "id")}
_EDGE_ROLES = {
    "graph": GRAPH_NAMES,
    "source": ("source", "from", "src", "u"),
    "target": ("target", "to", "dst", "v"),
}


def read_keyed(listed: Rows, nodes: Any, edges: Any) -> Graphs:
    """Return the graph of each row of `listed`. The other tables may hold more graphs, and any attribute columns."""
    if edges is None:
        raise InputError("nodes= needs edges= too")
    names = pd.Index(_keys(listed, "graph"))
    if names.has_duplicates:
        row = int(names.duplicated().argmax())
        raise InputError(f"{listed.place(row)}: the graph {quoted(names[row])} is listed twice")
    with _naming("edges"):
        edge_rows = read_rows(edges, _EDGE_ROLES)
        edge_graph, kept_edges = _grouped(edge_rows, names)
        ends = np.column_stack([_keys(edge_rows, role)[kept_edges] for role in ("source", "target")])
        ends_index = pd.MultiIndex.from_arrays([edge_graph.repeat(2), ends.ravel()])
        edge_attributes = _attributes(edge_rows, kept_edges)
    index, node_attributes = ends_index.unique(), Attributes()
    if nodes is not None:
        with _naming("nodes"):
            index, node_attributes = _read_nodes(read_rows(nodes, _NODE_ROLES), names)
    if ((found := index.get_indexer(ends_index)) < 0).any():
        end = int(found.argmin())
        where = edge_rows.place(kept_edges[end // 2])
        raise InputError(f"edges: {where}: the node {quoted(ends.flat[end])} is not among its graph's nodes")
    sizes = np.bincount(np.asarray(index.get_level_values(0), np.int64), minlength=len(names))
    counts = np.bincount(edge_graph, minlength=len(names))
    return Graphs(sizes, counts, found.reshape(-1, 2).astype(np.int64), node_attributes, edge_attributes)


def _read_nodes(rows: Rows, names: pd.Index) -> tuple[pd.MultiIndex, Attributes]:
    graph, kept = _grouped(rows, names)
    index = pd.MultiIndex.from_arrays([graph, _keys(rows, "node")[kept]])
    if index.has_duplicates:
        at = int(index.duplicated().argmax())
        raise InputError(f"{rows.place(kept[at])}: the node {quoted(index[at][1])} is listed twice in its graph")
    return index, _attributes(rows, kept)


def _keys(rows: Rows, role: str) -> np.ndarray:
    """The labels as text, so that they match between tables of which only one has numbers alone."""
    codes, distinct = pd.factorize(rows.labels(role))
    return distinct.astype(str).astype(object)[codes]


def _grouped(rows: Rows, names: pd.Index) -> tuple[np.ndarray, np.ndarray]:
    """Return the graph and the index of each row that belongs to one of `names`, in the graphs' order."""
    graph = names.get_indexer(_keys(rows, "graph"))
    kept = np.argsort(graph, kind="stable")[(graph < 0).sum() :]
    return graph[kept], kept


def _attributes(rows: Rows, kept: np.ndarray) -> Attributes:
    table, found = rows.table, {}
    for column, name in enumerate(table.header or ()):
        if name and column not in rows.columns.values() and not table.is_empty(column):
            if table.is_numeric(column):
                found[name.casefold()] = table.numbers([column], None, {"": np.nan}).ravel()[kept]
            else:
                found[name.casefold()] = np.array([cell.strip() or None for cell in table.texts([column])[kept, 0]])
    return found


@contextmanager
def _naming(table: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{table}: {error}") from error
