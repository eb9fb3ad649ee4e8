"""The fields of a JSON `graph` that give demands, time windows, service times and travel times."""

from itertools import chain
from typing import Any

import numpy as np

from greedyq.problems.errors import InputError, quoted
from greedyq.problems.kernels.arrays import Reals
from greedyq.problems.orders import Orders
from greedyq.problems.readers.json_values import as_list, as_numbers, row_lengths
from greedyq.problems.readers.order_tables import checked_windows, require_not_negative, windows_of_times
from greedyq.problems.source import Source

ORDER_FIELDS = "demands", "windows", "service_times", "durations"


def orders_of(graph: dict[str, Any], source: Source, listed: int, durations: Reals | None) -> Orders:
    """The lists are for the first `listed` nodes. Any others are junctions of roads, and need nothing."""
    size = len(source.labels)

    def rows(name: str, missing: Any) -> list[Any]:
        values = as_list(graph[name], f"graph.{name}")
        if len(values) != listed:
            raise InputError(f"graph.{name}: it has {len(values):,} entries, but there are {listed:,} in graph.nodes")
        return [missing if value is None else value for value in values] + [missing] * (size - listed)

    def place(name: str, row: int) -> str:
        return f"graph.{name}[{row}], for {quoted(source.label(row))}"

    orders = Orders(durations=durations)
    if "demands" in graph:
        given = as_list(graph["demands"], "graph.demands")
        kinds = max(1, next((len(demand) for demand in given if isinstance(demand, list)), 1))
        nothing = [0] * kinds
        demands = [one if isinstance(one, list) else nothing if one == 0 else [one] for one in rows("demands", nothing)]
        row_lengths(demands, "graph.demands", {kinds}, f"{kinds} kinds of load")
        orders.demands = as_numbers([*chain(*demands)], lambda at: place("demands", at // kinds)).reshape(size, kinds)
        require_not_negative(orders.demands, lambda row: place("demands", row))
    if "service_times" in graph:
        orders.service_times = as_numbers(rows("service_times", 0), lambda row: place("service_times", row))
        require_not_negative(orders.service_times, lambda row: place("service_times", row))
    if "windows" in graph:
        pairs = rows("windows", [None, None])
        row_lengths(pairs, "graph.windows", {2}, "[earliest, latest] or null")
        cells = [*chain(*pairs)]
        orders.clock = str in map(type, cells)
        if orders.clock:
            texts = ["" if cell is None else str(cell) for cell in cells]
            windows = windows_of_times(texts, lambda row: place("windows", row))
        else:
            windows = as_numbers(cells, lambda at: place("windows", at // 2), gaps=True).reshape(size, 2)
            windows = np.where(np.isnan(windows), [0, np.inf], windows)
        orders.windows = checked_windows(windows, orders.clock, lambda row: place("windows", row))
    if durations is not None:
        if len(durations) != size:
            raise InputError(f"graph.durations: it has {len(durations):,} rows, but there are {size:,} nodes")
        require_not_negative(durations, lambda row: place("durations", row))
    return orders
