"""Graphs whose nodes and edges carry named attributes: GraphML, GML and node-link JSON."""

import io
import re
import warnings
from collections.abc import Callable
from itertools import accumulate
from typing import Any

import networkx as nx
import numpy as np
from defusedxml import DefusedXmlException
from defusedxml.ElementTree import ParseError, iterparse

from greedyq.problems.errors import InputError, quoted
from greedyq.problems.kernels.arrays import Reals, indices
from greedyq.problems.readers import columns, numbers
from greedyq.problems.readers.json_values import as_list, as_numbers, require_types
from greedyq.problems.readers.labels import typed_labels
from greedyq.problems.readers.options import ReadOptions
from greedyq.problems.source import Source

Attributes = dict[str, Any]


def read_graphml(data: bytes, options: ReadOptions) -> Source:
    text = re.sub(r"\A\s*<\?xml[^>]*>", "", data.decode())  # the data is UTF-8 by now, whatever it declares
    _check_xml(text, options)
    graph = _parse("GraphML", lambda: nx.parse_graphml(text, force_multigraph=True))
    nodes = {node: graph.graph["node_default"] | attributes for node, attributes in graph.nodes(data=True)}
    edges = [(u, v, graph.graph["edge_default"] | attributes) for u, v, attributes in graph.edges(data=True)]
    return _build_source("graphml", nodes, edges, graph.is_directed(), options)


def _check_xml(text: str, options: ReadOptions) -> None:
    """Refuse XML entities and input over the limits, before NetworkX builds the whole tree in memory.

    Also refuse what NetworkX might not report: a repeated edge id, a missing id or endpoint, or a second graph.
    """
    depth, counts, edge_ids = 0, {"graph": 0, "node": 0, "edge": 0}, set()
    try:
        for event, element in iterparse(io.StringIO(text), ("start", "end")):
            depth += 1 if event == "start" else -1
            options.limits.check_nesting(depth)
            if event == "end" and (tag := element.tag.rpartition("}")[2]) in counts:
                counts[tag] += 1
                options.limits.check(counts["node"], counts["edge"])
                if tag == "edge" and (name := element.get("id")):
                    if (identity := (name, frozenset(map(element.get, ("source", "target"))))) in edge_ids:
                        raise InputError(f"the GraphML edge {quoted(name)} appears twice")
                    edge_ids.add(identity)
                if tag != "graph" and None in map(element.get, ("id",) if tag == "node" else ("source", "target")):
                    raise InputError(f"a GraphML {tag} has no {'id' if tag == 'node' else 'source or no target'}")
                element.clear()
    except DefusedXmlException as error:
        raise InputError("the XML declares entities, which are never expanded") from error
    except ParseError as error:
        raise InputError(f"the XML is truncated or malformed: {error}") from error
    if counts["graph"] != 1:
        raise InputError(f"expected one GraphML graph, but the file has {counts['graph']}")


def read_gml(data: bytes, options: ReadOptions) -> Source:
    structure = re.sub(rb'"[^"]*"|#[^\n]*', b"", data)
    depth_changes = (1 if bracket == ord("[") else -1 for bracket in re.sub(rb"[^][]+", b"", structure))
    options.limits.check_nesting(max(accumulate(depth_changes), default=0))
    options.limits.check(*(len(re.findall(word + rb"\s*\[", structure)) for word in (rb"\bnode", rb"\bedge")))
    # Without this flag NetworkX refuses repeated edges.
    text = re.sub(r"(?m)^(\s*graph\s*\[)", r"\1 multigraph 1 ", data.decode(), count=1)
    graph = _parse("GML", lambda: nx.parse_gml(text, label=None))
    nodes = dict(graph.nodes(data=True))
    return _build_source("gml", nodes, list(graph.edges(data=True)), graph.is_directed(), options, label_key="label")


def _parse(name: str, parse: Callable[[], Any]) -> Any:
    try:
        with warnings.catch_warnings(action="ignore"):
            return parse()
    except Exception as error:  # NetworkX raises many exception types on malformed files
        raise InputError(f"the {name} is truncated or malformed: {str(error)[:200]}") from error


