"""The TSP: the cheapest round trip or path through every city."""

import math
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from greedyq.problems.arrays import Indices, indices, reals
from greedyq.problems.errors import InfeasibleError
from greedyq.problems.generators import POINTS
from greedyq.problems.problem import Problem, membership
from greedyq.problems.tsp.cities import Cities
from greedyq.problems.tsp.process import TourProcess


class Tsp(Problem[Cities]):
    name = "tsp"
    sense = "min"
    process = TourProcess
    families = (*POINTS, *POINTS, "uniform", "uniform", "clustered", "clustered", "path", "matrix", "one_way")

    def objective(self, instance: Cities, solution: Indices) -> float:
        if not membership(instance.size, solution).all():
            raise InfeasibleError("the tour misses a city")
        if instance.start not in (None, solution[0]):
            raise InfeasibleError("the tour does not begin at `start`")
        if instance.end not in (None, solution[-1]):
            raise InfeasibleError("the path does not finish at `end`")
        return math.fsum(instance.costs(instance.legs(solution)))

    def generate(self, rng: Generator, family: str, size: int) -> Cities:
        if family in POINTS:
            return Cities("euclidean", reals(POINTS[family](rng, size)))
        cities = self.generate(rng, rng.choice(list(POINTS)), size)
        if family == "path":
            return replace(cities, closed=False, start=0 if rng.random() < 0.5 else None)
        # Anything from road-like detours to costs that owe nothing to the geometry.
        detours = rng.lognormal(0, rng.choice([0.05, 0.2, 1.0]), (size, size))
        costs = cities.matrix(indices(np.arange(size))) ** rng.choice([1.0, 1.0, 0.3]) * detours
        return Cities("matrix", costs if family == "one_way" else costs + costs.T)
