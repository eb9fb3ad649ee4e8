import math
from dataclasses import replace
from itertools import pairwise, permutations
from operator import sub

import numpy as np

from greedyq.problems.common.cities import Cities
from support.instances import random_numbers
from support.problems import Profile


def tiny(rng):
    size = int(rng.integers(1, 8))
    kind = rng.choice(["euclidean", "manhattan", "symmetric", "asymmetric"])
    if kind in ("euclidean", "manhattan"):
        cities = Cities(str(kind), random_numbers(rng, (size, 2)))
    else:
        costs = random_numbers(rng, (size, size)) * rng.choice([1, 1, 1, -1]) * (1 - np.eye(size))
        cities = Cities("matrix", costs + costs.T if kind == "symmetric" else costs)
    start, end = (int(city) if rng.random() < 0.4 else None for city in np.resize(rng.permutation(size), 2))
    return replace(cities, start=start, end=end, closed=bool(end is None and rng.random() < 0.6))


def score(cities, solution):
    tour = list(solution)
    if sorted(tour) != list(range(cities.size)):
        return None
    if cities.start not in (None, tour[0]) or cities.end not in (None, tour[-1]):
        return None
    rows = cities.table.tolist()  # brute force is several times faster on lists than on NumPy scalars
    return math.fsum(_distance(cities.metric, rows, a, b) for a, b in pairwise(tour + tour[:1] * cities.closed))


def _distance(metric, rows, a, b):
    if metric == "matrix":
        return rows[a][b]
    return math.dist(rows[a], rows[b]) if metric == "euclidean" else sum(map(abs, map(sub, rows[a], rows[b])))


PROFILE = Profile(
    tiny=tiny,
    score=score,
    candidates=lambda cities: permutations(range(cities.size)),
    best=min,
    cost_field="table",
    easy_size=22,
    bound_size=20,
    search_size=25,
    policy_margin=0.08,
    large=lambda graph, rng: Cities("euclidean", rng.random((60_000, 2)), 5, 9, False),
    tight_bounds=(235, 170),
    without_exact_bounds={
        "greedyq.solvers.tsp.bound._ALWAYS_DP_CITIES": 2,
        "greedyq.solvers.tsp.bound._MAX_DP_CITIES": 2,
    },
    bound_tolerance=4e-16,
    offers_every_move=False,
)
