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
_FIRST_CYCLE_WORK = 100  # a short first cycle gives a good answer early, if it takes at most the next share
_FIRST_CYCLE_SHARE = 0.03
_LONGEST_CYCLE_WORK = 20_000  # several cycles do better than a longer one
_WARM_SHARE = 0.25
_PERSISTENT_SHARE = 0.5  # of a cycle, in which the price of an unserved stop rises each time that it is tried
_REGION = 128  # stops
_LEAST_SWEEPS = 8  # of the regions over all stops


class Cycle(NamedTuple):
    begins: float  # as a fraction of the budget
    ends: float
    heat: float  # its first temperature, as a fraction of `Settings.hottest`


class Schedule:
    def __init__(self, encoding: Encoding, start: Plan, budget: Budget, warm: bool, step_work: float) -> None:
        network = encoding.network
        between_stops = np.delete(start.leg_costs, np.concatenate([start.firsts, start.lasts]))
        legs = between_stops if between_stops.any() else encoding.outward_costs
        unit = float(legs.mean()) or 1.0
        self._settings = (TIMED if network.timed else UNTIMED)._replace(unit=unit)
        if len(network.types) == 1:
            self._settings = self._settings._replace(vehicle_rate=0.0)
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

    def settings(self, cycle: Cycle, used: float) -> Settings:
        """`used` is the fraction of the budget that is spent."""
        settings = self._settings
        progress = (used - cycle.begins) / (cycle.ends - cycle.begins)
        hottest = max(cycle.heat * settings.hottest, settings.coldest)
        settings = settings._replace(temperature=settings.unit * hottest * (settings.coldest / hottest) ** progress)
        if progress < _PERSISTENT_SHARE:
            return settings
        return settings._replace(penalty_step=0.0, retry_rate=settings.retry_rate / 3)


def _cycles(work_per_stop: float, warm: bool) -> list[Cycle]:
    cycles = []
    if warm:
        cycles.append(Cycle(0.0, _WARM_SHARE, min(_WARM_HEAT, _heat(_WARM_SHARE * work_per_stop))))
    elif _FIRST_CYCLE_SHARE * work_per_stop > _FIRST_CYCLE_WORK:
        cycles.append(Cycle(0.0, _FIRST_CYCLE_WORK / work_per_stop, _heat(_FIRST_CYCLE_WORK)))
    begins = cycles[0].ends if cycles else 0.0
    work = (1 - begins) * work_per_stop
    count = int(np.clip(work / _LONGEST_CYCLE_WORK + 0.5, 1, 100))
    return cycles + [Cycle(*ends, _heat(work)) for ends in pairwise(np.linspace(begins, 1, count + 1).tolist())]


def _heat(work_per_stop: float) -> float:
    return min(1.0, work_per_stop / _WORK_TO_COOL)


def _finite_max(values: Reals) -> float:
    return float(values.max(where=np.isfinite(values), initial=0))


def _standardized(values: Reals) -> Reals:
    return (values - values.mean()) / (values.std() or 1.0)
