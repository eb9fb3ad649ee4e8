"""The columns of a table of places that give their demands, time windows and service times."""

import re
from collections.abc import Callable, Sequence
from datetime import date

import numpy as np

from greedyq.problems.errors import InputError, quoted
from greedyq.problems.kernels.arrays import Reals
from greedyq.problems.orders import MINUTES_PER_DAY, Orders, minutes_of, time_of_day
from greedyq.problems.readers import columns
from greedyq.problems.readers.columns import Roles
from greedyq.problems.readers.header import is_date
from greedyq.problems.readers.options import ReadOptions
from greedyq.problems.readers.table import Table

# A column has a role if its name has one of the role's words.
_WORDS = {
    "earliest": {"earliest", "early", "open", "opens", "opening", "ready", "after"},
    "latest": {"latest", "late", "close", "closes", "closing", "due", "deadline", "before", "until"},
    "service_time": {"service", "servicetime", "dwell", "unload", "unloading"},
    "demand": {"demand", "demands"},
}
# These words give a role only alone, or beside the fillers.
_WEAK_WORDS = {
    "earliest": {"start", "starts", "from", "begin", "starttime", "readytime", "twstart"},
    "latest": {"end", "ends", "to", "by", "endtime", "duedate", "duetime", "twend"},
    "service_time": {"duration", "minutes"},
    "window": {"window", "windows", "timewindow", "slot", "timeslot"},
}
_FILLERS = {"time", "times", "tw", "window", "delivery", "deliver", "slot", "stop", "min", "minutes"}
# Where no column is named as a demand, each of these is a kind of load.
_LOAD_WORDS = {"load", "quantity", "qty", "weight", "kg", "volume", "m3", "units", "size"}
_LOAD_WORDS |= {"pallets", "parcels", "packages", "boxes", "crates", "cases", "passengers"}
_MINUTES_PER_UNIT = {"h": 60, "hr": 60, "hrs": 60, "hours": 60, "s": 1 / 60, "sec": 1 / 60, "seconds": 1 / 60}
_DATED = re.compile(r"(\d{4}-\d\d-\d\d)[ T](.+)")
_DASH = re.compile(r" *(?:[-\u2013\u2014]| to ) *")
_NOTHING = {"", "-", "na", "n/a", "nan", "none", "null", "any", "anytime"}

Place = Callable[[int], str]


def names_orders(names: Sequence[str]) -> bool:
    """Whether some column is named as a demand or as part of a window."""
    return any(_has_role(name, role) for name in names for role in ("demand", "earliest", "latest", "window"))


def read_orders(table: Table, taken: set[int], options: ReadOptions) -> tuple[Orders, Roles]:
    """Returns the orders and their columns. The roles of several kinds of load are "demand", "demand 2" and so on."""
    free = [at for at in table.unused(taken) if not _holds_days(table, at)]
    roles = {}
    for role in ("service_time", "earliest", "latest", "window"):
        if (column := columns.only(_candidates(table, free, role, options), table.names, role)) is not None:
            roles[role] = column
            free = [at for at in free if at != column]
    loads = _candidates(table, free, "demand", options)
    loads = loads or [at for at in free if _LOAD_WORDS & set(columns.words(table.names[at])) and table.is_numeric(at)]
    orders = Orders()
    if loads:
        orders.demands = np.column_stack([_amounts(table, at, options) for at in loads])
        orders.load_names = [table.names[at] for at in loads]
    if {"earliest", "latest", "window"} & set(roles):
        orders.windows, orders.clock = _windows(table, roles, options)
    if "service_time" in roles:
        orders.service_times = _service_times(table, roles["service_time"], orders, options)
    return orders, {"demand" if kind == 1 else f"demand {kind}": at for kind, at in enumerate(loads, 1)} | roles


def _candidates(table: Table, free: list[int], role: str, options: ReadOptions) -> list[int]:
    if role in options.columns:
        return columns.chosen(table.names, role, options)
    # A column such as "service level" holds no numbers.
    has_digits = [at for at in free if re.search(r"\d", " ".join(table.sampled(at))) or not any(table.sampled(at))]
    return [at for at in has_digits if _has_role(table.names[at], role)]


def _has_role(name: str, role: str) -> bool:
    words = set(columns.words(name))
    weak = _WEAK_WORDS.get(role, set())
    return not columns.is_code(name) and bool(
        words & _WORDS.get(role, set()) or (words & weak and words <= weak | _FILLERS)
    )


def _holds_days(table: Table, column: int) -> bool:
    """Whether the column has dates without times, as a due date has."""
    cells = list(filter(None, table.sampled(column)))
    return bool(cells) and all(is_date(cell) and ":" not in cell for cell in cells)


def _amounts(table: Table, column: int, options: ReadOptions) -> Reals:
    amounts = table.numbers([column], options.decimal, {"": 0, "-": 0}).ravel()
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
                if len(ends := _DASH.split(cell.strip())) != 2:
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


def windows_of_times(cells: list[str], place: Place) -> Reals:
    """Convert each row's two times of day to minutes. If they have dates, minutes count from the first day's start."""
    minutes = np.tile([0, np.inf], len(cells) // 2)
    days = {}
    for at, cell in enumerate(cells):
        text = cell.strip()
        if text.casefold() in _NOTHING:
            continue
        dated = _DATED.fullmatch(text)
        try:
            if dated:
                days[at] = date.fromisoformat(dated[1]).toordinal()
            value = minutes_of(dated[2] if dated else text)
        except ValueError:
            value = None
        if value is None:
            raise InputError(f"{place(at // 2)}: {quoted(text)} is not a time like 09:30, as the other windows have")
        minutes[at] = value
    first_day = min(days.values(), default=0)
    for at, day in days.items():
        minutes[at] += MINUTES_PER_DAY * (day - first_day)
    return minutes.reshape(-1, 2)


def checked_windows(windows: Reals, clock: bool, place: Place) -> Reals:
    require_not_negative(windows, place)
    if (backwards := (windows[:, 1] < windows[:, 0]) | np.isinf(windows[:, 0])).any():
        row = int(backwards.argmax())
        earliest, latest = (time_of_day(time) if clock else f"{time:g}" for time in windows[row].tolist())
        advice = "; write a time after midnight as 25:00" if clock else ""
        raise InputError(f"{place(row)}: the window ends at {latest}, before it starts at {earliest}{advice}")
    return windows


def _service_times(table: Table, column: int, orders: Orders, options: ReadOptions) -> Reals:
    """Lengths such as 0:15 become minutes. So do numbers whose heading has a unit, unless the windows are numbers."""
    if not any(":" in cell for cell in table.sampled(column)):
        units = [_MINUTES_PER_UNIT.get(word) for word in re.findall("[a-z]+", table.names[column].casefold())]
        unit = next(filter(None, units), None)
        if unit is None or (orders.windows is not None and not orders.clock):
            return _amounts(table, column, options)
        orders.clock = True
        return unit * _amounts(table, column, options)
    if orders.windows is not None and not orders.clock:
        raise InputError(f"{quoted(table.names[column])} has times like 0:15, so the windows need times like 09:30")
    orders.clock = True
    lengths = []
    for row, cell in enumerate(table.texts([column]).ravel()):
        if (minutes := 0.0 if cell.strip() in ("", "0") else minutes_of(cell)) is None:
            raise InputError(f"{table.place(row)}: {quoted(cell)} is not a length of time like 0:15")
        lengths.append(minutes)
    return np.array(lengths)
