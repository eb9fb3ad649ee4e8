"""The settings of ruin and recreate. `benchmarks/fleets.py tune` tunes them on generated instances."""

from typing import NamedTuple

from greedyq.problems.kernels.jit import inner
from greedyq.problems.kernels.rng import RngState, randint


class Settings(NamedTuple):
    """The defaults are for an instance without limits on time. A rate is a probability."""

    unit: float = 1.0  # the start's mean cost of a leg between stops
    temperature: float = 0.0  # now, in units of cost
    hottest: float = 2.2  # this and `coldest` are the temperatures at a cycle's ends, as multiples of `unit`
    coldest: float = 0.065
    dwell: float = 1.05  # the cooling follows this power of the time, so above 1 it stays hot for longer

    fewest_strings: float = 2.4  # the number of ruined routes is this plus up to `more_strings`, rounded down
    more_strings: float = 1.7
    string_length: float = 6.2  # the most stops that one route loses
    split_rate: float = 0.7  # that a string spares its middle
    kept_length: float = 27.0  # the most stops in that middle

    exchange_rate: float = 0.4  # that two ruined routes swap their tails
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

    # Limits may be broken at a price: see `prices`. The two shares are of the time, and fall to 0 during a cycle.
    overloaded_share: float = 0.2
    late_share: float = 0.0
    strictness: float = 1.4  # they follow this power of the time that is left
    price_steps: float = 70.0  # how often a price could grow by the factor e during a cycle
    dearest_overload: float = 3.0  # that an insertion may leave, as a multiple of `unit`
    least_overload_price: float = 0.3  # of `mean_demand`, as a multiple of `unit`
    least_lateness_price: float = 0.3
    mean_demand: float = 1.0
    price_rate: float = 0.0  # now: the size of a price's step. With 0, every limit is kept.
    allows_lateness: bool = False  # now

    retry_rate: float = 0.5  # that an iteration tries to insert an unserved stop
    # The price of an unserved stop is the first of these, plus the second for each time that it was tried, less the
    # third for each unit of its demand.
    penalty: float = 0.0
    penalty_per_try: float = 0.0
    rebate_per_load: float = 0.0


UNTIMED = Settings()
TIMED = Settings(
    hottest=3.3,
    coldest=0.058,
    dwell=1.15,
    fewest_strings=2.5,
    more_strings=2.2,
    string_length=6.5,
    split_rate=0.3,
    kept_length=9.0,
    exchange_rate=0.8,
    spare_rate=0.08,
    by_demand=0.45,
    by_distance=1.4,
    by_width=-0.65,
    spread=1.8,
    neighbors=10.0,
    blink_rate=0.01,
    foresight=0.25,
    overloaded_share=0.3,
    late_share=0.2,
    price_steps=150.0,
    dearest_overload=5.0,
)


@inner
def uniform(rng: RngState) -> float:
    return randint(rng, 2**30) / 2**30
