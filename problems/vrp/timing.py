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
_QUARTERS = 0, 15, 30, 45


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
            return _in_plain_numbers(fleet, source, speed)
        return replace(fleet, time_per_cost=(_MINUTES_PER_HOUR if fleet.clock else 1) / speed)
    if in_degrees and (fleet.timed or fleet.windows[:, 0].any()):
        raise InputError("speed: with coordinates in degrees and limits on time, give the vehicles' speed in km/h")
    if fleet.clock and minutes_per_unit is None:
        source.warnings.append("No `speed` is given, so a leg takes as many minutes as it costs.")
    return replace(fleet, time_per_cost=minutes_per_unit or 1.0)


def _in_plain_numbers(fleet: Fleet, source: Source, speed: float) -> Fleet:
    """With a speed in km/h, the times need a unit."""
    limits = np.concatenate([fleet.windows.ravel(), fleet.shifts.ravel(), fleet.max_durations])
    latest = limits.max(where=np.isfinite(limits), initial=0)
    if latest > _MOST_MINUTES:
        raise InputError(f"the unit of a time such as {latest:g} is not clear: write times as 09:30, or in minutes")
    _refuse_clock_digits(fleet)
    in_hours = 0 < latest <= _MOST_HOURS
    minutes_per_unit = _MINUTES_PER_HOUR if in_hours else 1
    minutes_per_service = source.orders and source.orders.minutes_per_service
    if latest:
        which = "All times but the service times" if minutes_per_service else "All times, service times included,"
        unit = "hours" if in_hours else "minutes"
        source.warnings.append(f"{which} were read as {unit}. If not, write windows as 09:30.")
    if minutes_per_service:
        fleet = replace(fleet, service_times=fleet.service_times * minutes_per_service / minutes_per_unit)
    return replace(fleet, time_per_cost=_MINUTES_PER_HOUR / minutes_per_unit / speed)


def _refuse_clock_digits(fleet: Fleet) -> None:
    """Refuse windows that all look like 9.30 or 0930, since as numbers those are other times than 09:30."""
    times = np.unique(fleet.windows[np.isfinite(fleet.windows) & (fleet.windows > 0)])
    if len(times) < 2:
        return
    in_hours = times[-1] <= _MOST_HOURS
    hours, minutes = np.divmod(np.round(100 * times if in_hours else times, 6), 100)
    if not np.isin(minutes, _QUARTERS).all():
        return
    if minutes.any() if in_hours else hours[0] >= 5 and hours[-1] <= 24:
        at = minutes.argmax()
        time = f"{hours[at]:02.0f}:{minutes[at]:02.0f}"
        raise InputError(f"a window's {times[at]:g} could be a number or {time}: write the times like 09:30")
