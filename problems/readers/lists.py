"""Splits the cells of a column of elements into labels, by one separator for the whole column."""

import ast
import json
import re
import warnings
from collections.abc import Callable
from functools import partial

from greedyq.problems.errors import InputError, quoted
from greedyq.problems.readers.columns import is_plural
from greedyq.problems.readers.options import ReadOptions
from greedyq.problems.readers.table import Table, as_text
from greedyq.problems.source import Labels

Lists = list[list[str]]

_BETWEEN_COMMAS = re.compile(r'(?:"[^"]*"|\([^()]*\)|\[[^][]*\]|[^,])+')  # a comma in brackets or quotes is kept
_SEPARATORS = ",", ";", "|", "\n", " and ", " & ", " / ", " + "
_ANY_SEPARATOR = re.compile("|".join(map(re.escape, _SEPARATORS)))
_CODES = re.compile(r"(?:(?:[^\W\d]{0,2}\d++|\w)(?:\s++|\Z))*+")  # words such as 12, e7 and b


def split_cells(cells: list[str], name: str, plural: bool, one_row_each: bool, notes: list[str]) -> Lists | None:
    """Return each cell's labels, or None if each cell is one label. `name` is the column's.

    Two things show lists: a `plural` name, and that each set has one row. With only one of them, a separator that also
    occurs in names counts only if the items recur as those of lists do.
    """
    brackets = ("[]", "{}", "()") if plural else ("[]", "{}")
    if all(not cell or cell == "set()" or cell[0] + cell[-1] in brackets for cell in cells):
        return list(map(_in_brackets, cells))
    text = "\0".join(cells)
    separator = next((mark for mark in "\n;|, " if mark in text), None)
    if separator is None or not (plural or one_row_each):
        return None
    lists = [_split(cell, separator) for cell in cells]
    if separator in ";|":
        return lists
    if max(map(len, lists)) < 2:
        return None
    if separator == " ":
        if one_row_each and all(map(_CODES.fullmatch if plural else partial(re.fullmatch, r"[\d ]*"), cells)):
            return lists
        if not (plural and one_row_each) or re.search(r"[(\[]| (?:and|\W) ", text):
            return None
    elif separator == "," and re.search(r"\d,\d", text) and re.search(r"[^\W\d], ", text):
        raise InputError(f"{quoted(name)} has commas within numbers and between names: separate its items with `;`")
    elif plural and one_row_each:
        return lists
    if _recur(lists):
        notes.append(f"The cells of {quoted(name)} were split at {quoted(separator)}. If names have that, use `;`.")
        return lists
    firsts = [items[0] for items in dict(zip(cells, lists, strict=True)).values() if items]
    if one_row_each or len(set(firsts)) < len(firsts) or max(map(len, lists)) > 2:  # unlike `Paris, FR` and `Lyon, FR`
        raise InputError(
            f"{quoted(max(cells, key=lambda cell: cell.count(separator)))} under {quoted(name)} could be one name or a "
            "list: separate a list's items with `;`, or end a single name with it"
        )
    notes.append(f"Each cell of {quoted(name)} was read as one name. If they are lists, separate their items with `;`.")
    return None


def _split(cell: str, separator: str) -> list[str]:
    parts = _BETWEEN_COMMAS.findall(cell) if separator == "," else cell.split(separator)
    items = list(filter(None, map(str.strip, parts)))
    return [re.sub(r'^"([^"]*)"$', r"\1", item) for item in items] if '"' in cell else items


def _in_brackets(cell: str) -> list[str]:
    """Parse a list as JSON, Python or PostgreSQL writes it."""
    parsers: tuple[Callable[[str], list[object]], ...] = json.loads, ast.literal_eval
    inner = "" if cell == "set()" else re.sub(r"\bnp\.\w+\(('[^']*'|[-\d.]+)\)", r"\1", cell[1:-1])
    if re.fullmatch(r"""(?:'[^']*'\s+)+'[^']*'|[\d\s]*""", inner):  # NumPy prints no commas
        return [word or number for word, number in re.findall(r"'([^']*)'|(\d+)", inner)]
    for parse in parsers if re.search("""['"]""", inner) else ():
        try:
            with warnings.catch_warnings(action="ignore"):
                return [as_text(item).strip() for item in parse(f"[{inner}]")]
        except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            continue
    return _split(inner, ";" if ";" in inner else ",")


def _recur(lists: Lists) -> bool:
    """Whether some item is first in one list and later in another. The parts of names keep their places."""
    return bool({items[0] for items in lists if items} & {item for items in lists for item in items[1:]})


def refuse_lists(labels: Labels, options: ReadOptions, kind: str) -> None:
    """Refuse a label that only lists other labels, unless the user has said what `kind` of table it is."""
    if labels.dtype != object or options.kind:
        return
    text = "\0".join(labels.tolist())
    if not any(separator in text for separator in _SEPARATORS):
        return
    known = set(labels)
    for label in filter(_ANY_SEPARATOR.search, labels):
        if known.issuperset(part.strip(" []{}'\"") for part in _ANY_SEPARATOR.split(label)):
            raise _list_error(label, kind)


def refuse_listed_ends(table: Table, ends: list[int], options: ReadOptions) -> None:
    """Refuse an edge's end that is a list of names: by its brackets, or by a separator under the one plural name."""
    plurals = [at for at in ends if is_plural(table.names[at])]
    for at in [] if options.kind else ends:
        for cell in table.sampled(at):
            if cell.startswith(('["', "['")) or (plurals == [at] and re.search("[,;|]", cell)):
                raise _list_error(cell, "edge_list")


def _list_error(label: str, kind: str) -> InputError:
    return InputError(
        f"{quoted(label)} looks like a list, where one label was expected: give each item a row of its own, "
        f"or if it is one label, set format={kind}"
    )
