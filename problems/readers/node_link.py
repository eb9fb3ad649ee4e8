"""Graphs in JSON: the node-link form of NetworkX and D3, NetworkX's adjacency forms, and Cytoscape's elements."""

from collections import Counter
from typing import Any

from greedyq.problems.errors import InputError, quoted
from greedyq.problems.readers import columns
from greedyq.problems.readers.attributed import Attributes, Edge, from_attributes
from greedyq.problems.readers.json_values import as_list, require_types
from greedyq.problems.readers.options import ReadOptions
from greedyq.problems.readers.table import as_text
from greedyq.problems.source import Source

_GRAPH_FIELDS = "nodes", "links", "edges", "adjacency", "directed", "multigraph", "graph", "data"


def _objects(items: Any, name: str) -> list[Attributes]:
    require_types(as_list(items, name), {dict}, "an object", lambda at: f"{name}[{at}]")
    return items


def _node(value: Any) -> Any:
    """JSON turns a tuple into a list, and a column of ids with a gap into floats."""
    if isinstance(value, list):
        return f"({', '.join(map(str, map(_node, value)))})"
    return (int(value) if value.is_integer() else str(value)) if isinstance(value, float) else value


def read_node_link(document: Attributes, options: ReadOptions) -> Source:
    """If nodes have no `id`, links refer to them by position or name."""
    key = "links" if "links" in document else "edges"
    nodes = [node if isinstance(node, dict) else {"id": node} for node in as_list(document.get("nodes", []), "nodes")]
    are_places = options.problem.formats.takes_places and nodes and columns.coordinates([*nodes[0]], options)
    if key not in document and "adjacency" not in document and not are_places:
        raise InputError("the JSON has nodes, but no `links`, `edges` or `adjacency`, so it gives no edges")
    links = _objects(document.get(key, []), key)
    if "adjacency" in document:
        links = links + _adjacent(nodes, as_list(document["adjacency"], "adjacency"), document.get("directed") is True)
    options.limits.check(len(nodes), len(links))
    names = list(links[0]) if links else []
    named = {role: names[at] for role, at in columns.ends(names, options).items()}
    roles = [named.get(role, options.columns.get(role, role)) for role in ("source", "target")]
    ends = [_node(link.pop(role, None)) for link in links for role in roles]
    kinds = require_types(ends, {int, str}, "a node", lambda at: f"{key}[{at // 2}].{roles[at % 2]}")

    id_key = next((name for name in ("id", "key") if any(name in node for node in nodes)), None)
    ids: list[Any] = list(range(len(nodes)))
    if id_key or str in kinds:
        ids = [_node(node.get(id_key or "name")) for node in nodes]
    require_types(ids, {int, str}, "a string or an integer as its id", lambda at: f"nodes[{at}]")
    if id_key and options.columns.get("label") != id_key:
        for node in nodes:
            del node[id_key]
    if len(by_id := dict(zip(ids, nodes, strict=True))) < len(nodes):
        raise InputError("nodes: two of them have the same id")
    by_position = id_key and kinds == {int} and all(isinstance(name, str) for name in ids)
    if by_position and set(map(str, ends)) <= set(ids) and not all(0 <= end < len(ids) for end in ends):
        ends, by_position = list(map(str, ends)), False
    elif by_position:
        ends = [ids[end] if 0 <= end < len(ids) else end for end in ends]
    if not nodes:
        by_id = {end: {} for end in ends}
    if unknown := [at for at, end in enumerate(ends) if end not in by_id][:1]:
        raise InputError(f"{key}[{unknown[0] // 2}]: {quoted(ends[unknown[0]])} is not among the nodes")
    edges = list(zip(ends[::2], ends[1::2], links, strict=True))
    directed = document["directed"] is True if "directed" in document else None
    source = from_attributes("node_link", by_id, edges, directed, options, None if id_key else "name")
    source.columns |= {role: options.columns[role] for role in ("source", "target") if role in options.columns}
    if by_position:
        source.warnings.append("The node ids are text, so the numbers in the links were read as node positions.")
    source.warnings += columns.unused_warnings(
        "Field", [name for name in document if name not in _GRAPH_FIELDS], options
    )
    return source


