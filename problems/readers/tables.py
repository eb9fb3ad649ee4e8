"""Decides what a table holds (edges, places, a matrix or sets) and what each column means.

The user's options come first, then the columns' names. Position counts only where nothing else could be meant.
"""

import re

import numpy as np

from greedyq.problems.errors import InputError, quoted
from greedyq.problems.formats import wrong_problem
from greedyq.problems.readers import columns, matrices
from greedyq.problems.readers.columns import Roles
from greedyq.problems.readers.edge_tables import holds_timestamps, read_edges
from greedyq.problems.readers.header import is_date, names_sets
from greedyq.problems.readers.numbers import looks_numeric
from greedyq.problems.readers.options import ReadOptions
from greedyq.problems.readers.order_tables import is_moment
from greedyq.problems.readers.places import point_column, read_places
from greedyq.problems.readers.set_tables import read_sets
from greedyq.problems.readers.table import Table
from greedyq.problems.readers.totals import without_totals
from greedyq.problems.source import Source

_INDEX_NAMES = "", "unnamed0", "index"  # what pandas and R call the column that numbers the rows
_COUNTER_NAMES = "id", "row", "rowid", "edge", "edgeid", "record", "no", "nr"  # these may also name a node
_FRACTION = re.compile(r"-?\d+[.,]0*[1-9]\d*")


def interpret(table: Table, options: ReadOptions) -> Source:
    if not len(table) or not table.width:
        raise InputError("the table has no rows: it is empty")
    options.limits.check(edges=len(table))
    if options.seen:
        options.seen.tables.append(table)
    for role, name in options.columns.items():
        if not columns.chosen(table.names, role, options) and (role, name) != ("weight", columns.NO_WEIGHT):
            raise InputError(f"{role}={quoted(name)}: there is no such column among {columns.listed(table.names)}")
    table, warnings = without_totals(table, options.decimal)
    source = _read(table, options)
    source.warnings[:0] = warnings
    return source


def _read(table: Table, options: ReadOptions) -> Source:
    kind, roles = _by_names(table, options)
    if options.problem.formats.takes_sets and kind in (None, "sets", "matrix"):
        return read_sets(table, options)
    if options.kind in (None, "matrix") and (source := matrices.read(table, options, labelled_only=bool(roles))):
        return source
    warnings: list[str] = []
    if not roles and kind != "sets":
        if options.problem.formats.takes_places and not kind and holds_addresses(table):
            raise InputError(
                "addresses are not looked up: add each place's latitude and longitude, from a map or a geocoder. "
                "If the table has them, set latitude= and longitude="
            )
        kind, roles, warnings = _by_position(table, options)
    if kind == "edge_list" and not options.problem.formats.takes_sets:
        source = read_edges(table, roles, options)
    elif kind == "points" and options.problem.formats.takes_places:
        source = read_places(table, roles, options)
    else:
        given = {"edge_list": "edges", "points": "points"}.get(kind or "", "sets")
        hint = "" if given == "edges" else "; if two of its columns are the ends of edges, set source= and target="
        raise InputError(f"{wrong_problem(options.problem.name, options.problem.formats, given)}{hint}")
    source.warnings[:0] = warnings
    return source


def kind_by_names(table: Table, options: ReadOptions) -> str | None:
    """What the options and the header say that a table holds, as one of `TABLE_KINDS`, or None if they do not say."""
    return _by_names(table, options)[0]


def holds_addresses(table: Table) -> bool:
    """Whether a table has addresses, and nothing that could be their coordinates or distances."""
    numeric = [at for at in range(1, table.width) if table.is_numeric(at) and not columns.is_address(table.names[at])]
    has_costs = any(columns.is_travel(table.names[at]) for at in numeric)
    return any(map(columns.is_address, table.names)) and len(numeric) < 2 and not has_costs


def _by_names(table: Table, options: ReadOptions) -> tuple[str | None, Roles]:
    """Return the kind of table that the options and the header describe, if any, and the columns that say so."""
    names, kind, formats = table.names, options.kind, options.problem.formats
    if kind in ("matrix", "sets"):
        return kind, {}
    has_sets = names_sets(names, options)
    if formats.takes_sets and (has_sets or options.sets_in):
        return "sets", {}
    ends = {} if kind == "points" else columns.ends(names, options)
    has_both_places = sum(len(columns.candidates(names, axis, options, False)) for axis in ("latitude", "x")) == 2
    if ends and (kind or "source" in options.columns or not formats.takes_places or has_both_places):
        return "edge_list", ends
    axes = {} if kind == "edge_list" else columns.coordinates(names, options) or point_column(table)
    if ends and not (axes and _describe_places(table, ends, options)):
        return "edge_list", ends
    # First in a graph's table, and over words or beside weights, x and y are just the names of the two ends.
    has_weights = bool(columns.candidates(names, "weight", options, whole=True))
    are_ends = axes == {"x": 0, "y": 1} and (has_weights or not table.is_numeric(0))
    if axes and (formats.takes_places or not are_ends):
        return "points", axes
    return ("sets" if has_sets and not kind else kind), {}


