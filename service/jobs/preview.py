"""Shows how a file is read, and which problem fits it, without building an instance."""

import contextlib
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from greedyq.problems.base import Problem
from greedyq.problems.errors import InputError, TooLargeError, quoted
from greedyq.problems.formats import wrong_problem
from greedyq.problems.limits import Limits
from greedyq.problems.readers import columns
from greedyq.problems.readers.detect import read_file
from greedyq.problems.readers.options import ROLES, ReadOptions, Seen
from greedyq.problems.readers.order_tables import names_orders
from greedyq.problems.readers.table import Table
from greedyq.problems.readers.tables import holds_addresses, kind_by_names
from greedyq.problems.registry import PROBLEMS
from greedyq.problems.source import Source
from greedyq.service.jobs.example import example
from greedyq.service.jobs.inputs import FileRequest
from greedyq.service.schemas.preview import Column, Contents, Preview, SetPreview, TablePreview
from greedyq.service.schemas.requests import FileOptions, PreviewOptions
from greedyq.service.schemas.validation import validated

_MAX_ROWS, _MAX_COLUMNS, _MAX_CELL_CHARACTERS, _MAX_LABELS = 5, 40, 80, 2000
_MAX_ELEMENTS = 20  # of each set

# Words in a header that say which question is meant, even if they do not give every column its role.
_FOLLOW_WORDS = {"follower", "followers", "follows", "following", "followed", "followee"}
_SUPPLY_WORDS = {"supplier", "suppliers", "vendor", "vendors", "provider", "providers"}

# The first problem that takes each kind of input. A suggestion is one of these.
_ON_PLACES = next(problem for problem in PROBLEMS.values() if problem.formats.takes_places)
_ON_ORDERS = next(problem for problem in PROBLEMS.values() if problem.formats.takes_orders)
_ON_SETS = next(problem for problem in PROBLEMS.values() if problem.formats.takes_sets)
_ON_EDGES = next(problem for problem in PROBLEMS.values() if not problem.formats.takes_edge_weights)
_ON_WEIGHTS = next(problem for problem in PROBLEMS.values() if problem.formats.takes_edge_weights)
_ON_PROBABILITIES = next(problem for problem in PROBLEMS.values() if problem.formats.takes_probabilities)
_ON_CONFLICTS = next(
    problem for problem in PROBLEMS.values() if problem.formats.or_graph and problem.formats.role_words
)


class _Attempt(NamedTuple):
    """A file as it was read for one problem. It has either a `source` or a `reason`."""

    options: ReadOptions
    source: Source | None
    reason: str | None
    table: Table | None
    sheets: list[str]


def preview(request: FileRequest, limits: Limits) -> Preview:
    if len(request.files) != 1:
        raise InputError(f"a multipart request needs exactly one file, not {len(request.files)}")
    given = validated(PreviewOptions, request.options, strict=False)
    if given.problem is not None and given.problem not in PROBLEMS:
        raise InputError(f"problem: {quoted(given.problem)} is not one of {', '.join(PROBLEMS)}")
    attempt = cache(partial(_attempt, request.files[0].data, given, limits))
    asked = PROBLEMS.get(given.problem or "")
    suggested = asked if asked and attempt(asked).source else _suggested(attempt)
    shown = attempt(asked or suggested or _ON_PLACES)
    return Preview(
        problem=shown.options.problem.name,
        suggested=suggested.name if suggested else None,
        contents=_contents(shown.source, shown.options.problem) if shown.source else None,
        reason=shown.reason,
        table=None if shown.table is None else _corner(shown.table, shown.source),
        sheets=shown.sheets,
    )


def _attempt(data: bytes, given: FileOptions, limits: Limits, problem: Problem[Any]) -> _Attempt:
    values, seen = given.model_dump(exclude_none=True, exclude={"problem"}), Seen()
    roles = {role: values.pop(role) for role in ROLES if role in values}
    options = ReadOptions(problem, limits, columns=roles, seen=seen, **values)
    try:
        source = read_file(data, options)
        _require_kind(source, problem)
    except TooLargeError:
        raise
    except InputError as error:
        return _Attempt(options, None, str(error), seen.tables[0] if len(seen.tables) == 1 else None, seen.sheets)
    # Several sheets of a workbook may have been tried.
    used = {name for role, name in source.columns.items() if role != "sheet"}
    table = next((table for table in seen.tables if len(seen.tables) == 1 or (used and used <= {*table.names})), None)
    return _Attempt(options, source, None, table, seen.sheets)


def _require_kind(source: Source, problem: Problem[Any]) -> None:
    """Some formats say what they hold, and are read whatever the problem. Only its instance would refuse them."""
    if source.kind not in problem.formats.inputs:
        raise InputError(wrong_problem(problem.name, problem.formats, source.kind))


