"""GraphML, as NetworkX, OSMnx, Gephi and yEd write it.

It is read in one pass of the XML parser. NetworkX's reader needs a second pass to check the limits, drops the defaults
of keys that apply to all elements, and refuses a missing namespace and a type such as `String`.
"""

from xml.etree.ElementTree import Element

from greedyq.problems.errors import InputError, quoted
from greedyq.problems.readers import statements
from greedyq.problems.readers.attributed import Attributes, Edge, as_arcs, from_attributes
from greedyq.problems.readers.markup import elements
from greedyq.problems.readers.options import ReadOptions
from greedyq.problems.source import Source


def read_graphml(data: bytes, options: ReadOptions) -> Source:
    names: dict[str | None, str] = {}  # by key id
    defaults: dict[str, Attributes] = {"node": {}, "edge": {}}
    nodes: dict[str, Attributes] = {}
    edges: dict[str | None, list[Edge]] = {None: [], "true": [], "false": []}  # by their `directed`
    graphs, tag = [], ""
    for tag, element in elements(data, options.limits):
        if tag == "edge":
            if None in (ends := (element.get("source"), element.get("target"))):
                raise InputError("a GraphML edge has no source or no target")
            edges.get(element.get("directed"), edges[None]).append((*ends, defaults[tag] | _attributes(element, names)))
        elif tag == "node":
            if (node := element.get("id")) is None:
                raise InputError("a GraphML node has no id")
            nodes.setdefault(node, dict(defaults[tag])).update(_attributes(element, names))
        elif tag == "key":
            name = names[element.get("id")] = element.get("attr.name") or element.get("id", "")
            for owner, values in defaults.items():
                if element.get("for", "all") in (owner, "all") and (default := element.findtext("default")):
                    values[name] = default.strip()
        elif tag == "graph":
            graphs.append(element)
        elif tag == "hyperedge":
            raise InputError("GraphML hyperedges are not read")
        if tag in ("node", "edge"):
            options.limits.check(len(nodes), len(edges[None]))
            element.clear()
    if tag != "graphml":
        raise InputError(f"this is XML with the root {quoted(tag)}; of XML, GraphML, GEXF, GPX and KML are read")
    if len(graphs) != 1:
        raise InputError(f"expected one GraphML graph, but the file has {len(graphs)}")
    edges["true" if graphs[0].get("edgedefault") == "directed" else "false"] += edges[None]
    arcs = as_arcs(edges["true"], edges["false"], options)
    nodes |= {str(end): defaults["node"] for edge in arcs for end in edge[:2] if end not in nodes}
    source = from_attributes("graphml", nodes, arcs, bool(edges["true"]), options)
    statements.honour(source, _attributes(graphs[0], names), options)
    return source


def _attributes(owner: Element, names: dict[str | None, str]) -> Attributes:
    found: Attributes = {}
    for data in owner.findall("data"):
        if (key := data.get("key")) not in names:
            raise InputError(f"the GraphML uses the key {quoted(key)}, but does not declare it")
        if len(data):  # yEd's graphics
            found |= {axis: shape.get(axis) for shape in data.iter("Geometry") for axis in "xy"}
            if label := data.findtext(f".//{owner.tag.title()}Label"):
                found["label"] = label
        elif data.text:
            found[names[key]] = data.text
    return found
