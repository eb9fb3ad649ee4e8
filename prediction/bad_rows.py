"""Gathers a table's bad rows in one error, so that the user can mend them all before the next try."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, TypeVar

from greedyq.problems.errors import InputError
from greedyq.problems.readers.table import Table

_MAX_EXPLAINED = 20  # later rows are only named
_MAX_NAMED = 1000

_Value = TypeVar("_Value")


class Fault(NamedTuple):
    row: int  # from 0
    cause: str


class BadRowsError(InputError):
    """The message has a line for each bad row."""

    faults: list[Fault]


def refuse(table: Table, faults: Iterable[Fault]) -> None:
    """Raise a `BadRowsError`, unless there are no faults."""
    faults = sorted(set(faults))
    causes: dict[int, list[str]] = {}
    for row, cause in faults:
        causes.setdefault(row, []).append(cause)
    if not causes:
        return
    places = table.places(list(causes)[:_MAX_NAMED])
    lines = [f"{place}: {'; '.join(own)}" for place, own in zip(places[:_MAX_EXPLAINED], causes.values(), strict=False)]
    if len(causes) > _MAX_EXPLAINED:
        lines.append(f"and {', '.join(places[_MAX_EXPLAINED:])}")
    if len(causes) > _MAX_NAMED:
        lines.append(f"and {len(causes) - _MAX_NAMED:,} more")
    if len(causes) > 1:
        lines.insert(0, f"{len(causes):,} of the {len(table):,} rows are bad:")
    error = BadRowsError("\n".join(lines))
    error.faults = faults
    raise error


def read_cells(table: Table, read: Callable[[Any], _Value], cells: Iterable[Any]) -> list[_Value]:
    """Read a cell of each row. `read` raises an `InputError` with the cause for a bad one."""
    values = []
    faults = []
    for row, cell in enumerate(cells):
        try:
            values.append(read(cell))
        except InputError as error:
            faults.append(Fault(row, str(error)))
    refuse(table, faults)
    return values


def read_columns(table: Table, *readers: Callable[[], Any]) -> list[Any]:
    """Call each reader, and refuse the bad rows of all of them together."""
    values = []
    faults = []
    for read in readers:
        try:
            values.append(read())
        except BadRowsError as error:
            faults += error.faults
    refuse(table, faults)
    return values