def _suggested(attempt: Callable[[Problem[Any]], _Attempt]) -> Problem[Any] | None:
    """Go by the columns' names, even if a cell is wrong. Otherwise choose among the problems that can read the file."""
    tour, named = attempt(_ON_PLACES), None
    with contextlib.suppress(InputError):
        named = None if tour.table is None else kind_by_names(tour.table, tour.options)
        if tour.table is not None and named is None:  # for sets, one column's name is enough
            named = kind_by_names(tour.table, replace(tour.options, problem=_ON_SETS))
    if named == "sets":
        return _ON_SETS
    if named == "points" and tour.table is not None and names_orders(tour.table.names):
        return _ON_ORDERS
    if named == "points" or (tour.source and _describes_travel(tour.source)):
        return _ON_PLACES
    if (
        tour.table is not None
        and any(map(columns.is_probability, tour.table.names))
        and attempt(_ON_PROBABILITIES).source
    ):
        return _ON_PROBABILITIES
    words = {word for name in (tour.table.names if tour.table else ()) for word in columns.words(name)}
    if words & _FOLLOW_WORDS:
        return _ON_PROBABILITIES
    if named is None and words & _SUPPLY_WORDS:
        return _ON_SETS
    if named is None and tour.table is not None and holds_addresses(tour.table):
        return _ON_PLACES
    if named is None and _names_conflicts(tour.table or attempt(_ON_CONFLICTS).table):
        return _ON_CONFLICTS
    if attempt(_ON_EDGES).source:
        weighted = attempt(_ON_WEIGHTS).source
        return _ON_WEIGHTS if weighted and weighted.weights is not None else _ON_EDGES
    readable = (problem for problem in (_ON_PLACES, _ON_SETS, _ON_WEIGHTS, _ON_ORDERS) if attempt(problem).source)
    return next(readable, _ON_EDGES if named == "edge_list" else None)


def _names_conflicts(table: Table | None) -> bool:
    """Whether the header says both who attends and what, as `student` and `exam` do."""
    words = {word for name in (table.names if table else ()) for word in columns.words(name)}
    return all(words.intersection(usual) for _, usual in _ON_CONFLICTS.formats.role_words)


def _describes_travel(source: Source) -> bool:
    """Whether a file that might also be read as a graph holds named places, distances or roads."""
    if source.points is not None:
        return source.labels.dtype == object
    if source.matrix is not None:
        return len(np.unique(source.matrix[0])) > 2
    return columns.is_travel(source.columns.get("weight", ""))


def _contents(source: Source, problem: Problem[Any]) -> Contents:
    sentence = example(source, problem.formats)
    return Contents(
        format=source.format,
        kind=source.kind.removeprefix("a "),  # type: ignore[arg-type]
        columns={role: _text(name) for role, name in source.columns.items()},
        nodes=len(source.declared or source.labels),
        edges=None if source.edges is None else len(source.edges),
        elements=None if source.members is None else len(source.elements),
        directed=source.directed,
        labels=list(map(_text, source.labels[:_MAX_LABELS].tolist())),
        example=sentence and _text(sentence),
        sets=None if source.members is None else _first_sets(source, source.members),
        warnings=source.warnings,
    )


def _first_sets(source: Source, members: np.ndarray) -> list[SetPreview]:
    shown = []
    for at, name in enumerate(source.labels[:_MAX_ROWS].tolist()):
        elements = members[members[:, 0] == at, 1]
        labels = source.elements[elements[:_MAX_ELEMENTS]].tolist()
        shown.append(
            SetPreview(
                name=_text(name)[:_MAX_CELL_CHARACTERS],
                cost=None if source.node_weights is None else source.node_weights[at],
                elements=[_text(label)[:_MAX_CELL_CHARACTERS] for label in labels],
                element_count=len(elements),
            )
        )
    return shown


def _corner(table: Table, source: Source | None) -> TablePreview:
    names = table.names[:_MAX_COLUMNS]
    roles = {name: role for role, name in source.columns.items() if role != "sheet"} if source else {}
    return TablePreview(
        columns=[Column(name=_text(name), role=roles.pop(name, None)) for name in names],
        rows=[[_text(cell[:_MAX_CELL_CHARACTERS]) for cell in row[: len(names)]] for row in table.sample[:_MAX_ROWS]],
        row_count=len(table),
        column_count=table.width,
    )


def _text(value: object) -> str:
    """Escapes in JSON can produce a lone surrogate, which a response cannot hold."""
    return str(value).encode(errors="replace").decode()
