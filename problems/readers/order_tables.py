"""The columns of a table of places that give their demands, time windows and service times."""

import re
from collections.abc import Callable, Sequence
from datetime import date

import numpy as np

from greedyq.problems.errors import InputError, quoted
from greedyq.problems.kernels.arrays import Reals
from greedyq.problems.orders import (
    MINUTES_PER_DAY,
    MINUTES_PER_UNIT,
    Orders,
    length_in_minutes,
    minutes_of,
    time_of_day,
)
from greedyq.problems.readers import columns
from greedyq.problems.readers.columns import Roles
from greedyq.problems.readers.header import is_date
from greedyq.problems.readers.numbers import looks_numeric
from greedyq.problems.readers.options import ReadOptions
from greedyq.problems.readers.table import Table

# A column has a role if its name has one of the role's words, and is not about something else, as "amount due" is.
_WORDS = {
    "earliest": {"earliest", "early", "open", "opens", "opening", "ready", "after"},
    "latest": {"latest", "late", "close", "closes", "closing", "due", "deadline", "before", "until"},
    "service_time": {"service", "servicetime", "dwell", "unload", "unloading"},
    "window": set(),
}
# These words give a role only alone, or beside the fillers.
_WEAK_WORDS = {
    "earliest": {"start", "starts", "from", "begin", "starttime", "readytime", "twstart"},
    "latest": {"end", "ends", "to", "by", "endtime", "duedate", "duetime", "twend"},
    "service_time": {"duration", "minutes"},
    "window": {"window", "windows", "timewindow", "slot", "timeslot"},
}
_FILLERS = {"time", "times", "tw", "window", "delivery", "deliver", "slot", "stop", "service", *MINUTES_PER_UNIT}
_FILLERS |= {"arrival", "arrive", "at", "date", "customer", "order", "visit"}
_NEGATED = {"before": "earliest", "earlier": "earliest", "after": "latest", "later": "latest"}  # as in "not before"
_OPENING_WORDS = {"open", "opening", "business"}
_DEMAND_WORDS = {"demand", "demands"}
# Where no column is named as a demand, each of these is a kind of load.
_LOAD_WORDS = {"load", "quantity", "qty", "weight", "kg", "volume", "m3", "units", "size"}
_LOAD_WORDS |= {"pallets", "parcels", "packages", "boxes", "crates", "cases", "passengers"}
_LONG_SERVICE_MINUTES = 300  # if every one is this long, 10:00 is likelier a time of day, or minutes and seconds
_DATED = re.compile(r"(\d{1,4}[-/.]\d\d?[-/.]\d{1,4})[ T]+(.+?) ?(Z|UTC|\+\d\d:?\d\d|(?<=:\d\d:\d\d)-\d\d:?\d\d)?")
_DASH = re.compile(r" *(?:[-\u2013\u2014]| to ) *")
_ONE_SIDED = re.compile(r"(?i)(?:(after|from)|before|by|until) (.+)")
_HALF_DAY = re.compile(r"(?i)[ap]\.?m\.?$")
_UNIT = re.compile(r"(?i)(?<=\d) ?(kg|g|t|lbs?|l|m3|m\u00b3|pcs|pallets?|boxes|parcels|units)$")
_NOT_A_DELIVERY = re.compile(r"(?i)cancell?ed|pick[ -]?up")
_NOTHING = {"", "-", "na", "n/a", "nan", "none", "null", "any", "anytime"}

Place = Callable[[int], str]


def names_orders(names: Sequence[str]) -> bool:
    """Whether some column is named as a demand or as part of a window."""
    return any(_role(name, []) not in (None, "service_time") for name in names)


def is_moment(cell: str) -> bool:
    """Whether a cell is a time of day, with or without a date."""
    dated = _DATED.fullmatch(cell)
    return minutes_of(dated[2] if dated else cell) is not None


