"""The TSP: the cheapest round trip or path through every city."""

import math
from dataclasses import replace
from itertools import accumulate
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.random import Generator

from greedyq.problems.answers import Names
from greedyq.problems.base import MAX_DETAILED_STOPS, AnswerSize, Layout, LazyDetails, Moves, TimeEstimate
from greedyq.problems.common import travel
from greedyq.problems.common.building import known_nodes
from greedyq.problems.common.cities import Cities
from greedyq.problems.common.city_drawing import of_cities
from greedyq.problems.common.cost_caps import capped_legs
from greedyq.problems.common.roads import Route
from greedyq.problems.common.shortest_paths import RoadNetwork, check_tour
from greedyq.problems.errors import InputError
from greedyq.problems.formats import wrong_problem
from greedyq.problems.generators import POINTS
from greedyq.problems.kernels.arrays import Indices, indices, reals
from greedyq.problems.limits import Limits
from greedyq.problems.source import Source
from greedyq.problems.trainable import TrainableProblem
from greedyq.problems.tsp import FORMATS
from greedyq.problems.tsp.environment import TspEnvironment
from greedyq.problems.tsp.moves import tour_moves

if TYPE_CHECKING:
    from greedyq.problems.tsp.schema import TourOptions

# Generous time estimates for the setup and for the first policy pass.
_MATRIX_SETUP_SECONDS_PER_ENTRY = 1.5e-8
_MATRIX_PASS_SECONDS_PER_CITY = 4e-5
_MATRIX_PASS_SECONDS_PER_ENTRY = 2e-7
_SETUP_SECONDS_PER_CITY = 1e-6  # where the cities have coordinates
_PASS_SECONDS_PER_2D_CITY = 4e-5
_PASS_SECONDS_PER_3D_CITY = 1e-4

_LEG_BYTES = 85  # in JSON: its field names and two numbers


