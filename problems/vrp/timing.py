"""Settles where a fleet's travel times come from, and their unit."""

from dataclasses import replace

import numpy as np

from greedyq.problems.errors import InputError, quoted
from greedyq.problems.orders import Orders
from greedyq.problems.source import Source
from greedyq.problems.vrp.fleet import Fleet

_MINUTES_PER_HOUR = 60
# With a speed in km/h, times that are plain numbers are hours if none is above the first of these, and else minutes.
_MOST_HOURS = 48
_MOST_MINUTES = 7 * 1440


def with_travel_times(fleet: Fleet, source: Source, speed: float | None) -> Fleet:
    orders = source.orders or Orders()
    minutes_per_unit = orders.minutes_per_duration if fleet.clock else None
    if fleet.durations is not None:
        if speed is not None:
            raise InputError("speed: the input has its own durations, so leave `speed` out")
        if len(gaps := np.argwhere(~np.isfinite(fleet.durations))):
            tail, head = (quoted(source.label(node)) for node in gaps[0])
            raise InputError(f"there is no duration from {tail} to {head}")
        return replace(fleet, durations=fleet.durations * (minutes_per_unit or 1))
    in_degrees = fleet.metric == "haversine"
    if speed is not None:
        if in_degrees and not fleet.clock:
            return replace(fleet, time_per_cost=_units_per_hour(fleet, source) / speed)
        return replace(fleet, time_per_cost=(_MINUTES_PER_HOUR if fleet.clock else 1) / speed)
    if in_degrees and (fleet.timed or fleet.windows[:, 0].any()):
        raise InputError("speed: with coordinates in degrees and limits on time, give the vehicles' speed in km/h")
    if fleet.clock and minutes_per_unit is None:
        source.warnings.append("No `speed` is given, so a leg takes as many minutes as it costs.")
    return replace(fleet, time_per_cost=minutes_per_unit or 1.0)


def _units_per_hour(fleet: Fleet, source: Source) -> int:
    limits = np.concatenate([fleet.windows.ravel(), fleet.shifts.ravel(), fleet.max_durations])
    latest = limits.max(where=np.isfinite(limits), initial=0)
    if latest > _MOST_MINUTES:
        raise InputError(f"the unit of a time such as {latest:g} is not clear: write times as 09:30, or in minutes")
    if not latest:
        return _MINUTES_PER_HOUR
    in_hours = latest <= _MOST_HOURS
    unit = "hours" if in_hours else "minutes"
    source.warnings.append(f"All times, service times included, were read as {unit}. If not, write windows as 09:30.")
    return 1 if in_hours else _MINUTES_PER_HOUR
