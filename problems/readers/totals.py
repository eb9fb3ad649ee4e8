"""Removes the totals that spreadsheets and pivot tables add as a last row or a last column."""

import numpy as np

from greedyq.problems.errors import InputError, quoted
from greedyq.problems.readers import columns
from greedyq.problems.readers.numbers import NO_ENTRY, is_entry, looks_numeric
from greedyq.problems.readers.table import Table, as_text

_NAMES = {"total", "totals", "grandtotal", "sum", "all"}


def without_totals(table: Table, decimal: str | None) -> tuple[Table, list[str]]:
    """Return the table and warnings. A total needs both the name and the sums, since a place may be called Total."""
    last_row = [as_text(cell).strip() for cell in table.frame.iloc[-1]]
    rows, width, warnings = len(table), table.width, []
    if rows > 2 and (named := [cell for cell in last_row[:10] if columns.key(cell) in _NAMES]):
        filled = [at for at, cell in enumerate(last_row) if looks_numeric(cell)]
        if _last_is_sum(table, filled, decimal, axis=0):
            words = [cell for at, cell in enumerate(last_row) if not is_entry(cell) and table.frame[at].nunique() > 1]
            if len(words) > 1:
                raise InputError(
                    f"{table.place(rows - 1)}: the row with {columns.listed(words)} could be data or hold the sums of "
                    "the others; remove it, or if it is data, move it up"
                )
            warnings.append(f"The row {quoted(named[0])} holds the sums of the others, and was left out.")
            rows -= 1
    if width > 3 and columns.key(table.names[-1]) in _NAMES and _last_is_sum(table, [*range(1, width)], decimal, 1):
        warnings.append(f"The column {quoted(table.names[-1])} holds the sums of the others, and was left out.")
        width -= 1
    if not warnings:
        return table, []
    return table.part(range(rows), width, table.header and table.header[:width]), warnings


def _last_is_sum(table: Table, which: list[int], decimal: str | None, axis: int) -> bool:
    """Whether, among these columns, the last row (axis 0) or column (axis 1) is the sum of the others."""
    if not which:
        return False
    try:
        values = np.nan_to_num(table.numbers(which, decimal, NO_ENTRY), posinf=0)
    except InputError:
        return False
    return np.allclose(values.sum(axis), 2 * values.take(-1, axis), rtol=1e-3, atol=0)
