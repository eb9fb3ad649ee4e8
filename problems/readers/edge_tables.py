"""A table with a row for each edge."""

import re

import numpy as np

from greedyq.problems.errors import InputError, quoted
from greedyq.problems.kernels.arrays import indices
from greedyq.problems.readers import columns
from greedyq.problems.readers.columns import Roles
from greedyq.problems.readers.labels import index_endpoints
from greedyq.problems.readers.numbers import NO_ENTRY, TICKS, is_entry, looks_numeric
from greedyq.problems.readers.options import ReadOptions
from greedyq.problems.readers.table import Table
from greedyq.problems.source import Source


def read_edges(table: Table, roles: Roles, options: ReadOptions) -> Source:
    """`roles` has the source and the target, and the weight if only its position tells it."""
    cells = table.labels([roles["source"], roles["target"]]).ravel()
    nodes, labels = index_endpoints(cells, lambda cell: table.place(cell // 2))
    source, roles = Source(labels, nodes.reshape(-1, 2)), dict(roles)
    if "weight" not in roles and (at := weight_column(table, set(roles.values()), source, options)) is not None:
        roles["weight"] = at
    if options.problem.formats.takes_direction and not options.problem.formats.takes_probabilities:
        _read_legs(table, roles, source, options)
    elif "weight" in roles:
        source.weights = table.numbers([roles["weight"]], options.decimal).ravel()
    source.columns = {role: table.names[at] for role, at in roles.items()}
    source.warnings += unused_warnings("Column", table, roles, options)
    return source


def weight_column(table: Table, taken: set[int], source: Source, options: ReadOptions) -> int | None:
    """Return the column of weights, if any. A problem that needs them also takes a lone numeric column."""
    names = ["" if at in taken or columns.key(name) == "reversecost" else name for at, name in enumerate(table.names)]
    found = columns.weight(names, options, lambda at: _holds_costs(table, at))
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
    is_id = not name or columns.is_code(name)
    return not is_id and not (table.header is None and holds_timestamps(table, column)) and _holds_costs(table, column)


def holds_timestamps(table: Table, column: int) -> bool:
    """Whether the cells could be Unix times, in seconds or milliseconds."""
    return all(re.fullmatch(r"\d{9,13}", cell) for cell in table.sampled(column))


def _holds_costs(table: Table, column: int) -> bool:
    cells = table.sampled(column)
    return any(map(looks_numeric, cells)) and all(map(is_entry, cells))


def unused_warnings(noun: str, table: Table, roles: Roles, options: ReadOptions) -> list[str]:
    unused = [at for at in range(table.width) if at not in roles.values() and not table.is_empty(at)]
    unweighted = options.problem.formats.takes_edge_weights and "weight" not in {*roles, *options.columns}
    hint = "; to weigh the edges, set weight=" if unweighted and any(_may_be_weight(table, at) for at in unused) else ""
    return columns.unused_warnings(noun, [table.names[at] for at in unused], options, hint)


def _read_legs(table: Table, roles: Roles, source: Source, options: ReadOptions) -> None:
    """Read the costs and directions of a table of roads, and add to `roles` the columns that give directions."""
    edges, keys = indices(source.edges), list(map(columns.key, table.names))
    there = np.ones(len(table))
    if "weight" in roles:
        there = table.numbers([roles["weight"]], options.decimal, NO_ENTRY).ravel()
    back = np.full(len(table), np.inf)
    if "reversecost" in keys and "weight" in roles and keys[roles["weight"]] == "cost":
        roles["reverse_cost"], source.directed = keys.index("reversecost"), True
        back = table.numbers([roles["reverse_cost"]], options.decimal, NO_ENTRY).ravel()
        there[there < 0], back[back < 0] = np.inf, np.inf  # pgRouting's mark for a direction that is closed
    elif "oneway" in keys and options.directed is not False:
        roles["oneway"], source.directed = keys.index("oneway"), True
        one_way = table.numbers([roles["oneway"]], words=TICKS).ravel()
        # In OpenStreetMap, -1 means one way against the order of the ends.
        there, back = np.where(one_way < 0, np.inf, there), np.where(one_way > 0, np.inf, there)
    absent = ~np.isfinite(there) & ~np.isfinite(back) & (edges[:, 0] != edges[:, 1])
    if absent.any():
        first = table.place(int(absent.argmax()))
        source.warnings.append(f"Rows without a cost ({absent.sum():,}, the first at {first}) mean no direct way.")
        # A way that is closed in one direction only is a difference between the two directions.
        size = np.int64(len(source.labels))
        if np.isin(edges[absent, 1] * size + edges[absent, 0], edges[~absent, 0] * size + edges[~absent, 1]).any():
            source.directed = True
    costs = np.concatenate([there, back])
    source.edges = np.concatenate([edges, edges[:, ::-1]])[np.isfinite(costs)]
    source.weights = costs[np.isfinite(costs)] if "weight" in roles else None
