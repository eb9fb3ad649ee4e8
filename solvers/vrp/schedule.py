"""How a budget is divided into cycles of annealing, and the settings at each moment of a cycle."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from greedyq.problems.common.cities import Metric
from greedyq.problems.kernels.arrays import Reals
from greedyq.problems.vrp.plan import Plan
from greedyq.solvers.budget import Budget
from greedyq.solvers.vrp.encoding import Encoding
from greedyq.solvers.vrp.settings import TIMED, UNTIMED, Settings

_WARM_HEAT = 0.12  # of the cycle that refines a user's plan
# These are work units for each stop.
_WORK_TO_COOL = 200  # with less, a cycle begins cooler, since it could not repair what more heat would do
_FIRST_CYCLE_WORK = 100  # a short first cycle gives a good answer early. It takes at most the next share.
_FIRST_CYCLE_SHARE = 0.03
_LONGEST_CYCLE_WORK = 20_000  # several cycles do better than a longer one
_WARM_SHARE = 0.25
_SERVING_SHARE = 0.5  # of a cycle, in which the prices of unserved stops differ, so as to serve more of them
_PENALTY_FACTOR = 64  # the price of an unserved stop, as a multiple of the dearest leg and vehicle
_PENALTY_PER_TRY = 0.1  # as a multiple of `Settings.unit`
_LARGEST_REBATE = 0.25  # as a fraction of the price
_WORK_TO_RELAX = 500  # for each stop. In a shorter cycle, prices could not settle.
_WORK_TO_RELAX_PLAIN = 5000  # with no limit on time and one type of vehicle, it pays only in a long cycle
_RELAXED_SHARE = 0.96  # of a cycle, in which limits may be broken
_TOLERANT_SHARE = 0.9  # by when the prices aim at breaking none
_FIRST_PRICE = 5.0  # of an overload by the mean demand, as a multiple of `Settings.unit`, apart from the trip's share
_FIRST_LATENESS_PRICE = 10.0
_LARGEST_PRICE_RATE = 0.2
_REGION = 128  # stops
_LEAST_SWEEPS = 8  # of the regions over all stops


class Cycle(NamedTuple):
    begins: float  # as a fraction of the budget
    ends: float
    heat: float  # its first temperature, as a fraction of `Settings.hottest`
    work_per_stop: float

    def progress(self, used: float) -> float:
        return (used - self.begins) / (self.ends - self.begins)

    def serves_more(self, used: float) -> bool:
        """Whether this is the part of the cycle that tries hardest to serve more stops, at some cost."""
        return self.progress(used) < _SERVING_SHARE


class Schedule:
    def __init__(self, encoding: Encoding, start: Plan, budget: Budget, warm: bool, step_work: float) -> None:
        network = encoding.network
        between_stops = np.delete(start.leg_costs, np.concatenate([start.firsts, start.lasts]))
        legs = between_stops if between_stops.any() else encoding.outward_costs
        unit = float(legs.mean()) or 1.0
        fleet = encoding.fleet
        penalty = float(_PENALTY_FACTOR * (fleet.longest_leg + fleet.fixed_costs.max())) or 1.0
        demand = float(encoding.demands[:, 0].mean()) or 1.0
        self._settings = (TIMED if network.timed else UNTIMED)._replace(unit=unit, penalty=penalty, mean_demand=demand)
        trip = (encoding.outward_costs + encoding.return_costs).mean() + fleet.fixed_costs.mean()
        for_load = _FIRST_PRICE * unit / demand + 3 * trip / max(encoding.capacities[:, 0].max(), demand)
        self.first_prices = np.tile([for_load, _FIRST_LATENESS_PRICE], (network.stops, 1))
        # A route's duration is not defined while it is late.
        self._allows_lateness = network.timed and not np.isfinite(fleet.max_durations).any()
        self._work_to_relax = _WORK_TO_RELAX if network.timed or len(network.types) > 1 else _WORK_TO_RELAX_PLAIN
        self._route_length = network.stops / max(len(start.firsts), 1)
        if len(network.types) == 1:
            self._settings = self._settings._replace(vehicle_rate=0.0)
        self._serving = _for_serving_more(encoding, self._settings)
        self._settings = self._settings._replace(retry_rate=self._settings.retry_rate / 3)
        self.cycles = _cycles(1 / budget.pace(budget.threads) / network.stops, warm)
        visits = network.visits[: network.stops]
        widths = np.minimum(visits["closes"] - visits["opens"], _finite_max(visits["closes"]))
        traits = visits["demand"], encoding.outward_costs + encoding.return_costs, widths
        # [stops, 3], which decide the order of insertion: the demand, the distance from a depot and the window's width.
        self.traits = np.column_stack(list(map(_standardized, traits)))
        # Where costs are computed, a step stays within a region of this many stops, whose costs are then in the cache.
        self.region = network.stops
        if encoding.legs.metric != Metric.MATRIX:
            self.region = max(_REGION, int(_LEAST_SWEEPS * network.stops * step_work / budget.expected_work))

    def settings(self, cycle: Cycle, used: float, relaxed: bool) -> Settings:
        """`used` is the fraction of the budget that is spent."""
        settings = self._serving if cycle.serves_more(used) else self._settings
        if relaxed:
            settings = self._relaxed(settings, cycle, cycle.progress(used))
        hottest = max(cycle.heat * settings.hottest, settings.coldest)
        cooling = (settings.coldest / hottest) ** (cycle.progress(used) ** settings.dwell)
        return settings._replace(temperature=settings.unit * hottest * cooling)

    def relaxed_until(self, cycle: Cycle) -> float:
        """Up to this fraction of the budget, a search that has served every stop may break limits at a price."""
        if cycle.work_per_stop < self._work_to_relax:
            return cycle.begins
        return cycle.begins + _RELAXED_SHARE * (cycle.ends - cycle.begins)

    def _relaxed(self, settings: Settings, cycle: Cycle, progress: float) -> Settings:
        tolerance = max(1 - progress / _TOLERANT_SHARE, 0.0) ** settings.strictness
        rate = settings.price_steps / (cycle.work_per_stop * self._route_length)
        return settings._replace(
            overloaded_share=tolerance * settings.overloaded_share,
            late_share=tolerance * settings.late_share,
            price_rate=min(rate if tolerance else 4 * rate, _LARGEST_PRICE_RATE),
            allows_lateness=self._allows_lateness,
        )


def _for_serving_more(encoding: Encoding, settings: Settings) -> Settings:
    """If the fleet cannot carry everything, leave out the largest stops. Otherwise insist on those that stay out."""
    demands = encoding.demands[encoding.servable, 0]
    if demands.sum() > encoding.counts @ encoding.capacities[:, 0] and np.ptp(demands):
        return settings._replace(rebate_per_load=float(_LARGEST_REBATE * settings.penalty / demands.max()))
    return settings._replace(penalty_per_try=_PENALTY_PER_TRY * settings.unit)


def _cycles(work_per_stop: float, warm: bool) -> list[Cycle]:
    def cycle(begins: float, ends: float, most_heat: float = 1.0) -> Cycle:
        work = (ends - begins) * work_per_stop
        return Cycle(begins, ends, min(most_heat, work / _WORK_TO_COOL), work)

    cycles = []
    if warm:
        cycles.append(cycle(0.0, _WARM_SHARE, _WARM_HEAT))
    elif work_per_stop > _WORK_TO_RELAX:
        cycles.append(cycle(0.0, min(_FIRST_CYCLE_WORK / work_per_stop, _FIRST_CYCLE_SHARE)))
    begins = cycles[0].ends if cycles else 0.0
    count = int(np.clip((1 - begins) * work_per_stop / _LONGEST_CYCLE_WORK + 0.5, 1, 100))
    return cycles + [cycle(*ends) for ends in pairwise(np.linspace(begins, 1, count + 1).tolist())]


def _finite_max(values: Reals) -> float:
    return float(values.max(where=np.isfinite(values), initial=0))


def _standardized(values: Reals) -> Reals:
    return (values - values.mean()) / (values.std() or 1.0)
