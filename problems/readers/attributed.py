"""A graph whose nodes and edges carry named attributes, in whatever format it came."""

from collections.abc import Hashable, Iterable
from typing import Any

from greedyq.problems.errors import InputError, quoted
from greedyq.problems.kernels.arrays import Reals, indices
from greedyq.problems.readers import columns
from greedyq.problems.readers.columns import Roles
from greedyq.problems.readers.directions import honour_directions
from greedyq.problems.readers.edge_tables import unused_warnings, weight_column
from greedyq.problems.readers.labels import typed_labels
from greedyq.problems.readers.options import ReadOptions
from greedyq.problems.readers.order_tables import read_orders
from greedyq.problems.readers.places import set_points
from greedyq.problems.readers.table import Table
from greedyq.problems.source import Source

Attributes = dict[str, Any]
Edge = tuple[Hashable, Hashable, Attributes]

_STATES_NO_EDGES = "node_link", "json", "graph6"  # in these formats an empty list of edges cannot be an accident


def from_attributes(
    name: str,
    nodes: dict[Any, Attributes],
    edges: list[Edge],
    directed: bool | None,
    options: ReadOptions,
    label_key: str | None = None,
) -> Source:
    """Build a `Source` in the format `name`. The attribute `label_key` labels the nodes if each has a distinct one."""
    options.limits.check(len(nodes), len(edges))
    source, formats = _labelled(nodes, options.columns.get("label", label_key)), options.problem.formats
    source.format = name
    table = Table.of_records(list(nodes.values()), lambda at: f"node {quoted(source.label(at))}")
    roles = {"label": table.names.index(source.columns["label"])} if "label" in source.columns else {}

    wants_points = formats.takes_places and (not edges or {"x", "latitude"} & set(options.columns))
    if wants_points and (axes := columns.coordinates(table.names, options)):
        set_points(source, table, axes, options)
        roles |= axes
        if edges:
            source.warnings.append(f"The edges ({len(edges):,}) were not used: the costs come from the coordinates.")
    elif not edges and len(nodes) > 1 and name not in _STATES_NO_EDGES:
        raise InputError(f"the {name} file has {len(nodes):,} nodes, but it gives no edges")
    else:
        source.directed, missing = directed, formats.default_node_weight
        _add_edges(source, {node: at for at, node in enumerate(nodes)}, edges, options)
        if formats.takes_node_weights and (at := columns.find(table.names, "node_weight", options)) is not None:
            roles["node_weight"], source.node_weights = at, _numbers(table, at, nodes.values(), source, missing)

    unused = table.unused(roles.values())
    if formats.takes_orders:
        source.orders, order_roles = read_orders(table, set(roles.values()), options)
        roles |= order_roles
    source.columns |= {role: table.names[at] for role, at in roles.items()}
    source.attributes |= {table.names[at]: table.values(at) for at in unused if formats.takes_places}
    ignored = [table.names[at] for at in unused if at not in roles.values()]
    source.warnings += columns.unused_warnings("Node attribute", ignored, options)
    return source


def as_arcs(arcs: list[Edge], edges: list[Edge], options: ReadOptions) -> list[Edge]:
    """Join the one-way `arcs` and the two-way `edges` of a graph that may have both."""
    if arcs and options.problem.formats.takes_direction:
        return arcs + edges + [(v, u, attributes) for u, v, attributes in edges]
    return arcs + edges


def _labelled(nodes: dict[Any, Attributes], key: str | None) -> Source:
    names = [str(attributes[key]) for attributes in nodes.values() if key and attributes.get(key) is not None]
    if key and names and len(set(names)) == len(nodes):
        return Source(typed_labels(names), columns={"label": key})
    if len(set(ids := list(map(str, nodes)))) < len(nodes):
        raise InputError("two nodes have ids that differ only in being text or a number")
    warning = f"Some nodes' {quoted(key)} values are missing or repeated, so ids are used."
    return Source(typed_labels(ids), warnings=[warning] * bool(names))


def _add_edges(source: Source, position: dict[Any, int], edges: list[Edge], options: ReadOptions) -> None:
    source.edges = indices([position[end] for edge in edges for end in edge[:2]]).reshape(-1, 2)
    table = Table.of_records([attributes for _, _, attributes in edges], lambda at: f"edge {quoted(edges[at][:2])}")
    roles: Roles = {}
    if (at := weight_column(table, set(), source, options)) is not None:
        roles["weight"], source.columns["weight"] = at, table.names[at]
        if options.problem.formats.takes_direction and (blanks := table.blanks(at)).any():
            raise InputError(f"{table.place(int(blanks.argmax()))}: it has no {quoted(table.names[at])}, but others do")
        source.weights = _numbers(table, at, (attributes for _, _, attributes in edges), source, 1)
    if options.problem.formats.takes_direction:
        honour_directions(table, roles, source, options)
    source.warnings += unused_warnings("Edge attribute", table, roles, options)


def _numbers(table: Table, column: int, records: Iterable[Attributes], source: Source, missing: float) -> Reals:
    """Return an attribute as numbers, with `missing` where there is none."""
    name, blanks = table.names[column], table.blanks(column)
    for at, record in enumerate(records if blanks.any() else ()):
        if blanks[at] and name in record:
            raise InputError(f"{table.place(at)}, {quoted(name)}: {quoted(record[name])} is not a finite number")
    if blanks.any():
        source.warnings.append(f"Where {quoted(name)} is missing ({blanks.sum():,} times) it was read as {missing:g}.")
    return table.numbers([column], "point", {"": missing}).ravel()
