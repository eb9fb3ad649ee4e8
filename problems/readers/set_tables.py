"""A table of sets: a row for each (set, element) pair, a row that lists each set's elements, or 0s and 1s."""

import re
from itertools import chain

import numpy as np
import pandas as pd

from greedyq.problems.errors import InputError, quoted
from greedyq.problems.kernels.arrays import Indices, Reals, indices
from greedyq.problems.readers import columns
from greedyq.problems.readers.labels import MARKS_OR_NAMES, MISSING, distinct_labels, doubt, doubtful_label, index_cells
from greedyq.problems.readers.lists import Lists, refuse_lists, split_cells
from greedyq.problems.readers.marked_rows import refuse_marked_rows
from greedyq.problems.readers.numbers import NO_ENTRY, TICKS, is_money, looks_numeric
from greedyq.problems.readers.options import ReadOptions
from greedyq.problems.readers.table import Row, Table
from greedyq.problems.source import Labels, Source, numbered

SETS_IN_COLUMNS = "Each column was read as a set, and each row as an element. If not, set sets_in=rows."

_COST_NAMES = "cost", "costs", "weight", "price"
_AMOUNT_WORDS = {
    "weight": {*_COST_NAMES, "fee", "salary", "wage", "rent", "charge"},
    "value": {"value", "worth", "profit", "revenue", "population", "pop"},
}
_ZERO_OR_ONE = re.compile(r"[01]([.,]0+(e\+00)?)?")


def read_sets(table: Table, options: ReadOptions) -> Source:
    names = table.names
    value = columns.find(names, "value", options) if options.problem.formats.takes_values else None
    cost = _cost_column(table, value, options)
    filled = [
        at
        for at in range(table.width)
        if at not in (cost, value) and (names[at] in (table.header or ()) or not table.is_empty(at))
    ]
    if not filled:
        raise InputError("the table has costs, but no sets")
    if source := _incidence(table, filled, cost, value, options):
        return source

    owners = [at for at in _candidates(table, "set", options) if at != cost]
    items = [at for at in _candidates(table, "element", options) if at != cost and at not in owners]
    others = [at for at in filled if at not in owners + items and (at or not table.header or table.header[0])]
    if items and not owners:
        owners = [at for at in columns.candidates(names, "label", options, whole=True)[:1] if at in others]
        owners = owners or [at for at in others if not table.header or table.header[at]]
        owners = owners or [at for at in filled if at not in items][:1]
    elif owners and not items:
        items = [at for at in others if not table.header or table.header[at]]
        items = items if len(items) == 1 or all(names[at][-1].isdigit() for at in items) else []
    elif not owners and (options.kind == "sets" or _has_name_before_each_list(table)):
        owners, items = filled[:1], filled[1:]
    if not owners or not items:
        raise InputError(
            f"it is not clear which of {columns.listed(table.header or table.sample[0])} holds the sets and which "
            "their elements; set set= and element= to the columns' names or numbers"
        )
    owner = columns.only(owners, names, "set") or 0
    if len(items) > 1 and table.header and not all(re.search(r"\d$", names[at]) for at in items):
        columns.only(items, names, "element")
    # A list that is not quoted runs on into columns without names.
    items += [at for at in filled if table.header and at > items[-1] and not table.header[at]]
    return _memberships(table, owner, items, cost, value, options)


def _candidates(table: Table, role: str, options: ReadOptions) -> list[int]:
    return columns.candidates(table.names, role, options, True) or columns.candidates(table.names, role, options, False)


def _cost_column(table: Table, value: int | None, options: ReadOptions) -> int | None:
    for role in ("weight", "node_weight"):
        if role in options.columns:
            return columns.only(columns.chosen(table.names, role, options), table.names, role)
    named = [at for at, name in enumerate(table.names) if {*_COST_NAMES} & {*columns.words(name)} and at != value]
    whole = [at for at in named if columns.key(table.names[at]) in _COST_NAMES]
    partly = [at for at in named if at not in whole and table.is_numeric(at) and not _holds_ticks(table.sample, at)]
    if all(columns.key(table.names[at]) == "weight" for at in whole):  # beside a price, a weight may be in kilograms
        whole += partly
    return columns.only(whole, table.names, "weight")


def _holds_ticks(rows: list[Row], column: int) -> bool:
    return all(row[column].casefold() in TICKS or _ZERO_OR_ONE.fullmatch(row[column]) for row in rows)