def _describe_places(table: Table, ends: Roles, options: ReadOptions) -> bool:
    """Whether columns that are named like the ends of edges describe places instead, as opening hours do."""
    if {"x", "latitude"} & set(options.columns) or not columns.ends(table.names, options, whole=True):
        return True
    if any(is_moment(cell) for at in ends.values() for cell in table.sampled(at)):
        return True
    weights = list(filter(columns.has_weight_word, table.names))
    # Among orders, a weight is a load.
    has_weights = any(map(columns.is_travel, weights)) if options.problem.formats.takes_orders else bool(weights)
    if columns.key(table.names[ends["source"]]) not in ("start", "from") or has_weights:
        return False
    has_labels = any(columns.candidates(table.names, "label", options, whole) for whole in (True, False))
    return has_labels or not _share_labels(table, *ends.values())


def _has_fractions(table: Table, which: list[int]) -> bool:
    """Whether any of the columns is numeric, and not all whole numbers."""
    return any(table.is_numeric(at) and any(map(_FRACTION.fullmatch, table.sampled(at))) for at in which)


def _by_position(table: Table, options: ReadOptions) -> tuple[str, Roles, list[str]]:
    """Assign roles by column order, in a table whose names say nothing. Return its kind, the roles and warnings."""
    order = list(range(bool(_is_index(table, options)), table.width))
    kind = options.kind or _kind_by_position(table, order, options)
    return kind, *(_points_by_position if kind == "points" else _edges_by_position)(table, order, options)


def _points_by_position(table: Table, order: list[int], options: ReadOptions) -> tuple[Roles, list[str]]:
    names = [table.names[at] for at in order[-2:]]
    if len(order) not in (2, 3) or any(columns.is_limit(name) or columns.has_weight_word(name) for name in names):
        choices = columns.listed(table.names)
        raise InputError(f"no columns are named x and y, or latitude and longitude; set x= and y= among {choices}")
    if len(order) == 3 and _has_fractions(table, order[:1]):
        return dict(zip("xyz", order, strict=True)), ["The three columns were read as x, y and z."]
    axes = ("latitude", "longitude") if options.metric == "haversine" else ("x", "y")
    warnings = [f"No column is named as a coordinate, so the last two were read as {' and '.join(axes)}."]
    if table.header is None and table.sample[0] == ["0", "1"] and _has_fractions(table, order):
        warnings.append("The first row, 0 and 1, was read as a point. If it is a header, set header=true.")
    return dict(zip(("label", *axes)[-len(order) :], order, strict=True)), warnings


def _edges_by_position(table: Table, order: list[int], options: ReadOptions) -> tuple[Roles, list[str]]:
    """The ends are the first two columns, apart from those that are named as weights."""
    rest = [at for at in order if not _names_weight(table.names[at], options) and not (at > 1 and table.is_empty(at))]
    weighted = len(rest) == 3 and _mostly_numbers(table, rest[2])
    if table.header and any(name and not name.isdecimal() for name in table.header):
        is_clear = len(rest) == 2 or (len(rest) == 3 and _third_is_no_end(table, rest, options))
    else:
        is_clear = len(rest) == 2 or weighted or (len(rest) > 2 and _ends_stand_out(table, rest))
    if not is_clear:
        names = columns.listed(table.header or table.sample[0])
        if options.problem.formats.takes_places and not options.kind:
            raise InputError(
                f"no columns are named as coordinates, or as source and target, among {names}; for places set "
                "latitude= and longitude=, or x= and y=; for roads set source= and target=; or set format="
            )
        raise InputError(
            f"no columns are named source and target among {names}; "
            "set source= and target= to their names or numbers, or set format=, for example to matrix or adjlist"
        )
    weighted &= "weight" not in options.columns and not any(_names_weight(name, options) for name in table.names)
    roles = dict(zip(("source", "target", "weight"), rest[: 2 + weighted], strict=False))
    ends = " and ".join(quoted(table.names[at]) for at in rest[:2])
    weight = f", and {quoted(table.names[rest[2]])} as the weight" if weighted else ""
    warnings = [f"The first row was read as a header, with {ends} as the ends{weight}."] if table.header else []
    if weighted and options.problem.formats.takes_edge_weights and holds_timestamps(table, rest[2]):
        warnings.append(f"The weights look like timestamps. If they are, set weight={columns.NO_WEIGHT}.")
    return roles, warnings