class Tsp(TrainableProblem[Cities]):
    name = "tsp"
    question = "In which order should the stops be visited, for the shortest trip?"
    answer = "The stops in visiting order."
    sense = "min"
    instance_type = Cities
    draft_type = RoadNetwork
    environment = TspEnvironment
    families = (*POINTS, *POINTS, "uniform", "uniform", "clustered", "clustered", "path", "matrix", "one_way")
    training: ClassVar = {
        "steps": 24_000,
        "share": 0.1,
        "teaching": 150,
        "validation_sizes": (60,) * 12 + (250,) * 6 + (1000,),
    }
    classic_name = "uniform"
    search_setups = 30
    ignores_isolated_nodes = True
    formats = FORMATS
    example: ClassVar = {
        "graph": {
            "nodes": ["Paris", "Rome", "Berlin", "Madrid"],
            "points": [[48.86, 2.35], [41.9, 12.5], [52.52, 13.4], [40.42, -3.7]],
            "metric": "haversine",
        },
        "start": "Rome",
        "solvers": ["learned", "ortools"],
    }

    def build_instance(self, source: Source, options: "TourOptions", limits: Limits) -> Cities | RoadNetwork:
        route = _route(source, options)
        if route.end is not None and route.closed:
            raise InputError("`end` makes the tour a path, which `closed: true` contradicts")
        if route.end is not None and route.end == route.start and len(source.labels) > 1:
            raise InputError("`end` is the same city as `start`: leave `end` out for a round trip")
        if source.members is not None:
            raise InputError(wrong_problem(self.name, self.formats, source.kind))
        closed = route.end is None and route.closed is not False
        stops = None if options.visit is None else travel.visited(source, options.visit, [route.start, route.end])
        start, end = (
            city if stops is None or city is None else int(np.argmax(stops == city))
            for city in (route.start, route.end)
        )
        return travel.cities_of(source, stops, Route(start, end, closed), limits)

    def samples(self, rng: Generator) -> list[Cities]:
        points = [Cities("euclidean", rng.random((8, 2))), Cities("geo", rng.random((260, 2))), self.classic(rng, 260)]
        return [*points, Cities("matrix", rng.random((8, 8)) * (1 - np.eye(8)))]

    def details(self, instance: Cities, solution: Indices, names: Names) -> LazyDetails:
        found: LazyDetails = {}
        if instance.via is not None:
            found["walk"] = lambda: names.of(travel.walk(instance, instance.legs(solution), solution[0]))
        if len(solution) <= MAX_DETAILED_STOPS:
            found["legs"] = lambda: _legs(instance, solution, names)
        return found

    def answer_size(self, instance: Cities, source: Source) -> AnswerSize:
        legs = instance.size if instance.size <= MAX_DETAILED_STOPS else 0
        return AnswerSize(instance.size, source.walk_nodes, 2 * legs, _LEG_BYTES * legs)

    def objective(self, instance: Cities, solution: Indices) -> float:
        check_tour(instance, solution)
        return math.fsum(instance.costs(instance.legs(solution)))

    def moves(self, instance: Cities, solution: Indices) -> Moves:
        return tour_moves(instance, solution)

    def cap_costs(self, instance: Cities) -> Cities:
        table = capped_legs(instance.table, instance.closed) if instance.metric == "matrix" else instance.table
        return instance if table is instance.table else replace(instance, table=table)

    def classic(self, rng: Generator, size: int) -> Cities:
        return self.generate(rng, "uniform", size)

    def part(self, instance: Cities, rng: Generator, size: int) -> Cities:
        pairs = indices(
            np.column_stack([np.full(instance.size, rng.integers(instance.size)), np.arange(instance.size)])
        )
        near = indices(np.argpartition(instance.costs(pairs), size - 1)[:size])
        return Cities(instance.metric, instance.matrix(near) if instance.metric == "matrix" else instance.table[near])

    def layout(self, instance: Cities) -> Layout | None:
        return of_cities(instance)

    def time_estimate(self, instance: Cities) -> TimeEstimate:
        size = instance.size
        if instance.metric == "matrix":
            policy_pass = _MATRIX_PASS_SECONDS_PER_CITY * size + _MATRIX_PASS_SECONDS_PER_ENTRY * size**2
            return TimeEstimate(_MATRIX_SETUP_SECONDS_PER_ENTRY * size**2, policy_pass)
        per_city = _PASS_SECONDS_PER_2D_CITY if instance.planar else _PASS_SECONDS_PER_3D_CITY
        return TimeEstimate(_SETUP_SECONDS_PER_CITY * size, per_city * size)

    def fallback(self, instance: Cities) -> Indices:
        return instance.input_order()

    def generate(self, rng: Generator, family: str, size: int) -> Cities:
        if family in POINTS:
            return Cities("euclidean", reals(POINTS[family](rng, size)))
        cities = self.generate(rng, rng.choice(list(POINTS)), size)
        if family == "path":
            return replace(cities, closed=False, start=0 if rng.random() < 0.5 else None)
        # Random factors on the distances range from mild, like road detours, to strong enough to hide the geometry.
        detours = rng.lognormal(0, rng.choice([0.05, 0.2, 1.0]), (size, size))
        costs = cities.matrix(indices(np.arange(size))) ** rng.choice([1.0, 1.0, 0.3]) * detours
        return Cities("matrix", costs if family == "one_way" else costs + costs.T)


def _route(source: Source, options: "TourOptions") -> Route:
    start = None if options.start is None else int(known_nodes(source, "start", [options.start])[0])
    end = None if options.end is None else int(known_nodes(source, "end", [options.end])[0])
    return Route(start, end, options.closed)


def _legs(cities: Cities, tour: Indices, names: Names) -> list[dict[str, Any]]:
    costs = cities.costs(cities.legs(tour)).tolist()
    totals = [*accumulate(costs[:-1]), math.fsum(costs)]  # the last is the objective, which is summed without rounding
    stops = names.of(tour)
    return [
        {"start": start, "end": end, "cost": cost, "total": total}
        for start, end, cost, total in zip(stops, stops[1:] + stops[:1], costs, totals, strict=False)
    ]
