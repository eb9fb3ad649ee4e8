"""Graphs in GML, GEXF, Pajek, graph6, sparse6 and adjacency lists.

Where NetworkX parses one, the limits are checked first, and whatever it would misread without complaint is rewritten.
"""

import re
import warnings
from collections.abc import Callable
from itertools import accumulate, chain, product
from typing import Any
from xml.etree.ElementTree import Element

from greedyq.problems.errors import InputError, quoted
from greedyq.problems.libraries import nx
from greedyq.problems.readers import numbers, statements
from greedyq.problems.readers.attributed import Attributes, Edge, as_arcs, from_attributes
from greedyq.problems.readers.markup import elements
from greedyq.problems.readers.options import ReadOptions
from greedyq.problems.readers.text import without_comments
from greedyq.problems.source import Source

_PAJEK_WORD = re.compile(r'"([^"]*)"|(\S+)')


def _parse(name: str, parse: Callable[[], Any]) -> Any:
    try:
        with warnings.catch_warnings(action="ignore"):
            return parse()
    except Exception as error:  # NetworkX raises many exception types on malformed files
        raise InputError(f"the {name} is truncated or malformed: {str(error)[:200]}") from error


def _from_graph(name: str, graph: Any, options: ReadOptions, label_key: str | None = None) -> Source:
    nodes, edges = dict(graph.nodes(data=True)), list(graph.edges(data=True))
    source = from_attributes(name, nodes, edges, graph.is_directed(), options, label_key)
    statements.honour(source, graph.graph, options)
    return source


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
    return _from_graph("gml", graph, options, "label")


def read_gexf(data: bytes, options: ReadOptions) -> Source:
    declared: dict[str, dict[str, Element]] = {"node": {}, "edge": {}}  # each attribute's declaration, by its id
    nodes: dict[Any, Attributes] = {}
    edges: list[tuple[str | None, Edge]] = []  # each with its own type, if it has one
    usual_type = None
    for tag, element in elements(data, options.limits):
        if tag == "attributes":
            declared.get(element.get("class", ""), {}).update({item.get("id", ""): item for item in element})
        elif tag == "graph":
            usual_type = element.get("defaultedgetype")
        elif tag in declared:
            own, titles = dict(element.attrib), {key: item.get("title", key) for key, item in declared[tag].items()}
            own |= {titles[key]: text for key, item in declared[tag].items() if (text := item.findtext("default"))}
            for item in element.iterfind("attvalues/attvalue"):
                own[titles.get(key := item.get("for", item.get("id", "")), key)] = item.get("value", "")
            if None in (ends := [own.pop(end, None) for end in (["id"] if tag == "node" else ["source", "target"])]):
                raise InputError("a GEXF node has no id, or an edge has no source or no target")
            if tag == "node":
                nodes[ends[0]] = own | {axis: at.get(axis) for at in element.iterfind("position") for axis in "xy"}
            else:
                attributes = {name: value for name, value in own.items() if name not in ("id", "type", "networkx_key")}
                edges.append((element.get("type"), (ends[0], ends[1], attributes)))
            options.limits.check(len(nodes), len(edges))
            element.clear()
    arcs = [edge for own_type, edge in edges if (own_type or usual_type) == "directed"]
    both = as_arcs(arcs, [edge for own_type, edge in edges if (own_type or usual_type) != "directed"], options)
    nodes |= {end: {} for edge in both for end in edge[:2] if end not in nodes}
    return from_attributes("gexf", nodes, both, bool(arcs), options, "label")


def read_pajek(data: bytes, options: ReadOptions) -> Source:
    _, *parts = re.split(r"(?m)^[ \t]*\*(\w+)([^\n]*)", without_comments(data, b"%").decode())
    nodes: dict[Any, Attributes] = {}
    sections: dict[bool, list[Edge]] = {True: [], False: []}  # by whether they run one way
    for title, rest, body in zip(map(str.lower, parts[::3]), parts[1::3], parts[2::3], strict=True):
        options.limits.check(edges=body.count("\n") - 1)
        rows = [[quote or word for quote, word in _PAJEK_WORD.findall(row)] for row in body.split("\n") if row.strip()]
        if title == "vertices":
            if nodes:
                raise InputError("the Pajek file holds several networks: send them as a batch, one in each file")
            size = numbers.count("".join(rest.split()[:1]), "the number of Pajek vertices")
            options.limits.check_declared(size, 2 * len(data))
            nodes = {str(node): {} for node in range(1, size + 1)}
            for node, *words in rows:
                place = words[1:3] if len(words) > 2 and all(map(numbers.looks_numeric, words[1:3])) else []
                nodes[node] = dict(zip(("label", "x", "y"), words[:1] + place, strict=False))
            if len(nodes) > size:
                raise InputError(f"the Pajek vertex {quoted(list(nodes)[size])} is not among 1 to {size:,}")
        elif title != "network":
            sections[not title.startswith("edges")] += _pajek_edges(title, rows, list(nodes))
    arcs = as_arcs(sections[True], sections[False], options)
    if unknown := [end for edge in arcs for end in edge[:2] if end not in nodes]:
        raise InputError(f"the Pajek vertex {quoted(unknown[0])} is not among the declared ones, 1 to {len(nodes):,}")
    return from_attributes("pajek", nodes, arcs, bool(sections[True]), options, "label")


def _pajek_edges(title: str, rows: list[list[str]], nodes: list[str]) -> list[Edge]:
    if title in ("edgeslist", "arcslist"):
        return [(u, v, {}) for u, *others in rows for v in others]
    if title == "matrix" and list(map(len, rows)) == [len(nodes)] * len(nodes):
        entries = numbers.parse(list(chain(*rows)), lambda _: "the Pajek matrix").tolist()
        return [(*pair, {"weight": entry}) for pair, entry in zip(product(nodes, nodes), entries, strict=True) if entry]
    if title not in ("edges", "arcs") or any(len(row) < 2 for row in rows):
        raise InputError(f"the Pajek section {quoted('*' + title)} is not read, or is truncated or malformed")
    return [(u, v, {"weight": rest[0]} if rest and numbers.looks_numeric(rest[0]) else {}) for u, v, *rest in rows]


def read_graph6(data: bytes, options: ReadOptions) -> Source:
    first, *others = re.sub(rb">>(graph|sparse)6<<", b"", data).split() or [b""]
    if others:
        raise InputError(f"the graph6 file holds {len(others) + 1:,} graphs: send them as a batch, one in each file")
    name = "graph6 text (a file of one word)"
    size, _ = _parse(name, lambda: nx.readwrite.graph6.data_to_n([byte - 63 for byte in first.removeprefix(b":")[:8]]))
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