def _names_weight(name: str, options: ReadOptions) -> bool:
    is_chosen = name.casefold() == options.columns.get("weight", "\0").casefold()
    is_chance = columns.is_probability(name) and (len(name) > 1 or options.problem.formats.takes_probabilities)
    return is_chosen or is_chance or columns.has_weight_word(name)


def _third_is_no_end(table: Table, order: list[int], options: ReadOptions) -> bool:
    """Whether, of three columns with unknown names, the third can only hold dates or the edges' weights."""
    first, second, third = (table.names[at] for at in order)
    if all(map(is_date, table.sampled(order[2]))):
        return True
    if columns.is_code(third) or columns.is_time(third) or (columns.is_code(first) and not columns.is_code(second)):
        return False
    if not _mostly_numbers(table, order[2]) or _has_fractions(table, order[:2]):
        return False
    if not any(map(table.is_numeric, order[:2])) or _has_fractions(table, order[2:]):
        return True
    could_be_id = table.frame[order[0]].is_unique
    return options.problem.formats.takes_edge_weights and _share_labels(table, *order[:2]) and not could_be_id


def _is_index(table: Table, options: ReadOptions) -> bool:
    """Whether the first column is an index that pandas, R or a database added."""
    if table.header is None or table.width < 3 or not table.frame[0].is_unique:
        return False
    cells, name = table.sampled(0), columns.key(table.header[0])
    is_whole = all(map(str.isdecimal, cells))
    if is_whole and name in _INDEX_NAMES:
        return True
    if (options.problem.formats.takes_places and table.width == 3) or columns.has_weight_word(table.names[2]):
        return False  # it may name a place, or an end
    counts_rows = is_whole and name in _COUNTER_NAMES and len(cells) > 2 and (np.diff(list(map(int, cells))) == 1).all()
    return _share_labels(table, 1, 2) and (counts_rows or not (name or _share_labels(table, 0, 1)))


def _mostly_numbers(table: Table, column: int) -> bool:
    """Whether a column is meant to hold numbers, so that a cell that is not one is an error to report."""
    cells = table.sampled(column)
    return not any(map(is_date, cells)) and (table.is_numeric(column) or any(map(looks_numeric, cells)))


def _share_labels(table: Table, one: int, other: int) -> bool:
    return bool(set(table.sampled(one)) & set(table.sampled(other)))


def _ends_stand_out(table: Table, order: list[int]) -> bool:
    """Whether, of more than two columns, only the first two can be the ends of edges."""
    source, target, *rest = order
    if all(all(map(is_date, table.sampled(at))) for at in rest):
        return True
    if not _share_labels(table, source, target) or _has_fractions(table, [source, target]):
        return False
    if table.is_numeric(source):  # numbers recur by chance, in a row counter or in a matrix that is not square
        return not table.frame[source].is_unique and table.width <= 4 and len(table) > table.width
    return not any(_share_labels(table, end, at) for end in (source, target) for at in rest)


def _kind_by_position(table: Table, order: list[int], options: ReadOptions) -> str:
    if len(order) not in (2, 3) or not all(map(table.is_numeric, order[-2:])):
        return "edge_list"
    if not options.problem.formats.takes_places:
        # Fractions make poor labels. Where a name also leads each row, or none recurs, these are coordinates.
        fractions = _has_fractions(table, order[-2:-1]) and not _share_labels(table, order[0], order[1])
        return "points" if fractions and table.frame[order[0]].is_unique and len(table) > 2 else "edge_list"
    if len(order) == 2 or not table.is_numeric(order[0]) or _has_fractions(table, order[:2]):
        return "points"
    if not table.frame[order[0]].is_unique:
        return "edge_list"
    if any(cell.startswith("-") for cell in table.sampled(order[1])):
        return "points"
    raise InputError(
        "three numbers in a row could be `id x y` or `from to cost`; set format=points or format=edge_list"
    )
