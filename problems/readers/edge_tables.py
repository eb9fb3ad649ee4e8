"""A table with a row for each edge."""

import re

import numpy as np

from greedyq.problems.errors import InputError, quoted
from greedyq.problems.kernels.arrays import Indices
from greedyq.problems.readers import columns
from greedyq.problems.readers.columns import Roles
from greedyq.problems.readers.directions import honour_directions
from greedyq.problems.readers.labels import MISSING, doubt, doubtful_label, index_endpoints
from greedyq.problems.readers.lists import refuse_listed_ends, refuse_lists
from greedyq.problems.readers.marked_rows import refuse_marked_rows
from greedyq.problems.readers.numbers import NO_ENTRY, are_entries
from greedyq.problems.readers.options import ReadOptions
from greedyq.problems.readers.table import Table
from greedyq.problems.source import Labels, Source


def read_edges(table: Table, roles: Roles, options: ReadOptions) -> Source:
    """`roles` has the source and the target, and the weight if only its position tells it."""
    cells = table.labels([roles["source"], roles["target"]]).ravel()
    nodes, labels = index_endpoints(cells, lambda cell: table.place(cell // 2))
    source, roles = Source(labels, nodes.reshape(-1, 2)), dict(roles)
    if "weight" not in roles and (at := weight_column(table, set(roles.values()), source, options)) is not None:
        roles["weight"] = at
    if "weight" in roles:
        words = NO_ENTRY if options.problem.formats.takes_places else None
        source.weights = table.numbers([roles["weight"]], options.decimal, words).ravel()
        in_per_cent = re.search(r"(?i)%|per ?cent|pct", table.names[roles["weight"]])
        if options.problem.formats.takes_probabilities and in_per_cent:
            source.weights /= [1 if "%" in cell else 100 for cell in table.texts([roles["weight"]]).ravel()]
    if labels.dtype == object:
        refuse_lists(labels, options, "edge_list")
        refuse_listed_ends(table, [roles["source"], roles["target"]], options)
        _refuse_missing_ends(table, labels, nodes, options, source.warnings)
    if options.problem.formats.takes_direction:
        honour_directions(table, roles, source, options)
    source.columns = {role: table.names[at] for role, at in roles.items()}
    source.warnings += unused_warnings("Column", table, roles, options)
    return source


def _refuse_missing_ends(
    table: Table, labels: Labels, nodes: Indices, options: ReadOptions, warnings: list[str]
) -> None:
    """`nodes` has each row's two ends in turn. A word such as NA is a name if edges both start and end at it."""
    names = labels.tolist()
    marks = MISSING.intersection(names)
    mark = min(marks) if marks else doubtful_label(names)
    if mark is None or (table.has_nulls and not marks):
        return
    cells = np.flatnonzero(nodes == names.index(mark))
    place = table.place(cells[0] // 2)
    if marks or all(name.isdecimal() or name == mark for name in names):
        raise InputError(f"{place}: a label is missing, since {quoted(mark)} marks no value")
    if len(set(cells % 2)) < 2 and not options.kind:
        raise doubt(mark, place, "edge_list")
    warnings.append(f"{quoted(mark)} was read as a label. If it marks no value, remove those rows.")


def weight_column(table: Table, taken: set[int], source: Source, options: ReadOptions) -> int | None:
    """Return the column of weights, if any. A problem that needs them also takes a lone numeric column."""
    if "weight" not in options.columns:
        taken = taken | {at for at, name in enumerate(table.names) if columns.BACK_WORDS & set(columns.words(name))}
    names = ["" if at in taken else name for at, name in enumerate(table.names)]
    found = columns.weight(names, options, lambda at: are_entries(table.sampled(at)))
    if found is None:  # a column of `12 km` or `0:45` must give an error, and not edges that each weigh 1
        found = columns.weight(names, options, lambda at: any(cell[:1].isdigit() for cell in table.sampled(at)))
    if found is not None or "weight" in options.columns:
        return found
    # Where the names say nothing, weights are expected from a table that has no header, and wherever they are needed.
    formats = options.problem.formats
    needed = formats.takes_places or formats.takes_terms or formats.takes_probabilities
    if not formats.takes_edge_weights or (table.header and not needed):
        return None
    spare = [at for at, name in enumerate(names) if name and _may_be_weight(table, at)]
    if len(spare) > 1:
        choices = columns.listed([names[at] for at in spare])
        raise InputError(f"any of {choices} could be the weight; set weight= to one, or weight={columns.NO_WEIGHT}")
    for at in spare:
        source.warnings.append(
            f"{quoted(names[at])} was read as the weight, since nothing else is numeric. "
            f"If it is not, set weight={columns.NO_WEIGHT}."
        )
    return spare[0] if spare else None


def _may_be_weight(table: Table, column: int) -> bool:
    name = table.header[column] if table.header else table.names[column]
    is_id = not name or columns.is_code(name) or columns.is_time(name)
    is_time = table.header is None and holds_timestamps(table, column)
    return not (is_id or is_time) and are_entries(table.sampled(column))


def holds_timestamps(table: Table, column: int) -> bool:
    """Whether the cells could be Unix times, in seconds or milliseconds."""
    return all(re.fullmatch(r"\d{9,13}", cell) for cell in table.sampled(column))


def unused_warnings(noun: str, table: Table, roles: Roles, options: ReadOptions) -> list[str]:
    unused = table.unused(roles.values())
    refuse_marked_rows(table, unused, options)
    unweighted = options.problem.formats.takes_edge_weights and "weight" not in {*roles, *options.columns}
    hint = "; to weigh the edges, set weight=" if unweighted and any(_may_be_weight(table, at) for at in unused) else ""
    return columns.unused_warnings(noun, [table.names[at] for at in unused], options, hint)