def _has_name_before_each_list(table: Table) -> bool:
    """Whether, with no header, each row has a word of its own and then a list, of a length that varies."""
    firsts, rest = table.sampled(0), {cell for row in table.sample for cell in row[1:]}
    if table.header or table.is_numeric(0) or len(set(firsts)) < len(firsts) or table.width < 2:
        return False
    if table.is_numeric(1) and not all(table.is_numeric(at) for at in range(2, table.width) if not table.is_empty(at)):
        return False  # the second column may hold costs
    return "" in rest or all(name.endswith(":") for name in firsts) or any(";" in cell for cell in rest)


def _incidence(
    table: Table, filled: list[int], cost: int | None, value: int | None, options: ReadOptions
) -> Source | None:
    """Read a table of 0s and 1s, or return None if it is not one. One more column may name its rows."""
    named = {
        role: found[0] for role in ("set", "element") if (found := columns.candidates(table.names, role, options, True))
    }
    sample = [row for row in table.sample if not any(cell.casefold() in (*_COST_NAMES, "total") for cell in row)]
    unnamed = [at for at in filled if table.header and not table.header[at]]
    unnamed += [at for at in filled if columns.is_demand(table.names[at])]
    ticks = [at for at in filled if at not in (*named.values(), *unnamed) and _holds_ticks(sample, at)]
    others = [at for at in filled if at not in ticks]
    if len(named) == 2 or len(ticks) < (1 if options.sets_in else 2) or len(others) > len(ticks):
        return None
    label = next(iter([*named.values(), *(at for at in others if not table.is_numeric(at)), *others]), None)
    unused = [at for at in others if at != label]
    if label is not None and columns.is_demand(columns.key(last := str(table.frame[label].iloc[-1]))):
        raise InputError(f"the row {quoted(last)} could hold demands, but each element is covered once: remove it")
    if numeric := [table.names[at] for at in unused if at not in unnamed and table.is_numeric(at)]:
        raise InputError(f"{quoted(numeric[0])} holds more than 0 and 1; if it holds the costs, set weight= to it")
    leads = [role for role in ("set", "element") if label in _candidates(table, role, options)]
    rows_are_elements = options.sets_in == "columns" or (leads == ["element"] and not options.sets_in)
    is_weight = cost is not None and columns.key(table.names[cost]) == "weight" and "weight" not in options.columns
    if is_weight and value is None and options.problem.formats.takes_values:
        if not leads and not options.sets_in:
            raise InputError("`weight` could hold costs or values; set sets_in=rows or sets_in=columns")
        if rows_are_elements:
            cost, value = None, cost
    source = _from_ticks(table, label, ticks, cost, leads or ["element"] * (value is not None), options)
    if value is not None:
        if options.sets_in == "rows" or "set" in source.columns or len(source.elements) != len(table):
            raise InputError(
                f"{quoted(table.names[value])} can hold the elements' values only if each row is an element"
            )
        source.values, source.columns["value"] = table.numbers([value], options.decimal).ravel(), table.names[value]
    source.warnings += columns.unused_warnings("Column", [table.names[at] for at in unused], options)
    return source


def _from_ticks(
    table: Table, label: int | None, ticks: list[int], cost: int | None, leads: list[str], options: ReadOptions
) -> Source:
    """`leads` has the role, set or element, that the name of the column `label` gives to the rows."""
    values = table.numbers(ticks, options.decimal, TICKS)
    rows = numbered(len(table), 0) if label is None else distinct_labels(table.labels([label]).ravel(), table.place)
    heads = numbered(len(ticks), 0)
    if table.header:
        heads = distinct_labels(
            np.array(table.header, object)[ticks], lambda at: f"column {ticks[at] + 1} of the header"
        )
    is_cost = np.array([cost is None and str(name).casefold() in _COST_NAMES for name in rows.tolist()])
    if (wrong := ~np.isin(values, (0, 1)).all(axis=1) & ~is_cost).any():
        raise InputError(f"{table.place(int(wrong.argmax()))}: a table of sets and elements holds only 0 and 1")
    in_rows = leads == ["set"] or (cost is not None and leads != ["element"])
    warnings = []
    if options.sets_in:
        in_rows = options.sets_in == "rows"
    elif not (in_rows or leads or is_cost.any()):
        if table.header or label is not None:
            raise InputError("the sets could be the rows or the columns; set sets_in=rows or sets_in=columns")
        warnings.append(SETS_IN_COLUMNS)
    if (cost is not None and not in_rows) or is_cost.sum() > (not in_rows):
        raise InputError("a cost or weight must be one column if the sets are rows, and one row if they are columns")
    costs = None if cost is None else table.numbers([cost], options.decimal).ravel()
    if is_cost.any():
        costs = table.numbers(ticks, options.decimal, TICKS | NO_ENTRY)[is_cost][0]
        if not (known := np.isfinite(costs)).all():
            raise InputError(
                f"{table.place(int(is_cost.argmax()))}: the set {quoted(heads.item(known.argmin()))} has no cost"
            )
        rows, values = distinct_labels(rows[~is_cost], table.place), values[~is_cost]
    sets, elements, values = (rows, heads, values) if in_rows else (heads, rows, values.T)
    source = Source(
        sets, node_weights=costs, members=indices(np.argwhere(values)), elements=elements, warnings=warnings
    )
    _record_columns(source, table, {"set" if in_rows else "element": label}, cost, options)
    return source


