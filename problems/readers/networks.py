"""The graph formats that NetworkX reads: GML, GEXF, Pajek, LEDA, graph6, sparse6 and adjacency lists.

Each function checks the limits first, and rewrites whatever NetworkX would misread without complaint.
"""

import io
import re
import shlex
import warnings
from collections import Counter
from collections.abc import Callable
from itertools import accumulate
from typing import Any

import networkx as nx
from networkx.readwrite.graph6 import data_to_n

from greedyq.problems.errors import InputError, quoted
from greedyq.problems.readers import numbers
from greedyq.problems.readers.attributed import Edge, from_attributes
from greedyq.problems.readers.markup import elements, xml_text
from greedyq.problems.readers.options import ReadOptions
from greedyq.problems.readers.text import without_comments
from greedyq.problems.source import Source


def _parse(name: str, parse: Callable[[], Any]) -> Any:
    try:
        with warnings.catch_warnings(action="ignore"):
            return parse()
    except Exception as error:  # NetworkX raises many exception types on malformed files
        raise InputError(f"the {name} is truncated or malformed: {str(error)[:200]}") from error


def _from_graph(name: str, graph: Any, options: ReadOptions, label_key: str | None = None) -> Source:
    node_default, edge_default = (graph.graph.get(key, {}) for key in ("node_default", "edge_default"))
    nodes = {node: node_default | attributes for node, attributes in graph.nodes(data=True)}
    edges = [(u, v, edge_default | attributes) for u, v, attributes in graph.edges(data=True)]
    return from_attributes(name, nodes, edges, graph.is_directed(), options, label_key)


def read_gml(data: bytes, options: ReadOptions) -> Source:
    structure = re.sub(rb'"[^"]*"|#[^\n]*', b"", data)
    depth_changes = (1 if bracket == ord("[") else -1 for bracket in re.sub(rb"[^][]+", b"", structure))
    options.limits.check_nesting(max(accumulate(depth_changes), default=0))
    options.limits.check(*(len(re.findall(word + rb"\s*\[", structure)) for word in (rb"\bnode", rb"\bedge")))
    # Without this flag NetworkX refuses repeated edges.
    text = re.sub(r"(?m)^(\s*graph\s*\[)", r"\1 multigraph 1 ", data.decode(), count=1)
    # Without a decimal point it reads 5e-05 as the number 5 and then an attribute `e`.
    text = re.sub(r'"[^"]*"|(?<=\s)([-+]?\d+)(?=[eE][-+]?\d)', lambda found: found[0] + ".0" * bool(found[1]), text)
    graph = _parse("GML", lambda: nx.parse_gml(text, label=None))
    graph.graph.clear()  # GML has no defaults, whatever the graph's own attributes are called
    return _from_graph("gml", graph, options, "label")


def read_gexf(data: bytes, options: ReadOptions) -> Source:
    text, counts = xml_text(data), Counter[str]()
    for tag, element in elements(text, options.limits):
        counts[tag] += 1
        options.limits.check(counts["node"], counts["edge"])
        element.clear()
    # NetworkX knows one spelling of each version's namespace, and the versions differ in nothing that is read here.
    text = re.sub(r"""(<gexf\b[^>]*?)\sxmlns=["'][^"']*["']""", r"\1", text, count=1)
    text = text.replace("<gexf", '<gexf xmlns="http://www.gexf.net/1.2draft"', 1)
    graph = _parse("GEXF", lambda: nx.read_gexf(io.BytesIO(text.encode())))
    if graph.number_of_edges() < counts["edge"]:
        raise InputError("two GEXF edges between the same nodes have the same id")
    for _, _, attributes in graph.edges(data=True):
        attributes.pop("id", None)
    return _from_graph("gexf", graph, options, "label")


