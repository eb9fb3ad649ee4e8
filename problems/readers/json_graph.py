"""Reads the `graph` object of a JSON request."""

from collections.abc import Callable
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from greedyq.problems.array_files import Edges
from greedyq.problems.errors import InputError, quoted
from greedyq.problems.formats import takers_of_orders
from greedyq.problems.kernels.arrays import Indices, Reals, indices
from greedyq.problems.readers.json_orders import ORDER_FIELDS, orders_of
from greedyq.problems.readers.json_values import as_list, as_numbers, as_table, require_types, row_lengths
from greedyq.problems.readers.matrices import from_matrix, unfolded
from greedyq.problems.readers.options import ReadOptions
from greedyq.problems.source import Labels, Source, numbered

FIELDS = (
    "edges",
    "nodes",
    "node_weights",
    "points",
    "metric",
    "matrix",
    "sets",
    "costs",
    "values",
    "directed",
    *ORDER_FIELDS,
)
METRICS = ("euclidean", "manhattan", "haversine")


def read_graph(graph: Any, options: ReadOptions) -> Source:
    require_types([graph], {dict}, "an object", lambda _: "graph")
    if unknown := [name for name in graph if name not in FIELDS]:
        raise InputError(f"graph: unknown field {quoted(unknown[0])}; the fields are {', '.join(FIELDS)}")
    graph = {name: value for name, value in graph.items() if value is not None}
    if len(given := [name for name in ("edges", "points", "matrix", "sets") if name in graph]) != 1:
        raise InputError(
            f"graph: give exactly one of edges, points, matrix and sets, not {' and '.join(given) or 'none'}"
        )
    if "metric" in graph and (given != ["points"] or graph["metric"] not in METRICS):
        raise InputError(f"graph.metric: it goes with points, and is one of {', '.join(METRICS)}")
    if ("costs" in graph and given != ["sets"]) or ("node_weights" in graph and given == ["sets"]):
        raise InputError("graph: `sets` go with `costs`, and `edges` with `node_weights`")
    if "directed" in graph and (given[0] not in ("edges", "matrix") or not isinstance(graph["directed"], bool)):
        raise InputError("graph.directed: it goes with edges or a matrix, and is true or false")
    formats, nodes = options.problem.formats, as_list(graph.get("nodes", []), "graph.nodes")
    nodes = nodes.tolist() if isinstance(nodes, np.ndarray) else nodes
    if "values" in graph and not (given == ["sets"] and formats.takes_values):
        raise InputError("graph.values: they go with the `sets` of max_coverage")
    if formats.takes_terms and graph.get("directed"):
        raise InputError(f"graph.directed: it has no use in {options.problem.name}, where every term counts as given")
    if not formats.takes_orders and (unheeded := [name for name in ORDER_FIELDS if name in graph]):
        raise InputError(f"graph.{unheeded[0]}: they are for {takers_of_orders()}, and not for {options.problem.name}")
    if given == ["sets"]:
        source = from_sets(graph["sets"], graph.get("costs"), nodes, options)
        return replace(source, values=_values(graph["values"], source, len(nodes))) if "values" in graph else source
    rows = graph[given[0]]

    if given == ["edges"]:
        source = (
            _from_edge_arrays(rows, nodes, options) if isinstance(rows, Edges) else _from_edges(rows, nodes, options)
        )
        source.directed = graph.get("directed", None if formats.takes_probabilities else False)
    else:
        source = _from_rows(given[0], as_list(rows, f"graph.{given[0]}"), options)
        source.metric, source.directed = graph.get("metric", "euclidean"), graph.get("directed", source.directed)
        if "nodes" in graph:
            if len(nodes) != len(source.labels):
                raise InputError(f"graph.nodes: {len(nodes):,} labels for {len(source.labels):,} rows of {given[0]}")
            source.labels = index_labels(nodes, len(nodes), lambda at: f"graph.nodes[{at}]")[1]
        nodes = source.labels.tolist()

    if "node_weights" in graph:
        weights = as_list(graph["node_weights"], "graph.node_weights")
        if not options.problem.formats.takes_node_weights:
            raise InputError(f"graph.node_weights: {options.problem.name} has no use for node weights")
        if len(weights) != len(nodes):
            raise InputError(f"graph.node_weights: {len(weights):,} weights for the {len(nodes):,} in graph.nodes")
        if len(source.labels) > len(nodes):
            raise InputError(f"graph.nodes: {quoted(source.label(len(nodes)))} is missing, so it has no weight")
        source.node_weights = as_numbers(weights, lambda at: f"graph.node_weights[{at}]")
    if formats.takes_orders:
        durations = None
        if "durations" in graph:
            durations = as_matrix(as_list(graph["durations"], "graph.durations"), "graph.durations", options)
        source.orders = orders_of(graph, source, len(nodes), durations)
    return source