def read_orders(table: Table, taken: set[int], options: ReadOptions) -> tuple[Orders, Roles]:
    """Returns the orders and their columns. The roles of several kinds of load are "demand", "demand 2" and so on."""
    free = [at for at in table.unused(taken) if not _holds_days(table, at)]
    _refuse_other_orders(table, free)
    roles = {}
    for role in ("service_time", "earliest", "latest", "window"):
        if (column := columns.only(_candidates(table, free, role, options), table.names, role)) is not None:
            roles[role] = column
            free = [at for at in free if at != column]
    loads = _candidates(table, free, "demand", options)
    loads = loads or [at for at in free if _holds_loads(table, at)]
    orders = Orders()
    if loads:
        orders.demands = np.column_stack([_amounts(table, at, options) for at in loads])
        orders.load_names = [table.names[at] for at in loads]
    if {"earliest", "latest", "window"} & set(roles):
        orders.windows, orders.clock = _windows(table, roles, options)
    if "service_time" in roles:
        orders.service_times = _service_times(table, roles["service_time"], orders, options)
    return orders, {"demand" if kind == 1 else f"demand {kind}": at for kind, at in enumerate(loads, 1)} | roles


def _refuse_other_orders(table: Table, unused: list[int]) -> None:
    """Every row is planned as the same kind of visit, so a column may not say that some are cancelled or pickups."""
    for at in unused:
        if {"status", "state", "type", "kind"} & set(columns.words(table.names[at])):
            cells = set(table.texts([at]).ravel()) - {""}
            marked = sorted(filter(_NOT_A_DELIVERY.fullmatch, cells))
            is_only_pickups = {cell.casefold() for cell in cells - set(marked)} <= {"depot"}
            if marked and (marked[0][0] in "Cc" or not is_only_pickups):
                raise InputError(
                    f"{quoted(table.names[at])} marks some rows as {quoted(marked[0])}, but every row is planned as "
                    "a delivery: remove those rows, or else the column"
                )


def _candidates(table: Table, free: list[int], role: str, options: ReadOptions) -> list[int]:
    if role in options.columns:
        return columns.chosen(table.names, role, options)
    # A column such as "service level" holds no numbers.
    has_digits = [at for at in free if re.search(r"\d", " ".join(table.sampled(at))) or not any(table.sampled(at))]
    return [at for at in has_digits if _role(table.names[at], table.sampled(at)) == role]


def _role(name: str, cells: list[str]) -> str | None:
    """What a column gives, by its name. Its first cells settle a name that could be about something else."""
    words = set(columns.words(name))
    if words & {"not", "no"} and (negated := words & _NEGATED.keys()):
        return _NEGATED[min(negated)]
    if columns.is_code(name) or not words:
        return None
    if words & _DEMAND_WORDS:
        return "demand"
    if words <= _FILLERS | _OPENING_WORDS | _WEAK_WORDS["window"] and any(map(_is_window, cells)):
        return "window"
    rest = words - _FILLERS
    for role in ("earliest", "latest"):
        own = _WORDS[role] | _WEAK_WORDS[role]
        is_clear = rest <= own or bool(words & {"earliest", "latest", "time"}) or any(map(is_moment, cells))
        if words & _WORDS[role] and is_clear:
            return role
    for role in ("earliest", "latest", "window", "service_time"):
        if words & _WEAK_WORDS[role] and rest <= _WEAK_WORDS[role]:
            return role
    if words & _WORDS["service_time"] and not _LOAD_WORDS & _all_words(name):
        is_length = rest <= _WORDS["service_time"] or words & {"time", "duration"} or _minutes_per_unit(name)
        return "service_time" if is_length else None
    return None


def _all_words(name: str) -> set[str]:
    """A name's words, with those in brackets."""
    return {*columns.words(re.sub(r"['\u2019]s\b|[][()]", " ", name))}


def _minutes_per_unit(name: str) -> float | None:
    return max((MINUTES_PER_UNIT[word] for word in _all_words(name) & MINUTES_PER_UNIT.keys()), default=None)


