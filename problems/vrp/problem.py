"""Vehicle routing: serve as many stops as the fleet can, and then at the least cost."""

from dataclasses import replace
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from numpy.random import Generator

from greedyq.problems.answers import Names
from greedyq.problems.base import MAX_DETAILED_STOPS, AnswerSize, Layout, LazyDetails, Moves, Problem, TimeEstimate
from greedyq.problems.common.city_drawing import of_cities
from greedyq.problems.common.cost_caps import capped_legs
from greedyq.problems.errors import InputError
from greedyq.problems.formats import wrong_problem
from greedyq.problems.kernels.arrays import Indices, indices
from greedyq.problems.limits import Limits
from greedyq.problems.source import Source
from greedyq.problems.vrp import FORMATS, generators, report
from greedyq.problems.vrp.building import fleet_of
from greedyq.problems.vrp.fleet import MAX_MATRIX_NODES, Fleet
from greedyq.problems.vrp.moves import relocations
from greedyq.problems.vrp.plan import Plan

if TYPE_CHECKING:
    from greedyq.problems.vrp.schema import FleetOptions

# Generous estimates of the time to score a plan, and to prepare an instance for the solvers.
_SCORE_SECONDS = 1e-4
_SCORE_SECONDS_PER_NODE = 3e-7
_PREPARE_SECONDS_PER_NODE = 1.5e-5
_PREPARE_SECONDS_PER_ENTRY = 2e-8
_PREPARE_SECONDS_PER_NODE_AND_TYPE = 1e-7
_SEARCH_SECONDS_PER_NODE = 1e-4
_BYTES_PER_STOP = 420  # in JSON, if each stop has a route of its own


class Vrp(Problem[Fleet]):
    name = "vrp"
    question = "Which vehicle should serve which stops, and in what order, within its capacity and their windows?"
    answer = "The routes, each with its stops in order, without the depot."
    sense = "min"
    instance_type = Fleet
    ignores_isolated_nodes = True
    formats = FORMATS
    example: ClassVar = {
        "graph": {
            "nodes": ["Depot", "Bakery", "Clinic", "School"],
            "points": [[52.36, -1.53], [52.41, -1.51], [52.39, -1.44], [52.29, -1.54]],
            "metric": "haversine",
            "demands": [0, 4, 3, 5],
            "windows": [["08:00", "17:00"], ["08:00", "09:00"], None, ["13:00", "15:00"]],
            "service_times": [0, 10, 10, 15],
        },
        "capacity": 8,
        "vehicles": 2,
        "speed": 30,
    }

    def build_instance(self, source: Source, options: "FleetOptions", limits: Limits) -> Fleet:
        if source.members is not None:
            raise InputError(wrong_problem(self.name, self.formats, source.kind))
        return fleet_of(source, options, limits)

    def objective(self, instance: Fleet, solution: Indices) -> float:
        plan = Plan(instance, solution)
        plan.check()
        return plan.cost

    def shortfall(self, instance: Fleet, solution: Indices) -> int:
        return len(instance.stops) - int(np.count_nonzero(solution >= 0))

    def describe_shortfall(self, count: int) -> str:
        return "1 stop is not served" if count == 1 else f"{count:,} stops are not served"

    def details(self, instance: Fleet, solution: Indices, names: Names) -> LazyDetails:
        plan = Plan(instance, solution)
        found: LazyDetails = {"unserved": lambda: report.unserved(plan, names)}
        if len(instance.stops) <= MAX_DETAILED_STOPS:
            found["routes"] = lambda: report.routes(plan, names)
        return found

    def answer_size(self, instance: Fleet, source: Source) -> AnswerSize:
        stops = len(instance.stops)
        longest_name = max(len(name or "") for name in instance.names or [""])
        per_stop = _BYTES_PER_STOP + 6 * longest_name + 25 * instance.demands.shape[1]
        return AnswerSize(stops, stops, 3 * stops + source.walk_nodes, per_stop * stops)

    def moves(self, instance: Fleet, solution: Indices) -> Moves:
        return relocations(instance, solution)

    def cap_costs(self, instance: Fleet) -> Fleet:
        if instance.metric != "matrix" or (table := capped_legs(instance.table, closed=False)) is instance.table:
            return instance
        durations = instance.time_matrix(indices(np.arange(instance.size))) if instance.timed else None
        return replace(instance, table=table, durations=durations)

    def layout(self, instance: Fleet) -> Layout | None:
        found = of_cities(instance.cities)
        return found and found._replace(trip=False)

    def time_estimate(self, instance: Fleet) -> TimeEstimate:
        """The second figure is the time to prepare the instance for a solver."""
        size = instance.size
        prepare = (_PREPARE_SECONDS_PER_NODE + _PREPARE_SECONDS_PER_NODE_AND_TYPE * len(instance.counts)) * size
        if instance.has_matrix or size <= MAX_MATRIX_NODES:
            prepare += _PREPARE_SECONDS_PER_ENTRY * size**2
        return TimeEstimate(_SCORE_SECONDS + _SCORE_SECONDS_PER_NODE * size, prepare)

    def search_seconds(self, instance: Fleet) -> float:
        return 2 * self.time_estimate(instance).policy_pass + _SEARCH_SECONDS_PER_NODE * instance.size

    def fallback(self, instance: Fleet) -> Indices:
        return indices([])

    def samples(self, rng: Generator) -> list[Fleet]:
        return [generators.with_capacities(rng, 5), generators.mixed(rng, 30)]