def index_labels(values: list[Any], declared: int, place: Callable[[int], str]) -> tuple[Indices, Labels]:
    """Return each value's node index, and the nodes' labels. The first `declared` values must be distinct."""
    kinds = require_types(values, {int, str}, "a label, which is a string or an integer", place)
    try:
        nodes, labels = pd.factorize(np.array(values, np.int64 if kinds == {int} else object))
    except OverflowError:
        nodes, labels = pd.factorize(np.array(values, object))
    if (repeats := nodes[:declared] != np.arange(declared)).any():
        at = int(repeats.argmax())
        raise InputError(f"{place(at)}: the label {quoted(values[at])} is used twice")
    return indices(nodes), labels


def _from_edge_arrays(edges: Edges, nodes: list[Any], options: ReadOptions) -> Source:
    options.limits.check(len(nodes), len(edges.ends))
    _, labels = index_labels(nodes, len(nodes), "graph.nodes[{}]".format)
    if len(nodes) and labels.dtype == object:
        return _from_edges(edges.as_rows(), labels.tolist(), options)
    weights = None if edges.weights is None else as_numbers(edges.weights, "graph.edges[{}][2]".format)
    if np.array_equal(labels, np.arange(len(nodes))) and 0 <= edges.ends.min() <= edges.ends.max() < len(nodes):
        return Source(labels, indices(edges.ends), weights)  # each label is its node's index already
    ends, labels = pd.factorize(np.concatenate([labels.astype(np.int64), edges.ends.ravel()]))
    return Source(labels, indices(ends[len(nodes) :]).reshape(-1, 2), weights)


def _from_edges(edges: list[Any], nodes: list[Any], options: ReadOptions) -> Source:
    options.limits.check(len(nodes), len(as_list(edges, "graph.edges")))
    lengths = row_lengths(edges, "graph.edges", {2, 3}, "[u, v] or [u, v, weight]")
    warnings = []
    if len(lengths) > 1 and options.problem.formats.takes_probabilities:
        raise InputError(f"graph.edges[{list(map(len, edges)).index(2)}]: it has no probability, but others do")
    if len(lengths) > 1:
        warnings.append("Only some edges have a weight; the others weigh 1.")
        edges = [[*edge, 1][:3] for edge in edges]
    cells, weights = list(chain.from_iterable(edges)), None
    if 3 in lengths:
        weights = as_numbers(cells[2::3], lambda at: f"graph.edges[{at}][2]")
        del cells[2::3]

    def place(at: int) -> str:
        return f"graph.nodes[{at}]" if at < len(nodes) else f"graph.edges[{(at - len(nodes)) // 2}]"

    ends, labels = index_labels(nodes + cells if nodes else cells, len(nodes), place)
    return Source(labels, ends[len(nodes) :].reshape(-1, 2), weights, warnings=warnings)