def _is_window(cell: str) -> bool:
    ends = _DASH.split(cell)
    return len(ends) == 2 and minutes_of(ends[1]) is not None


def _holds_loads(table: Table, column: int) -> bool:
    """A few cells that are not numbers, such as "tbc", are then refused, and do not hide the whole column."""
    name = table.names[column]
    cells = [_UNIT.sub("", cell) for cell in table.sampled(column) if cell]
    is_named = bool(_LOAD_WORDS & set(columns.words(name))) and not columns.is_code(name)
    return is_named and 2 * sum(map(looks_numeric, cells)) >= max(len(cells), 1)


def _holds_days(table: Table, column: int) -> bool:
    """Whether the column has dates without times, as a due date has."""
    cells = list(filter(None, table.sampled(column)))
    return bool(cells) and all(is_date(cell) and ":" not in cell for cell in cells)


def _amounts(table: Table, column: int, options: ReadOptions) -> Reals:
    numeric, at = table, column
    if any(map(_UNIT.search, table.sampled(column))):
        cells = [cell.strip() for cell in table.texts([column]).ravel()]
        if len({unit[0].strip().casefold() for unit in map(_UNIT.search, cells) if unit}) > 1:
            raise InputError(f"{quoted(table.names[column])} has several units: give all its numbers in one")
        numeric, at = Table.of_columns([[_UNIT.sub("", cell) for cell in cells]], None, table.place), 0
        numeric.likely_decimal = table.likely_decimal
    amounts = numeric.numbers([at], options.decimal, {"": 0, "-": 0}).ravel()
    require_not_negative(amounts, lambda row: f"{table.place(row)}, {quoted(table.names[column])}")
    return amounts


def require_not_negative(values: Reals, place: Place) -> None:
    """`place` names a row."""
    if len(negative := np.argwhere(values < 0)):
        raise InputError(f"{place(int(negative[0, 0]))}: {values[tuple(negative[0])]:g} is negative")


def _windows(table: Table, roles: Roles, options: ReadOptions) -> tuple[Reals, bool]:
    sides = [("earliest", 0.0), ("latest", np.inf)]
    cells = np.full((len(table), 2), "", object)
    if "window" in roles:
        if "earliest" in roles or "latest" in roles:
            raise InputError(f"{quoted(table.names[roles['window']])} and other columns both give windows: rename one")
        for row, cell in enumerate(table.texts([roles["window"]]).ravel()):
            if cell.strip().casefold() not in _NOTHING:
                if len(ends := _ends_of(cell.strip())) != 2:
                    raise InputError(f"{table.place(row)}: {quoted(cell)} is not a window like 09:00-12:00")
                cells[row] = ends
    for side, (role, _) in enumerate(sides):
        if role in roles:
            cells[:, side] = table.texts([roles[role]]).ravel()
    if any(":" in cell or minutes_of(cell) is not None for cell in cells.ravel()):
        windows = windows_of_times(cells.ravel().tolist(), table.place)
        return checked_windows(windows, True, table.place), True
    numeric = Table.of_columns(cells.T.tolist(), None, table.place)
    numeric.likely_decimal = table.likely_decimal
    parts = [
        numeric.numbers([side], options.decimal, dict.fromkeys(_NOTHING, missing) | {"inf": np.inf})
        for side, (_, missing) in enumerate(sides)
    ]
    return checked_windows(np.hstack(parts), False, table.place), False


def _ends_of(window: str) -> list[str]:
    """Split a window. In 1-3 pm the first time is in the afternoon too, and in 11-1 pm it is not."""
    ends = _DASH.split(window)
    if len(ends) == 1 and (one_sided := _ONE_SIDED.fullmatch(window)):
        return [one_sided[2], ""] if one_sided[1] else ["", one_sided[2]]
    if len(ends) == 2 and _HALF_DAY.search(ends[1]) and not ends[0].startswith("0"):
        end = minutes_of(ends[1]) or MINUTES_PER_DAY
        for start in (f"{ends[0]} pm", f"{ends[0]} am"):
            if (minutes := minutes_of(start)) is not None and minutes <= end:
                return [start, ends[1]]
    return ends