def _memberships(
    table: Table, owner: int, items: list[int], cost: int | None, value: int | None, options: ReadOptions
) -> Source:
    """Read rows that pair sets with elements. Either side of a row may be a list, or be empty."""
    warnings: list[str] = []
    owners = _lists_of_sets(table, owner, items, options)
    set_rows, sets, set_labels = _listed(table, [owner], owners, MISSING, warnings)
    lists = None
    if len(items) == 1 and table.frame[items[0]].dtype == object:
        name, cells = table.names[items[0]], [cell.strip() for cell in table.frame[items[0]].tolist()]
        lists = split_cells(cells, name, columns.is_plural(name), table.frame[owner].is_unique, warnings)
    marks = MISSING | _own_mark(table, items, lists, options)
    element_rows, elements, element_labels = _listed(table, items, lists, marks, warnings)
    if owners is None and len(set_rows) < len(table):
        _refuse_nameless_sets(table, owner, cost, np.setdiff1d(element_rows, set_rows))
    refuse_lists(set_labels, options, "sets")
    refuse_lists(element_labels, options, "sets")
    options.limits.check(len(set_labels) + len(element_labels), max(len(sets), len(elements)))
    options.limits.check(edges=int(np.bincount(set_rows, minlength=len(table))[element_rows].sum()))
    pairs = pd.DataFrame({"row": set_rows, "set": sets}).merge(pd.DataFrame({"row": element_rows, "item": elements}))
    source = Source(
        set_labels, members=indices(pairs[["set", "item"]].to_numpy()), elements=element_labels, warnings=warnings
    )
    if cost is None and lists is None and not (table.has_nulls or options.kind):
        _refuse_doubtful_set(source, pairs, table)
    if cost is not None:
        given = table.numbers([cost], options.decimal, NO_ENTRY).ravel()
        source.node_weights = _amounts(table, given, set_rows, sets, set_labels, "set")
    if value is not None:
        if len(element_rows) > len(set(element_rows.tolist())):
            raise InputError(
                f"{quoted(table.names[value])} can hold the elements' values only if each row has one element"
            )
        given = table.numbers([value], options.decimal, NO_ENTRY).ravel()
        source.values = _amounts(table, given, element_rows, elements, element_labels, "element")
    _record_columns(source, table, {"set": owner, "element": items[0], "value": value}, cost, options)
    unused = table.unused([owner, cost, value, *items])
    refuse_marked_rows(table, unused, options)
    if value is None and options.problem.formats.takes_values:
        _refuse_unused_amounts(table, unused, "value")
    if cost is None and "weight" not in options.columns:
        _refuse_unused_amounts(table, unused, "weight")
    source.warnings += columns.unused_warnings("Column", [table.names[at] for at in unused], options)
    if len(empty := np.flatnonzero(np.bincount(pairs["set"], minlength=len(set_labels)) == 0)):
        source.warnings.append(
            f"Some sets ({len(empty):,}, such as {quoted(source.label(empty[0]))}) have no elements."
        )
    if table.header is None and "set" not in options.columns:
        source.warnings.append("The first cell of each row was read as a set's name, and the rest as its elements.")
    return source


def _refuse_unused_amounts(table: Table, unused: list[int], role: str) -> None:
    """Every set costs 1, or every element is worth 1, only if no column looks as if it says otherwise."""
    for at in unused:
        words, cells = columns.words(table.names[at]), table.sampled(at)
        is_named = _AMOUNT_WORDS[role] & set(words) and not columns.is_code(words[-1])
        if (is_named and re.search(r"\d", "".join(cells))) or (role == "weight" and any(map(is_money, cells))):
            raise InputError(f"{quoted(table.names[at])} could be the {role}; set {role}= to it, or remove it")


