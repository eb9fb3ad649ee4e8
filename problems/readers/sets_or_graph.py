"""Reads an input for a problem that takes sets as well as graphs."""

from collections.abc import Callable
from copy import copy
from dataclasses import replace

import numpy as np

from greedyq.problems.errors import AmbiguousError, InputError, TooLargeError
from greedyq.problems.readers import columns
from greedyq.problems.readers.options import SET_ROLES, ReadOptions
from greedyq.problems.source import Source

_FOR_SETS = "set set= and element= to their columns"


def read_either(read: Callable[[ReadOptions], Source], options: ReadOptions) -> Source:
    """Read sets if the input holds them or the options say so, and otherwise a graph."""
    if options.kind == "sets" or options.sets_in or set(SET_ROLES) & set(options.columns):
        return read(options)
    on_graph = copy(options.problem)
    vars(on_graph)["formats"] = on_graph.formats._replace(takes_sets=False, takes_values=False)
    if options.kind or options.directed is not None or {"source", "target"} & set(options.columns):
        return read(replace(options, problem=on_graph))
    try:
        return read(options)
    except AmbiguousError as error:
        raise AmbiguousError(f"{error}; if they are edges, set format=edge_list") from error
    except TooLargeError:
        raise
    except InputError as error:
        as_sets = str(error)
    if options.seen:
        options.seen.tables.clear()
    try:
        source = read(replace(options, problem=on_graph))
    except InputError as error:
        same = str(error) == as_sets or "the input gives sets" in str(error)
        raise type(error)(as_sets if same else f"read as sets, {as_sets}; read as a graph, {error}") from error
    names = [source.columns[role] for role in ("source", "target") if role in source.columns]
    if names and source.edges is not None and not columns.ends(names, options):
        if not np.isin(*source.edges.T).any():
            raise AmbiguousError(
                "no label is in both columns, so each row could be an edge or a set and one of its elements; "
                f"set format=edge_list, or {_FOR_SETS}. Read as sets, {as_sets}"
            )
        source.warnings.append(f"Each row was read as an edge. If it is a set and one of its elements, {_FOR_SETS}.")
    return source
