"""What an input says about deliveries besides their places, and the times of day that it may give them in."""

import re
from dataclasses import dataclass, field

from greedyq.problems.kernels.arrays import Reals

MINUTES_PER_DAY = 1440
MINUTES_PER_UNIT = (
    dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 60.0)
    | dict.fromkeys(("min", "mins", "minute", "minutes"), 1.0)
    | dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1 / 60)
)
_TIME_OF_DAY = re.compile(r"(?i)(\d{1,3})(?:[:h.]([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?|h)? ?(?:([ap])\.?m\.?)?")
_NAMED_TIMES = {"noon": 720.0, "midday": 720.0, "midnight": 0.0}
_DAYS = re.compile(r"(\d{1,3}) days?,? ")  # how Python and pandas begin a length of time, and so a workbook's 25:00
_WITH_UNIT = re.compile(r"(\d{1,9}(?:\.\d+)?) ?([a-z]+)\.?")
_DECIMAL = re.compile(r"\d+\.\d+")


@dataclass
class Orders:
    """Each array has a row for each node of the `Source`, before any `keep_only`. None means that it is not given."""

    demands: Reals | None = None  # [nodes, kinds of load]
    load_names: list[str] | None = None  # [kinds of load]
    windows: Reals | None = None  # [nodes, 2]; a side without a limit is 0 or infinity
    service_times: Reals | None = None  # [nodes]
    minutes_per_service: float | None = None  # their unit, if it is known although the windows are numbers
    durations: Reals | None = None  # [from, to] travel times
    clock: bool = False  # whether the windows were times of day. They and the service times are then in minutes.
    minutes_per_duration: float | None = None  # the unit of `durations`, or else of the costs, if it is a known time
    # What a benchmark's file says about its fleet.
    depots: list[int] = field(default_factory=list)
    capacity: float | None = None
    vehicles: int | None = None
    max_duration: float | None = None


def minutes_of(text: str) -> float | None:
    """The minutes after midnight of a time such as 09:30, 9:30:15 or 2 pm. None for anything else, such as a number."""
    text = text.strip()
    if text.casefold() in _NAMED_TIMES:
        return _NAMED_TIMES[text.casefold()]
    days = _DAYS.match(text)
    found = _TIME_OF_DAY.fullmatch(text, days.end() if days else 0)
    if not found or _DECIMAL.fullmatch(text) or text.isdecimal():
        return None
    hours = int(found[1])
    if found[4]:
        if not 1 <= hours <= 12:
            return None
        hours = hours % 12 + (12 if found[4].lower() == "p" else 0)
    if days:
        hours += 24 * int(days[1])
    return 60 * hours + int(found[2] or 0) + float(found[3] or 0) / 60


def length_in_minutes(text: str) -> float | None:
    """The minutes in a length of time such as 0:15, 15 min or 1.5 h. None for anything else, such as a number."""
    found = _WITH_UNIT.fullmatch(text.strip().casefold())
    if found and found[2] in MINUTES_PER_UNIT:
        return float(found[1]) * MINUTES_PER_UNIT[found[2]]
    return minutes_of(text)


def time_of_day(minutes: float) -> str:
    """Spell minutes after midnight as 09:30, to the nearest minute. The next day goes on from 24:00."""
    return "{:02}:{:02}".format(*divmod(round(minutes), 60))
