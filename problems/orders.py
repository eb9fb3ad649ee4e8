"""What an input says about deliveries besides their places, and the times of day that it may give them in."""

import re
from dataclasses import dataclass, field

from greedyq.problems.kernels.arrays import Reals

MINUTES_PER_DAY = 1440
_TIME_OF_DAY = re.compile(r"(?i)(\d{1,3})(?:[:h]([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?)? ?(?:([ap])\.?m\.?)?")


@dataclass
class Orders:
    """Each array has a row for each node of the `Source`, before any `keep_only`. None means that it is not given."""

    demands: Reals | None = None  # [nodes, kinds of load]
    load_names: list[str] | None = None  # [kinds of load]
    windows: Reals | None = None  # [nodes, 2]; a side without a limit is 0 or infinity
    service_times: Reals | None = None  # [nodes]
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
    found = _TIME_OF_DAY.fullmatch(text.strip())
    if not found or not (found[2] or found[4]):
        return None
    hours = int(found[1])
    if found[4]:
        if not 1 <= hours <= 12:
            return None
        hours = hours % 12 + (12 if found[4].lower() == "p" else 0)
    return 60 * hours + int(found[2] or 0) + float(found[3] or 0) / 60


def time_of_day(minutes: float) -> str:
    """Spell minutes after midnight as 09:30, to the nearest minute. The next day goes on from 24:00."""
    return "{:02}:{:02}".format(*divmod(round(minutes), 60))
