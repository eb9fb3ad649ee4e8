"""The benchmark files of vehicle routing: VRPLIB, which extends TSPLIB, and Solomon's."""

import re

import numpy as np

from greedyq.problems.errors import InputError, quoted
from greedyq.problems.formats import takers_of_orders
from greedyq.problems.kernels.arrays import Reals, distinct
from greedyq.problems.orders import Orders
from greedyq.problems.readers import numbers, tsplib
from greedyq.problems.readers.delimited import SPACE, TextTable
from greedyq.problems.readers.options import ReadOptions
from greedyq.problems.readers.order_tables import checked_windows, require_not_negative
from greedyq.problems.readers.tsplib import Entry
from greedyq.problems.source import Source

_TYPES = "CVRP", "ACVRP", "DCVRP", "VRP", "VRPTW", "CVRPTW"
_SECTIONS = "DEMAND_SECTION", "TIME_WINDOW_SECTION", "SERVICE_TIME_SECTION", "DEPOT_SECTION"
_SOLOMON_HEAD = re.compile(rb"(?is)NUMBER\s+CAPACITY\s+(\S+)\s+(\S+)\s+CUSTOMER\s+CUST[^\n]*\n")
_SOLOMON_COLUMNS = 7  # number, x, y, demand, ready time, due date, service time


def read_vrplib(data: bytes, options: ReadOptions) -> Source:
    _require_fleet("a VRPLIB file", options)
    entries = tsplib.entries_of(data)
    if (kind := tsplib.first_word(entries, "TYPE", "CVRP")) not in _TYPES:
        raise InputError(f"VRPLIB TYPE {quoted(kind)} is not supported: only {', '.join(_TYPES)} are")
    source = tsplib.places_of(entries, _SECTIONS, kind == "ACVRP", options)
    source.format = "vrplib"
    size = len(source.labels)
    source.orders = orders = Orders()
    if "DEMAND_SECTION" in entries:
        orders.demands = _section(entries, "DEMAND_SECTION", size, 1, options)
    if "TIME_WINDOW_SECTION" in entries:
        windows = _section(entries, "TIME_WINDOW_SECTION", size, 2, options)
        orders.windows = checked_windows(windows, False, lambda row: f"TIME_WINDOW_SECTION, node {source.label(row)}")
    orders.depots = _depots(entries["DEPOT_SECTION"], source) if "DEPOT_SECTION" in entries else [0]
    if "SERVICE_TIME_SECTION" in entries:
        orders.service_times = _section(entries, "SERVICE_TIME_SECTION", size, 1, options).ravel()
    elif (service_time := _number(entries, "SERVICE_TIME")) is not None:
        orders.service_times = np.full(size, service_time)
        orders.service_times[orders.depots] = 0
    orders.capacity = _number(entries, "CAPACITY")
    orders.max_duration = _number(entries, "DISTANCE") or _number(entries, "VEHICLES_MAX_DURATION")
    if "VEHICLES" in entries:
        orders.vehicles = numbers.count(tsplib.first_word(entries, "VEHICLES"), "VEHICLES")
    for name, entry in entries.items():
        if name.startswith("VEHICLES_") and name != "VEHICLES_MAX_DURATION":
            raise InputError(f"line {entry.line}: {name} is not supported, and ignoring it would change the problem")
    return source


def read_solomon(data: bytes, options: ReadOptions) -> Source:
    _require_fleet("a Solomon file", options)
    if not (head := _SOLOMON_HEAD.search(data)):
        raise InputError("a Solomon file has NUMBER and CAPACITY above their values, and then CUSTOMER above its table")
    first_line = 1 + data.count(b"\n", 0, head.end())
    if not data[head.end() :].strip():
        raise InputError("the Solomon file has no customers")
    table = TextTable(data[head.end() :], first_line, SPACE, _SOLOMON_COLUMNS, options.limits)
    cells = table.numbers(range(_SOLOMON_COLUMNS))
    require_not_negative(cells[:, 3:], table.place)
    labels = cells[:, 0].astype(np.int64)
    if (labels != cells[:, 0]).any() or len(distinct(labels)) < len(labels):
        raise InputError("each customer needs a whole number of its own")
    orders = Orders(
        demands=cells[:, 3:4],
        windows=checked_windows(cells[:, 4:6], False, table.place),
        service_times=cells[:, 6],
        depots=[0],
        capacity=_amount(head[2].decode(), "CAPACITY"),
        vehicles=numbers.count(head[1].decode(), "NUMBER"),
    )
    return Source(labels, points=cells[:, 1:3], format="solomon", orders=orders)


def _require_fleet(what: str, options: ReadOptions) -> None:
    if not options.problem.formats.takes_orders:
        raise InputError(f"this is {what} for vehicle routing: set problem={takers_of_orders()}")


def _section(entries: dict[str, Entry], name: str, size: int, width: int, options: ReadOptions) -> Reals:
    values, first = tsplib.rows_by_node(entries, name, size, width, options)
    require_not_negative(values, lambda row: f"{name}, node {row + first}")
    return values


def _number(entries: dict[str, Entry], name: str) -> float | None:
    return _amount(tsplib.first_word(entries, name), name) if name in entries else None


def _amount(text: str, name: str) -> float:
    values = numbers.parse([text], lambda _: name)
    require_not_negative(values, lambda _: name)
    return values.item()


def _depots(section: Entry, source: Source) -> list[int]:
    labels = numbers.parse_block(section.content, section.line)
    depots = np.flatnonzero(np.isin(source.labels, labels))
    if len(depots) != np.count_nonzero(labels != -1):
        raise InputError(f"line {section.line}: DEPOT_SECTION must list nodes of the file, each once")
    return depots.tolist() or [0]