def from_sets(sets: Any, costs: Any, required: list[Any], options: ReadOptions) -> Source:
    require_types([sets], {dict}, 'an object such as {"name": [elements]}', lambda _: "graph.sets")
    names, lists = list(sets), list(sets.values())
    require_types(lists, {list}, "a list of elements", lambda at: f"graph.sets[{quoted(names[at])}]")
    set_of_member = np.arange(len(names)).repeat(indices(list(map(len, lists))))
    options.limits.check(len(names), len(set_of_member))

    def place(at: int) -> str:
        declared = len(required)
        return f"graph.nodes[{at}]" if at < declared else f"graph.sets[{quoted(names[set_of_member[at - declared]])}]"

    found, elements = index_labels([*required, *chain.from_iterable(lists)], len(required), place)
    options.limits.check(nodes=len(names) + len(elements))
    members = indices(np.column_stack([set_of_member, found[len(required) :]]))
    source = Source(np.array(names, object), members=members, elements=elements)
    if costs is not None:
        require_types([costs], {dict}, 'an object such as {"name": cost}', lambda _: "graph.costs")
        if unknown := [name for name in costs if name not in sets]:
            raise InputError(f"graph.costs: {quoted(unknown[0])} is not in graph.sets")
        if without_cost := [name for name in names if name not in costs]:
            source.warnings.append(
                f"Sets without a cost ({len(without_cost):,}, such as {quoted(without_cost[0])}) cost 1."
            )
        set_costs = [costs.get(name, 1) for name in names]
        source.node_weights = as_numbers(set_costs, lambda at: f"graph.costs[{quoted(names[at])}]")
    return source


def _values(given: Any, source: Source, declared: int) -> Reals:
    """Read each element's value from an object, whose keys are always text, or from a list in the order of `nodes`."""
    names = list(map(str, source.elements.tolist()))
    if isinstance(given, list) and len(given) == declared:
        given = dict(zip(names, given, strict=False))
    require_types([given], {dict}, 'an object such as {"element": value}', lambda _: "graph.values")
    if unknown := sorted(given.keys() - set(names)):
        source.warnings.append(
            f"Some elements with a value ({len(unknown):,}, such as {quoted(unknown[0])}) are in no set."
        )
    if missing := [name for name in names if name not in given]:
        source.warnings.append(
            f"Elements without a value ({len(missing):,}, such as {quoted(missing[0])}) are worth 1."
        )
    return as_numbers([given.get(name, 1) for name in names], lambda at: f"graph.values[{quoted(names[at])}]")


def _from_rows(name: str, rows: list[Any], options: ReadOptions) -> Source:
    size = len(rows)
    if name == "points":
        options.limits.check(nodes=size)
        width = 3 if size and isinstance(rows[0], list | np.ndarray) and len(rows[0]) == 3 else 2
        return Source(numbered(size, 0), points=as_table(rows, "graph.points", width, f"{width} coordinates"))
    matrix = as_matrix(rows, "graph.matrix", options)
    labels = numbered(len(matrix), 0)
    return Source(labels, matrix=matrix) if options.problem.formats.takes_sets else from_matrix(matrix, labels, options)


def as_matrix(rows: list[Any], name: str, options: ReadOptions) -> Reals:
    """Convert a square of numbers, or one triangle of it. Null, NaN and infinity mean that there is no entry."""
    options.limits.check_matrix(size := len(rows))
    expected = f"a row of {size} numbers, as the matrix must be square"
    require_types(rows, {list, np.ndarray}, expected, lambda at: f"{name}[{at}]")
    lengths = list(map(len, rows))
    has_terms = options.problem.formats.takes_terms
    is_triangle = (size > 2 or has_terms) and lengths in ([*range(size)], [*range(1, size + 1)], [*range(size, 0, -1)])
    if not is_triangle:
        row_lengths(rows, name, {size}, expected)
    if isinstance(rows, np.ndarray):
        cells: Any = rows.astype(float).ravel()
    else:
        cells = list(chain.from_iterable(row + [None] * (size - len(row)) for row in rows))
    if not is_triangle and options.problem.formats.takes_places:
        cells[:: size + 1] = [0] * size
    matrix = as_numbers(cells, lambda at: f"{name}[{at // size}][{at % size}]", gaps=True).reshape(size, size)
    return whole if is_triangle and not has_terms and (whole := unfolded(matrix)) is not None else matrix
