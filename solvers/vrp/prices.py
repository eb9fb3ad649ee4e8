"""Each route's prices for overload and lateness, at which the search may break those limits for a while.

A price rises while its route breaks the limit, and falls while it does not. So it settles where the route does so for a
set share of the time, and a fault that lasts is pushed on to other routes.
"""

import numpy as np

from greedyq.problems.kernels.arrays import Reals
from greedyq.problems.kernels.jit import inner
from greedyq.solvers.vrp.routes import Routes
from greedyq.solvers.vrp.settings import Settings

_FIELDS = "overload_price", "lateness_price"
_RANGE = 1e7  # the highest price, as a multiple of the lowest


@inner
def adjust(plan: Routes, settings: Settings, count: int) -> None:
    """Take one step with the prices of the first `count` routes that the last iteration touched."""
    for route in plan.touched_routes[:count]:
        record = plan.routes[0, route]
        for_load = record.overload_price * (1 + settings.price_rate * ((record.room < 0) - settings.overloaded_share))
        for_time = record.lateness_price * (1 + settings.price_rate * ((record.late > 0) - settings.late_share))
        for_load = _within_range(for_load, settings.least_overload_price * settings.unit / settings.mean_demand)
        for_time = _within_range(for_time, settings.least_lateness_price)
        for copy in range(2):
            record = plan.routes[copy, route]
            record.overload_price = for_load
            record.lateness_price = for_time
            record.leeway = settings.dearest_overload * settings.unit / for_load


@inner
def _within_range(price: float, least: float) -> float:
    return min(max(price, least), _RANGE * least)


def spread_over_routes(prices: Reals, plan: Routes) -> None:
    """Give each route the prices of one of its stops, and the empty ones the medians. `prices` is [stops, 2]."""
    route_of = plan.nodes["route"][0, : len(prices)]
    for field, values in zip(_FIELDS, prices.T, strict=True):
        plan.routes[field] = np.median(values)
        plan.routes[field][:, route_of] = values


def note_by_stop(plan: Routes, prices: Reals) -> None:
    """The inverse of `spread_over_routes`, so that prices last when routes pass from one thread to another."""
    route_of = plan.nodes["route"][0, : len(prices)]
    served = route_of < plan.routes.shape[1] - 1
    for field, values in zip(_FIELDS, prices.T, strict=True):
        values[served] = plan.routes[field][0, route_of[served]]