def read_node_link(document: Attributes, options: ReadOptions) -> Source:
    """Read the node-link JSON of NetworkX and D3. If nodes have no `id`, links refer to them by position or name."""
    key = "links" if "links" in document else "edges"
    nodes, links = as_list(document.get("nodes", []), "nodes"), as_list(document.get(key, []), key)
    options.limits.check(len(nodes), len(links))
    require_types(nodes, {dict}, "an object", lambda at: f"nodes[{at}]")
    require_types(links, {dict}, "an object", lambda at: f"{key}[{at}]")
    roles = [options.columns.get(role, role) for role in ("source", "target")]
    ends = [link.get(role) for link in links for role in roles]
    kinds = require_types(ends, {int, str}, "a node", lambda at: f"{key}[{at // 2}].{roles[at % 2]}")

    has_ids = any("id" in node for node in nodes)
    ids = [node.get("id" if has_ids else "name") for node in nodes] if has_ids or str in kinds else range(len(nodes))
    require_types(list(ids), {int, str}, "a string or an integer as its id", lambda at: f"nodes[{at}]")
    if len(by_id := dict(zip(ids, nodes, strict=True))) < len(nodes):
        raise InputError("nodes: two of them have the same id")
    by_position = has_ids and kinds == {int} and all(isinstance(name, str) for name in ids)
    if by_position:
        ends = [ids[end] if 0 <= end < len(ids) else end for end in ends]
    if not nodes:
        by_id = {end: {} for end in ends}
    if unknown := [at for at, end in enumerate(ends) if end not in by_id][:1]:
        raise InputError(f"{key}[{unknown[0] // 2}]: {quoted(ends[unknown[0]])} is not among the nodes")
    edges = list(zip(ends[::2], ends[1::2], links, strict=True))
    source = _build_source(
        "node_link", by_id, edges, document.get("directed") is True, options, None if has_ids else "name"
    )
    if by_position:
        source.warnings.append("The node ids are text, so the numbers in the links were read as node positions.")
    return source


def _build_source(
    name: str,
    nodes: dict[Any, Attributes],
    edges: list[tuple[Any, Any, Attributes]],
    directed: bool,
    options: ReadOptions,
    label_key: str | None = None,
) -> Source:
    """Build a `Source` from attribute dicts. The attribute `label_key` labels the nodes if each has a distinct one."""
    labels, label_key = list(map(str, nodes)), options.columns.get("label", label_key)
    names = [str(attributes[label_key]) for attributes in nodes.values() if label_key and label_key in attributes]
    use_names = bool(names) and len(set(names)) == len(nodes)
    source = Source(typed_labels(names if use_names else labels), format=name)
    if use_names and label_key:
        source.columns["label"] = label_key
    elif names:
        source.warnings.append(f"Some nodes' {quoted(label_key)} values are missing or repeated, so ids are used.")
    if not use_names and len(set(labels)) < len(labels):
        raise InputError("two nodes have ids that differ only in being text or a number")

    node_data, node_keys = list(nodes.values()), _attribute_names(list(nodes.values()))

    def node_place(at: int) -> str:
        return f"node {quoted(source.label(at))}"

    problem = options.problem
    wants_points = problem.formats.takes_places and (not edges or {"x", "latitude"} & set(options.columns))
    if wants_points and (axes := columns.coordinates(node_keys, options)):
        values = [
            _numeric_attribute(source, role, node_keys[at], node_data, node_place, None) for role, at in axes.items()
        ]
        source.points, source.metric = np.column_stack(values), "haversine" if "latitude" in axes else "euclidean"
        return source

    position = {node: at for at, node in enumerate(nodes)}
    source.edges = indices([(position[u], position[v]) for u, v, _ in edges]).reshape(-1, 2)
    edge_data = [attributes for _, _, attributes in edges]
    if (
        problem.formats.takes_edge_weights
        and (at := columns.find(keys := _attribute_names(edge_data), "weight", options)) is not None
    ):
        source.weights = _numeric_attribute(
            source, "weight", keys[at], edge_data, lambda e: f"edge {quoted(edges[e][:2])}", 1
        )
    if problem.formats.takes_node_weights and (at := columns.find(node_keys, "node_weight", options)) is not None:
        source.node_weights = _numeric_attribute(source, "node_weight", node_keys[at], node_data, node_place, 1)
    source.columns |= {
        role: options.columns[role] for role in ("source", "target") if role in options.columns and name == "node_link"
    }
    if directed:
        source.warnings.append("The graph is directed, and the direction of its edges was ignored.")
    return source


def _attribute_names(records: list[Attributes]) -> list[str]:
    return list(dict.fromkeys(key for record in records for key in record if isinstance(key, str)))


def _numeric_attribute(
    source: Source, role: str, key: str, records: list[Attributes], place: Callable[[int], str], default: int | None
) -> Reals:
    """Return the attribute `key` of each record as a number, and record in `source` that it was used for `role`."""
    source.columns[role] = key
    if default is not None and (missing := sum(key not in record for record in records)):
        source.warnings.append(f"Where {quoted(key)} is missing ({missing:,} times) it was read as {default}.")
    values = [record.get(key, default) for record in records]
    if any(isinstance(value, str) for value in values):
        return numbers.parse(list(map(str, values)), lambda at: f"{place(at)}, {quoted(key)}")
    return as_numbers(values, lambda at: f"{place(at)}, {quoted(key)}")
