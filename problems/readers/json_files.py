"""Tells apart the shapes of a JSON file, which are also the shapes in which Python objects arrive."""

import re
from dataclasses import replace
from typing import Any

from greedyq.problems import array_files
from greedyq.problems.errors import AmbiguousError, InputError
from greedyq.problems.readers import columns, header, json_values, node_link, quadratic, routing, statements
from greedyq.problems.readers.geography import GEOJSON_TYPES, read_geojson
from greedyq.problems.readers.json_graph import FIELDS, from_sets, read_graph
from greedyq.problems.readers.json_values import as_list, require_types, row_lengths
from greedyq.problems.readers.labels import typed_labels
from greedyq.problems.readers.options import ReadOptions
from greedyq.problems.readers.table import SAMPLE_ROWS, Table, as_text
from greedyq.problems.readers.tables import interpret
from greedyq.problems.source import Source, numbered

_TICKS = "0", "1", "0.0", "1.0", "True", "False"
_MAX_RECORD_BYTES = 2**16  # of the first line of JSON Lines


def read_json(data: bytes, options: ReadOptions) -> Source:
    line = re.match(rb"\s*+(\{[^\n]*+)\n\s*+\{", data[:_MAX_RECORD_BYTES])
    if line and line[1].rstrip().endswith(b"}"):  # JSON Lines
        data = b"[" + re.sub(rb"\}(?=[ \t]*\n\s*\{)", b"},", data) + b"]"
    return _read_document(json_values.load(data, options.limits), options)


def read_arrays(data: bytes, options: ReadOptions) -> Source:
    text, arrays = array_files.unpack(data)
    rest = json_values.load(text, options.limits)
    require_types([rest], {dict}, "an object", lambda _: "json")
    document = array_files.join(rest, arrays)
    if set(document) == {"header", "columns"} or document.get("type") == quadratic.DIMOD_TYPE:
        return _read_document(document, options)
    stated = _statements(document, options)
    source = read_graph(document, options)
    statements.honour(source, stated, options)
    return source


def _read_document(document: Any, options: ReadOptions) -> Source:
    require_types([document], {dict, list}, "an object or a list", lambda _: "the JSON")
    if isinstance(document, dict) and "problem" in document:
        raise InputError("this is a whole JSON request: send it without `problem` in the query string")
    if isinstance(document, dict) and list(document) == ["graph"] and isinstance(document["graph"], dict):
        document = document["graph"]
    if not document:
        raise InputError("the JSON is empty")
    stated = _statements(document, options) if isinstance(document, dict) else {}
    if options.problem.formats.takes_terms and (terms := quadratic.table_of_terms(document, options)):
        source = replace(interpret(terms, options), columns={})
    else:
        read = _read_list if isinstance(document, list) else _read_object
        source = routing.read_reply(document, options) or read(document, options)
    statements.honour(source, stated, options)
    return source


def _statements(document: dict[str, Any], options: ReadOptions) -> dict[str, Any]:
    """Take out the fields that state an offset or a coordinate system. NetworkX keeps its own under `graph`."""
    names: tuple[str, ...] = statements.OFFSET_NAMES if options.problem.formats.takes_terms else ()
    if options.problem.formats.takes_places and document.get("type") not in GEOJSON_TYPES:
        names = statements.CRS_NAMES
    found = [name for name in document if name.casefold() in names and isinstance(document[name], str | int | float)]
    return (own if isinstance(own := document.get("graph"), dict) else {}) | {
        name: document.pop(name) for name in found
    }


def _holds(value: Any, kind: type) -> bool:
    """Whether `value` is a list that starts with an item of this type."""
    return isinstance(value, list) and bool(value) and isinstance(value[0], kind)