def _adjacent(nodes: list[Attributes], lists: list[Any], directed: bool) -> list[Attributes]:
    """Return the links of NetworkX's `adjacency_data`, which lists an undirected edge at both of its ends."""
    if len(lists) != len(nodes):
        raise InputError(f"adjacency: {len(lists):,} lists for {len(nodes):,} nodes")
    links, listed = [], set()
    for at, (node, neighbors) in enumerate(zip(nodes, lists, strict=True)):
        for neighbor in _objects(neighbors, f"adjacency[{at}]"):
            one, other = node.get("id"), neighbor.pop("id", None)
            if directed or one == other or (repr(other), repr(one)) not in listed:
                listed.add((repr(one), repr(other)))
                links.append({"source": one, "target": other} | neighbor)
    return links


def read_cytoscape(document: Attributes, options: ReadOptions) -> Source:
    """The elements are in one list, or in the lists `nodes` and `edges`. Each has its attributes in `data`."""
    given = document.pop("elements")
    if isinstance(given, dict):
        given = as_list(given.get("nodes", []), "elements.nodes") + as_list(given.get("edges", []), "elements.edges")
    items = _objects([element.get("data") for element in _objects(given, "elements")], "the data of elements")
    for item in items:  # NetworkX writes a node's id as text, but names it in the edges as it was
        item.update({name: as_text(_node(item[name])) for name in ("id", "source", "target") if name in item})
    nodes, links = ([item for item in items if ("source" in item) == is_link] for is_link in (False, True))
    return read_node_link(document | {"nodes": nodes, "links": links}, options)


def read_neighbors(document: Attributes, options: ReadOptions) -> Source:
    """Read a mapping from each node to a list of its neighbours, or to a mapping from them to weights or attributes."""
    edges: list[Edge] = []
    for node, neighbors in document.items():
        if isinstance(neighbors, list):  # of nodes, or of [node, weight]
            weighted = any(isinstance(item, list) and len(item) == 2 and str(item[0]) in document for item in neighbors)
            pairs = [
                item if weighted and isinstance(item, list) and len(item) == 2 else (item, {}) for item in neighbors
            ]
        else:
            pairs = list(neighbors.items())
        require_types([other for other, _ in pairs], {int, str}, "a node", lambda _: quoted(node))  # noqa: B023
        for other, value in pairs:
            if isinstance(value, dict) and value and all(isinstance(part, dict) for part in value.values()):
                edges += [(node, str(other), part) for part in value.values()]  # a multigraph's parallel edges
            elif isinstance(value, dict):
                edges.append((node, str(other), value))
            elif value is not None and value == value and value != float("inf") and (value or str(other) != node):
                edges.append((node, str(other), {"weight": value}))
    if all(isinstance(neighbors, dict) and neighbors.keys() == document.keys() for neighbors in document.values()):
        # This is a whole matrix, in which 0 means no edge unless the entries are the costs of a tour.
        edges = [edge for edge in edges if edge[2].get("weight") != 0 or options.problem.formats.takes_places]
    elif len({edge[:2] for edge in edges}) < len(edges):
        # An undirected multigraph lists each of its parallel edges at both ends, and they must not count twice.
        there, back = (Counter((edge[end], edge[1 - end], repr(edge[2])) for edge in edges) for end in (0, 1))
        edges = [edge for edge in edges if str(edge[0]) <= str(edge[1])] if there == back else edges
    nodes: dict[Any, Attributes] = {node: {} for node in [*document, *(other for _, other, _ in edges)]}
    if not edges:
        raise InputError("the JSON gives no edges")
    return from_attributes("json", nodes, edges, None, options)
