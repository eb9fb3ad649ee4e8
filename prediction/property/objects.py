"""Converts one graph, from NetworkX, PyTorch Geometric, JSON or a file. It needs nothing of the extra."""

import io
from collections.abc import Iterable, Mapping
from numbers import Real
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np

from greedyq.prediction.property.graphs import OneGraph
from greedyq.prediction.tables import read_file
from greedyq.problems.errors import InputError, quoted, warn_caller
from greedyq.problems.limits import Limits
from greedyq.problems.readers import detect, json_values
from greedyq.problems.readers.options import ReadOptions
from greedyq.problems.readers.text import unpack
from greedyq.problems.registry import PROBLEMS

# Our own readers keep one number for each node and edge. NetworkX keeps every attribute in these formats.
_NETWORKX_READERS = {"graphml": nx.read_graphml, "gexf": nx.read_gexf, "gml": lambda file: nx.read_gml(file, "id")}


def is_graph(value: Any) -> bool:
    """Whether this is one NetworkX or PyG graph. A PyG data set has `edge_index` too, but not as part of its class."""
    return isinstance(value, nx.Graph) or hasattr(type(value), "edge_index")


def convert(graph: Any) -> OneGraph:
    if isinstance(graph, nx.Graph):
        return _from_items(graph.nodes(data=True), graph.edges(data=True), graph.is_directed())
    if is_graph(graph):
        return _from_geometric(graph)
    if isinstance(graph, Mapping):
        return _from_json(graph)
    raise InputError(f"{quoted(graph)} is not a NetworkX or PyG graph, a graph in JSON, or a file's name")


def as_json(graph: OneGraph) -> dict[str, Any]:
    """Return a document in NetworkX's node-link form, which `convert` reads back."""

    def records(attributes: dict[str, Any], count: int) -> list[dict[str, Any]]:
        return [{name: values[at] for name, values in attributes.items()} for at in range(count)]

    nodes, edges = records(graph.node_attributes, graph.size), records(graph.edge_attributes, len(graph.edges))
    return {
        "directed": graph.directed,
        "nodes": [node | {"id": at} for at, node in enumerate(nodes)],
        "edges": [edge | {"source": int(u), "target": int(v)} for (u, v), edge in zip(graph.edges, edges, strict=True)],
    }


def read_graph(path: Path) -> OneGraph:
    """Read a file in any format that `greedyq solve` reads for a graph."""
    data = unpack(read_file(path), Limits())
    if data.lstrip().startswith(b"{") and "nodes" in (document := json_values.load(data, Limits())):
        return _from_json(document)
    if reader := _NETWORKX_READERS.get(path.name.lower().removesuffix(".gz").rpartition(".")[2]):
        try:
            return convert(reader(io.BytesIO(data)))
        except (nx.NetworkXError, SyntaxError, ValueError, KeyError) as error:
            raise InputError(f"{quoted(path.name)} could not be read: {quoted(str(error))}") from error
    source = detect.read_file(data, ReadOptions(PROBLEMS["max_cut"]))
    if source.edges is None:
        raise InputError(f"{quoted(path.name)} gives {source.kind}, and not edges")
    warn_caller(f"{quoted(path.name)}: {warning}" for warning in source.warnings)
    nodes, edges = ({} if values is None else {"weight": values} for values in (source.node_weights, source.weights))
    return OneGraph(len(source.labels), source.edges, nodes, edges, bool(source.directed))


def _from_items(nodes: Iterable[Any], edges: Iterable[Any], directed: bool) -> OneGraph:
    """`nodes` has (name, attributes) pairs, and `edges` has (name, name, attributes). An edge may add nodes."""
    attributes, edges = dict(nodes), list(edges)
    index = {name: at for at, name in enumerate(attributes)}
    ends = [(index.setdefault(u, len(index)), index.setdefault(v, len(index))) for u, v, _ in edges]
    of_nodes = _columns([attributes.get(name, {}) for name in index])
    return OneGraph(len(index), ends, of_nodes, _columns([edge[2] for edge in edges]), directed)


def _columns(records: list[Mapping[Any, Any]]) -> dict[str, list[Any]]:
    """Gather each attribute that is text or a number. A vector gives a column for each of its entries."""
    columns: dict[str, list[Any]] = {}
    for at, record in enumerate(records):
        for name, value in record.items():
            value = value.tolist() if hasattr(value, "tolist") else value
            entries = enumerate(value) if isinstance(value, list | tuple) else [(None, value)]
            for index, entry in entries:
                if isinstance(entry, str | Real):
                    if (column := f"{name}" if index is None else f"{name}[{index}]") not in columns:
                        columns[column] = [None] * len(records)
                    columns[column][at] = entry
    return columns


def _from_json(document: Mapping[str, Any]) -> OneGraph:
    """Nodes are names, or objects with an `id`. Edges are lists `[u, v]` or `[u, v, weight]`, or objects."""

    def name(value: Any) -> Any:
        return tuple(value) if isinstance(value, list) else value

    def split(item: Any, keys: tuple[str, ...]) -> tuple[Any, ...]:
        return *(name(item[key]) for key in keys), {key: value for key, value in item.items() if key not in keys}

    def edge(item: Any) -> tuple[Any, ...]:
        if not isinstance(item, Mapping):
            item = dict(zip(("source", "target", "weight"), item, strict=False))
        return split(item, ("source", "target"))

    try:
        nodes = [
            split(node, ("id",)) if isinstance(node, Mapping) else (node, {}) for node in document.get("nodes", ())
        ]
        edges = map(edge, document["links" if "links" in document else "edges"])
        return _from_items(nodes, edges, bool(document.get("directed")))
    except (KeyError, TypeError) as error:
        raise InputError("a graph in JSON has `edges`, each with a source and a target, and perhaps `nodes`") from error


def _from_geometric(graph: Any) -> OneGraph:
    """The graph is undirected if it lists every edge both ways."""
    arcs = np.zeros((0, 2), np.int64) if graph.edge_index is None else graph.edge_index.cpu().numpy().T
    size = int(graph.num_nodes or 0)
    if len(arcs) and not 0 <= arcs.min() <= arcs.max() < size:
        raise InputError(f"edge_index names a node that is not among the graph's {size}")
    directed = not np.array_equal(np.sort(arcs @ [size, 1]), np.sort(arcs @ [1, size]))
    kept = directed | (arcs[:, 0] <= arcs[:, 1])

    def columns(names: tuple[str, ...], rows: Any) -> dict[str, list[Any]]:
        found: dict[str, list[Any]] = {}
        for name in names:
            if (tensor := getattr(graph, name, None)) is not None and len(values := tensor.detach().cpu().numpy()):
                parts = values.reshape(len(values), -1)[rows].T.tolist()
                found |= {name: parts[0]} if values.ndim == 1 else {f"{name}[{at}]": p for at, p in enumerate(parts)}
        return found

    nodes = columns(("x", "z", "node_type"), slice(None))
    return OneGraph(size, arcs[kept], nodes, columns(("edge_attr", "edge_weight", "edge_type"), kept), directed)