def read_pajek(data: bytes, options: ReadOptions) -> Source:
    """NetworkX gets one section of edges at a time, since it reads all that follows the first as part of it."""
    _, *parts = re.split(r"(?m)^[ \t]*\*(\w+)([^\n]*)", without_comments(data, b"%").decode())
    nodes: dict[Any, dict[str, Any]] = {}
    sections: dict[bool, list[Edge]] = {True: [], False: []}  # by whether they run one way
    for title, rest, body in zip(map(str.lower, parts[::3]), parts[1::3], parts[2::3], strict=True):
        rows = [row for row in body.split("\n") if row.strip()]
        options.limits.check(edges=len(rows))
        if title == "vertices":
            if nodes:
                raise InputError("the Pajek file holds several networks: send them as a batch, one in each file")
            size = numbers.count("".join(rest.split()[:1]), "the number of Pajek vertices")
            options.limits.check_declared(size, 2 * len(data))
            nodes = {str(node): {} for node in range(1, size + 1)}
            for node, *words in _parse("Pajek file", lambda: list(map(shlex.split, rows))):  # noqa: B023
                _require_vertex(node, nodes)
                place = words[1:3] if len(words) > 2 and all(map(numbers.looks_numeric, words[1:3])) else []
                nodes[node] = dict(zip(("label", "x", "y"), words[:1] + place, strict=False))
        elif title in ("edges", "arcs", "edgeslist", "arcslist", "matrix"):
            graph = _parse("Pajek file", lambda: _pajek_edges(title, rows, list(nodes)))  # noqa: B023
            for node in graph:
                _require_vertex(node, nodes)
            sections[not title.startswith("edges")] += graph.edges(data=True)
        elif title != "network":
            raise InputError(f"the Pajek section {quoted('*' + title)} is not read")
    arcs, edges = sections[True], sections[False]
    if arcs and options.problem.formats.takes_direction:
        edges += [(v, u, attributes) for u, v, attributes in edges]
    return from_attributes("pajek", nodes, arcs + edges, bool(arcs), options, "label")


def _pajek_edges(title: str, rows: list[str], nodes: list[str]) -> Any:
    if title.endswith("list"):
        return nx.parse_adjlist(rows, create_using=nx.MultiDiGraph)
    if title == "matrix":
        entries = [[float(word) for word in row.split()] for row in rows]
        return nx.MultiDiGraph(
            (u, v, {"weight": entry})
            for u, row in zip(nodes, entries, strict=True)
            for v, entry in zip(nodes, row, strict=True)
            if entry
        )
    if short := [row for row in rows if len(row.split()) < 2]:
        raise ValueError(f"{quoted(short[0])} is not an edge")
    return nx.parse_pajek(["*vertices 0", "*arcs", *rows])


def _require_vertex(node: str, nodes: dict[Any, Any]) -> None:
    if node not in nodes:
        raise InputError(f"the Pajek vertex {quoted(node)} is not among the declared ones, 1 to {len(nodes):,}")


def read_leda(data: bytes, options: ReadOptions) -> Source:
    options.limits.check(edges=data.count(b"\n"))
    graph = _parse("LEDA file", lambda: nx.parse_leda(data.decode()))
    for _, _, attributes in graph.edges(data=True):
        if numbers.looks_numeric(attributes["label"]):
            attributes["weight"] = attributes.pop("label")
    return _from_graph("leda", graph, options)


def read_graph6(data: bytes, options: ReadOptions) -> Source:
    first, *others = re.sub(rb">>(graph|sparse)6<<", b"", data).split() or [b""]
    if others:
        raise InputError(f"the graph6 file holds {len(others) + 1:,} graphs: send them as a batch, one in each file")
    name = "graph6 text (a file of one word)"
    size, _ = _parse(name, lambda: data_to_n([byte - 63 for byte in first.removeprefix(b":")[:8]]))
    options.limits.check(size, len(first))
    options.limits.check_declared(size, 2 * len(first))
    parse = nx.from_sparse6_bytes if first.startswith(b":") else nx.from_graph6_bytes
    return _from_graph("graph6", _parse(name, lambda: parse(first)), options)


def read_adjacency_list(data: bytes, options: ReadOptions) -> Source:
    """Read lines of a node and its neighbours, or NetworkX's form with a line for each neighbour and its attributes."""
    options.limits.check(edges=data.count(b" ") + data.count(b"\t"))
    text = re.sub(r"(?m)^(\S+):(?=\s|\Z)", r"\1", without_comments(data, b"#").decode())
    rows = [" ".join(row.split()) for row in text.split("\n") if row.strip()]
    if re.search(r"(?m)^\S+ \{", text):
        rows = [re.sub(r"np\.\w+\(([^()]*)\)", r"\1", row) for row in rows]
        graph = _parse(
            "adjacency list", lambda: nx.parse_multiline_adjlist(iter(rows), "\0", create_using=nx.MultiDiGraph)
        )
    else:
        graph = _parse("adjacency list", lambda: nx.parse_adjlist(rows, "\0", create_using=nx.MultiDiGraph))
    source = _from_graph("adjlist", graph, options)
    source.directed = None  # the format does not say
    return source