def _read_list(items: list[Any], options: ReadOptions) -> Source:
    options.limits.check(edges=len(items))
    if isinstance(items[0], dict):
        if items[0].get("type") == "Feature":
            return read_geojson({"features": items}, options)
        if isinstance(items[0].get("data"), dict) and {"id", "source"} & set(items[0]["data"]):
            return node_link.read_cytoscape({"elements": items}, options)
        require_types(items, {dict}, "an object", lambda at: f"record {at + 1}")
        return interpret(Table.of_records(list(map(_flattened, items))), options)
    require_types(items, {list}, "a list", lambda at: f"row {at + 1}")
    sample = [list(map(as_text, row)) for row in items[:SAMPLE_ROWS]]
    named = (
        options.header
        if options.header is not None
        else all(sample) and header.find_start(sample, True, options) == (0, True)
    )
    are_ticks = len(set(map(len, sample))) == 1 and all(cell in _TICKS for row in sample for cell in row)
    if options.problem.formats.takes_sets and not named and not options.columns and not are_ticks:
        if options.problem.formats.or_graph and not options.kind and all(len(row) == 3 for row in items):
            raise AmbiguousError("each row could be a set of three elements, for which set format=sets")
        if all(len(row) == 2 for row in items):
            raise AmbiguousError(
                "each pair could be a set and an element, or a set of two elements; "
                'set set=1 and element=2, or give the sets names, as in {"a": [1, 2]}'
            )
        source = from_sets(dict(enumerate(items)), None, [], options)
        return replace(source, labels=numbered(len(items), 0))
    options.limits.check(edges=len(items) * (max(map(len, items)) // 4))
    return interpret(Table.of_rows(items[1:], sample[0]) if named else Table.of_rows(items, None), options)


def _flattened(record: dict[str, Any]) -> dict[str, Any]:
    """Give each field of an inner object a column of its own, such as `location.lat`."""
    if dict not in map(type, record.values()):
        return record
    flat: dict[str, Any] = {}
    for name, value in record.items():
        inner = _flattened(value) if isinstance(value, dict) else None
        flat |= {name: value} if inner is None else {f"{name}.{field}": part for field, part in inner.items()}
    return flat


def _read_object(document: dict[str, Any], options: ReadOptions) -> Source:
    if (kind := document.get("type")) in GEOJSON_TYPES:
        return read_geojson(document, options)
    if kind == quadratic.DIMOD_TYPE:
        return quadratic.read_dimod(document, options)
    if kind == "Topology":
        raise InputError("this is TopoJSON, which is not read: convert it to GeoJSON")
    if (table := _dumped_table(document)) is not None:
        return interpret(table, options)
    parts = document.get("elements")
    if (isinstance(parts, dict) and "nodes" in parts) or (_holds(parts, dict) and "data" in parts[0]):  # type: ignore[index]
        return node_link.read_cytoscape(document, options)
    has_objects = _holds(document.get("nodes"), dict) or _holds(document.get("edges"), dict)
    if options.format == "node_link" or has_objects or "links" in document or {"nodes", "adjacency"} <= set(document):
        return node_link.read_node_link(document, options)
    if len(lists := [name for name, value in document.items() if _holds(value, dict)]) == 1:
        source = _read_list(document.pop(lists[0]), options)
        if isinstance(document.get("directed"), bool) and source.directed is None:
            source.directed = document.pop("directed")
        source.warnings += columns.unused_warnings("Field", document, options)
        return source
    if (
        set(document) & set(FIELDS) - {"metric", "costs", "values"}
        or not document
        or not all(isinstance(value, list | dict) for value in document.values())
    ):
        return read_graph(document, options)
    first, *others = document.values()
    if _holds(first, list) and not others:  # rows under a name of the user's choice
        return _read_list(first, options)
    return _read_mapping(document, options)


def _dumped_table(document: dict[str, Any]) -> Table | None:
    """Read a table that the client sent column by column, or that pandas wrote with `orient="split"`."""
    if set(document) == {"header", "columns"}:
        cells, names = as_list(document["columns"], "columns"), document["header"]
        length = len(as_list(cells[0], "columns[0]")) if cells else 0
        row_lengths(cells, "columns", {length}, "a column as long as the first")
        if names is not None and len(as_list(names, "header")) != len(cells):
            raise InputError(f"header: {len(names):,} names for {len(cells):,} columns")
        return Table.of_columns(cells, names and [as_text(name).strip() for name in names])
    if not {"columns", "data"} <= set(document) <= {"columns", "data", "index"} or not _holds(document["data"], list):
        return None
    rows, names = document["data"], list(map(as_text, as_list(document["columns"], "columns")))
    row_lengths(rows, "data", {len(names)}, "a cell for each column")
    if len(index := as_list(document.get("index", []), "index")) == len(rows):
        rows, names = [[label, *row] for label, row in zip(index, rows, strict=True)], ["", *names]
    return Table.of_rows(rows, names)


def _are_columns(document: dict[str, Any], options: ReadOptions) -> bool:
    """Whether the keys name the columns of a table. Nodes called u and v would also recur among the values."""
    values = list(document.values())
    if len({(type(value), len(value)) for value in values}) != 1:
        return False
    names_columns = header.names_sets if options.problem.formats.takes_sets else header.names_columns
    if not names_columns(list(document), options):
        return False
    cells = (cell for value in values[:2] for cell in (value.values() if isinstance(value, dict) else value))
    inner_keys = values[0] if isinstance(values[0], dict) else ()
    return not any(isinstance(cell, str) and cell in document for cell in [*cells, *inner_keys])


def _read_mapping(document: dict[str, Any], options: ReadOptions) -> Source:
    """Read an object whose keys are the user's own: names of columns, sets, places or nodes."""
    formats, names, values = options.problem.formats, list(document), list(document.values())
    if _are_columns(document, options):
        if isinstance(values[0], list):
            return interpret(Table.of_columns(values, names), options)
        # pandas' default: each column maps the index to its cells.
        cells = [[column.get(row) for row in values[0]] for column in values]
        return interpret(Table.of_columns([list(values[0]), *cells], ["", *names]), options)
    fields = list(values[0]) if all(isinstance(value, dict) for value in values) else []
    if fields and not set(fields) & set(names) and (formats.takes_sets or columns.coordinates(fields, options)):
        records = [
            {"set" if formats.takes_sets else "id": name} | _flattened(value) for name, value in document.items()
        ]
        return interpret(Table.of_records(records), options)
    if formats.takes_sets:
        return from_sets(document, None, [], options)
    if options.kind == "edge_list" or not all(
        isinstance(value, list) and {*map(type, value)} <= {int, float, type(None)} for value in values
    ):
        return node_link.read_neighbors(document, options)

    lengths = set(map(len, values))
    are_nodes = all(str(item) in document and str(item) != name for name, value in document.items() for item in value)
    if lengths == {len(names)} and (len(names) > 3 or options.kind == "matrix") and formats.takes_places:
        return interpret(Table.of_rows([[name, *value] for name, value in document.items()], ["", *names]), options)
    if lengths in ({2}, {3}) and (formats.takes_places or any(isinstance(item, float) for item in values[0])):
        if are_nodes and not options.kind:
            raise InputError("the lists could be coordinates or neighbours; set format=points or format=edge_list")
        return replace(read_graph({"points": values}, options), labels=typed_labels(names))
    return node_link.read_neighbors(document, options)