def windows_of_times(cells: list[str], place: Place) -> Reals:
    """Convert each row's two times of day to minutes. If they have dates, minutes count from the first day's start."""
    minutes = np.tile([0, np.inf], len(cells) // 2)
    dates = {}
    zones = set()
    for at, cell in enumerate(cells):
        text = cell.strip()
        if text.casefold() in _NOTHING:
            continue
        if dated := _DATED.fullmatch(text):
            dates[at] = dated[1]
            zones.add(dated[3])
            if len(zones) > 1:
                raise InputError(f"{place(at // 2)}: {quoted(text)} is in another time zone than the times above it")
        if (value := minutes_of(dated[2] if dated else text)) is None:
            raise InputError(f"{place(at // 2)}: {quoted(text)} is not a time like 09:30, as the other windows have")
        ends_at_midnight = at % 2 and not value and not dated and minutes[at - 1]
        minutes[at] = MINUTES_PER_DAY if ends_at_midnight else value
    if len(set(dates.values())) > 1:
        days = np.array([_day(text, place(at // 2)) for at, text in dates.items()])
        minutes[list(dates)] += MINUTES_PER_DAY * (days - days.min())
    return minutes.reshape(-1, 2)


def _day(text: str, place: str) -> int:
    try:
        return date.fromisoformat(text).toordinal()
    except ValueError:
        raise InputError(f"{place}: the dates differ, so write {quoted(text)} like 2030-05-31") from None


def checked_windows(windows: Reals, clock: bool, place: Place) -> Reals:
    require_not_negative(windows, place)
    if (backwards := (windows[:, 1] < windows[:, 0]) | np.isinf(windows[:, 0])).any():
        row = int(backwards.argmax())
        earliest, latest = (time_of_day(time) if clock else f"{time:g}" for time in windows[row].tolist())
        advice = "; write 5 pm as 17:00, and a time after midnight as 25:00" if clock else ""
        raise InputError(f"{place(row)}: the window ends at {latest}, before it starts at {earliest}{advice}")
    return windows


def _service_times(table: Table, column: int, orders: Orders, options: ReadOptions) -> Reals:
    """Lengths such as 0:15 become minutes. So do numbers whose heading has a unit, unless the windows are numbers."""
    name = table.names[column]
    unit = _minutes_per_unit(name)
    has_plain_windows = orders.windows is not None and not orders.clock
    if not any(":" in cell or length_in_minutes(cell) is not None for cell in table.sampled(column)):
        if unit is None or has_plain_windows or (unit == 1 and not orders.clock):
            orders.minutes_per_service = unit
            return _amounts(table, column, options)
        orders.clock = True
        return unit * _amounts(table, column, options)
    if has_plain_windows:
        raise InputError(f"{quoted(name)} has times like 0:15, so the windows need times like 09:30")
    orders.clock = True
    lengths = []
    cells = table.texts([column]).ravel()
    for row, cell in enumerate(cells):
        if (minutes := 0.0 if cell.strip() in ("", "0", "-") else length_in_minutes(cell)) is None:
            raise InputError(f"{table.place(row)}: {quoted(cell)} is not a length of time like 0:15 or 15 min")
        lengths.append(minutes)
    shortest = min(filter(None, lengths), default=0)
    if shortest >= _LONG_SERVICE_MINUTES and ":" in (cell := cells[lengths.index(shortest)]):
        raise InputError(
            f"{quoted(name)} would have every stop take hours, as in {quoted(cell)}: give the time spent at a stop "
            "in minutes, or if these are times of day, rename the column to earliest or latest"
        )
    return np.array(lengths)
