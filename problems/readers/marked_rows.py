"""Refuses an unused column which says that some edges or sets do not count, or are in another unit than the rest."""

import re

from greedyq.problems.errors import InputError, quoted
from greedyq.problems.readers import columns
from greedyq.problems.readers.options import ReadOptions
from greedyq.problems.readers.table import Table

_FLAG = re.compile(r"(is)?((un)?available|instock|(in)?active|enabled|disabled|connected|exists|deleted(at)?)")
_FAILED = re.compile(r"(?i)zero_results|(route_)?not_found|no[ _]?route|error|failed|closed|blocked")


def refuse_marked_rows(table: Table, unused: list[int], options: ReadOptions) -> None:
    formats = options.problem.formats
    for at in unused:
        name, cells = table.names[at], table.frame[at]
        key = columns.key(name)
        texts = set(cells) if formats.takes_places and cells.dtype == object else set()
        if formats.takes_places and any(map(_FAILED.fullmatch, [name, *texts])):
            raise InputError(f"{quoted(name)} may mark legs that are unusable: remove those rows, and it")
        is_flag = _FLAG.fullmatch(key) or (formats.takes_sets and key == "value" and {*table.sampled(at)} == {"0", "1"})
        if is_flag and cells.nunique(dropna=False) > 1:
            raise InputError(f"{quoted(name)} may mark rows that do not count: remove those rows, or else the column")
        is_unit = key == "currency" or (formats.takes_places and key in ("unit", "units"))
        if is_unit and (formats.takes_edge_weights or formats.takes_sets) and len(set(cells) - {""}) > 1:
            raise InputError(f"{quoted(name)} differs between rows: give all the numbers in one unit, or remove it")
