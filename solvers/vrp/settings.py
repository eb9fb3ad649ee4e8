"""The settings of ruin and recreate. `benchmarks/fleets.py tune` tunes them on generated instances."""

from typing import NamedTuple

from greedyq.problems.kernels.jit import inner
from greedyq.problems.kernels.rng import RngState, randint


class Settings(NamedTuple):
    """The defaults are for an instance without limits on time. A rate is a probability."""

    unit: float = 1.0  # the start's mean cost of a leg between stops
    temperature: float = 0.0  # now, in units of cost
    hottest: float = 1.8  # this and `coldest` are the temperatures at a cycle's ends, as multiples of `unit`
    coldest: float = 0.055

    fewest_strings: float = 2.5  # the number of ruined routes is this plus up to `more_strings`, rounded down
    more_strings: float = 1.7
    string_length: float = 7.5  # the most stops that one route loses
    split_rate: float = 0.85  # that a string spares its middle
    kept_length: float = 27.0  # the most stops in that middle

    exchange_rate: float = 0.34  # that two ruined routes swap their tails
    spare_rate: float = 0.06  # that the second of them is an empty one instead
    vehicle_rate: float = 0.3  # that they swap all their stops, in a mixed fleet

    # Stops are inserted in the order of a weighted sum of their traits. Each iteration shifts each weight at random.
    by_demand: float = 0.2
    by_distance: float = 1.55
    by_width: float = -0.45
    spread: float = 1.4  # the largest shift

    neighbors: float = 4.0  # a stop is tried beside this many
    blink_rate: float = 0.015  # that a position is passed over
    foresight: float = 0.2  # recreating assumes that each stop still to come adds this share of its usual cost

    retry_rate: float = 0.5  # that an iteration tries to insert an unserved stop
    # The price of an unserved stop is the first of these, plus the second for each time that it was tried, less the
    # third for each unit of its demand.
    penalty: float = 0.0
    penalty_per_try: float = 0.0
    rebate_per_load: float = 0.0


UNTIMED = Settings()
TIMED = Settings(
    hottest=2.6,
    coldest=0.05,
    fewest_strings=2.2,
    more_strings=2.6,
    string_length=7.9,
    split_rate=0.3,
    kept_length=9.0,
    exchange_rate=0.37,
    spare_rate=0.13,
    by_demand=0.45,
    by_distance=1.4,
    neighbors=8.0,
    foresight=0.35,
)


@inner
def uniform(rng: RngState) -> float:
    return randint(rng, 2**30) / 2**30