def _own_mark(table: Table, items: list[int], lists: Lists | None, options: ReadOptions) -> set[str]:
    """Return the word such as NA that stands for no element among numbers. Among names it is refused, if in doubt."""
    cells = [set(table.frame[at].tolist()) for at in items if table.frame[at].dtype == object]
    if table.has_nulls or not any(MARKS_OR_NAMES.intersection(map(str.strip, column)) for column in cells):
        return set()
    labels = {*map(str.strip, table.texts(items).ravel() if lists is None else chain.from_iterable(lists))} - MISSING
    mark = doubtful_label(labels)
    if mark is None or any(mark in listed and len(listed) > 1 for listed in lists or ()):
        return set()
    if all(map(str.isdecimal, labels - {mark})):
        return {mark}
    if not options.kind:
        raise doubt(mark, f"under {quoted(table.names[items[0]])}", "sets")
    return set()


def _refuse_doubtful_set(source: Source, pairs: pd.DataFrame, table: Table) -> None:
    """A set called NA whose elements are in no other set is also how a join lists the elements that no set has."""
    names = source.labels.tolist()
    if source.labels.dtype == object and (mark := doubtful_label(names)):
        is_own = pairs["set"] == names.index(mark)
        if is_own.any() and not pairs["item"][is_own].isin(pairs["item"][~is_own]).any():
            raise doubt(mark, table.place(pairs["row"][is_own].iloc[0]), "sets")


def _refuse_nameless_sets(table: Table, owner: int, cost: int | None, rows: np.ndarray) -> None:
    """`rows` have elements but no set. Only a mark such as NULL, without a cost, says that no set has them."""
    is_damaged = table.blanks(owner)[rows]
    if cost is not None:
        is_damaged |= np.array([looks_numeric(cell) for cell in table.texts([cost])[rows, 0]], np.bool_)
    if is_damaged.any():
        raise InputError(
            f"{table.place(rows[is_damaged.argmax()])}: the set's name is missing; write it in each of its rows, "
            "or write NULL, and no cost, beside an element that no set has"
        )


def _lists_of_sets(table: Table, owner: int, items: list[int], options: ReadOptions) -> Lists | None:
    """A set's name is never split. Only beside each element, and under a name such as `sets`, may they be listed."""
    name = table.names[owner]
    own_words = dict(options.problem.formats.role_words).get("set", ())
    is_plural = columns.is_plural(name) and any(word in own_words for word in columns.words(name))
    if not (is_plural or columns.key(name) in ("sets", "subsets", "coveredby")):
        return None
    if columns.is_plural(table.names[items[0]]):
        return None
    cells = [cell.strip() for cell in table.texts([owner]).ravel()]
    return split_cells(cells, name, is_plural, table.frame[items[0]].is_unique, [])


def _listed(
    table: Table, which: list[int], lists: Lists | None, marks: set[str], warnings: list[str]
) -> tuple[np.ndarray, Indices, Labels]:
    """Return the row and the index of each label in the columns `which`, or in their `lists`, and the labels."""
    cells = table.labels(which).ravel() if lists is None else np.array(list(chain.from_iterable(lists)), object)
    rows = np.arange(len(table)).repeat(len(which) if lists is None else list(map(len, lists)))
    if cells.dtype == object:
        codes, distinct = pd.factorize(cells)
        colon = ":" if table.header is None and which == [0] else ""
        texts = np.array([text.strip().removesuffix(colon) for text in distinct], object)
        marks = marks.intersection(texts.tolist())
        warnings += [f"{quoted(mark)} was read as an empty cell." for mark in sorted(marks) if mark]
        given = ~pd.Index(texts, object).isin(marks)[codes]
        rows, cells = rows[given], texts[codes[given]]
    return rows, *index_cells(cells, lambda at: table.place(rows[at]))


def _amounts(table: Table, by_row: Reals, rows: np.ndarray, owners: Indices, labels: Labels, noun: str) -> Reals:
    """Return each set's cost or each element's value, which one or all of its rows may give. `noun` says which."""
    amount, has = ("cost", "costs") if noun == "set" else ("value", "is worth")
    given, amounts = by_row[rows], np.full(len(labels), np.nan)
    np.fmax.at(amounts, owners, given)
    if (wrong := (given < amounts[owners]) | ~np.isfinite(amounts[owners])).any():
        at = wrong.argmax()
        fault = (
            f"{has} {given[at]:g}, but {amounts[owners[at]]:g} elsewhere"
            if np.isfinite(given[at])
            else f"has no {amount}"
        )
        raise InputError(f"{table.place(rows[at])}: the {noun} {quoted(labels.item(owners[at]))} {fault}")
    return amounts


def _record_columns(
    source: Source, table: Table, roles: dict[str, int | None], cost: int | None, options: ReadOptions
) -> None:
    roles["node_weight" if "node_weight" in options.columns else "weight"] = cost
    source.columns = {role: table.names[at] for role, at in roles.items() if at is not None}
