"""Tiny random instances, and their optima by brute force that shares no code with the product."""

import math
from dataclasses import replace
from itertools import combinations, pairwise, permutations, product

import numpy as np

from greedyq.problems.graph import Graph
from greedyq.problems.set_cover.sets import Sets
from greedyq.problems.tsp.cities import Cities


def tiny(problem, rng, size=None):
    size = size or int(rng.integers(1, 8 if problem == "tsp" else 10))
    if problem == "tsp":
        return _tiny_cities(rng, size)
    if problem == "set_cover":
        elements = int(rng.integers(0, 12))
        holds = (rng.random((size, elements)) < 0.3) | (rng.integers(size, size=elements) == np.arange(size)[:, None])
        return Sets.of(np.argwhere(holds), _numbers(rng, size))
    edges = [pair for pair in combinations(range(size), 2) if rng.random() < 0.5]
    if problem == "max_cut":
        return Graph.of(size, edges, _numbers(rng, len(edges)) * rng.choice([1, 1, -1], len(edges)))
    edges += [(node, node) for node in range(size) if rng.random() < 0.1]
    return Graph.of(size, edges, node_weights=_numbers(rng, size))


def _numbers(rng, shape):
    kinds = (
        np.ones(shape),
        rng.integers(0, 4, shape),
        rng.random(shape),
        rng.random(shape) * 1e-200,
        rng.random(shape) * 1e90,
        10.0 ** rng.integers(-4, 5, shape),
        10**12 + rng.integers(0, 4, shape),
    )
    return kinds[rng.integers(len(kinds))].astype(float)


def _tiny_cities(rng, size):
    kind = rng.choice(["euclidean", "manhattan", "symmetric", "asymmetric"])
    if kind in ("euclidean", "manhattan"):
        cities = Cities(str(kind), _numbers(rng, (size, 2)))
    else:
        costs = _numbers(rng, (size, size)) * rng.choice([1, 1, 1, -1]) * (1 - np.eye(size))
        cities = Cities("matrix", costs + costs.T if kind == "symmetric" else costs)
    start, end = (int(city) if rng.random() < 0.4 else None for city in np.resize(rng.permutation(size), 2))
    return replace(cities, start=start, end=end, closed=bool(end is None and rng.random() < 0.6))


def score(problem, instance, solution):
    """The objective, or None if the solution is not feasible."""
    chosen = set(solution)
    if problem == "max_cut":
        edges = zip(instance.edges.tolist(), instance.weights, strict=True)
        return math.fsum(weight for (u, v), weight in edges if (u in chosen) != (v in chosen))
    if problem == "vertex_cover":
        covered = all(u in chosen or v in chosen for u, v in instance.edges.tolist())
        return math.fsum(instance.node_weights[node] for node in chosen) if covered else None
    if problem == "set_cover":
        held = {element for node, element in instance.members.tolist() if node in chosen}
        return math.fsum(instance.costs[node] for node in chosen) if len(held) == instance.element_count else None
    tour = list(solution)
    if sorted(tour) != list(range(instance.size)):
        return None
    if instance.start not in (None, tour[0]) or instance.end not in (None, tour[-1]):
        return None
    return math.fsum(_leg(instance, a, b) for a, b in pairwise(tour + tour[:1] * instance.closed))


def _leg(cities, a, b):
    if cities.metric == "matrix":
        return cities.table[a, b]
    offset = cities.table[a] - cities.table[b]
    return math.hypot(*offset) if cities.metric == "euclidean" else abs(offset).sum()


def optimum(problem, instance):
    if problem == "tsp":
        candidates = permutations(range(instance.size))
    else:
        candidates = (np.flatnonzero(flags).tolist() for flags in product((0, 1), repeat=instance.size))
    values = [value for candidate in candidates if (value := score(problem, instance, candidate)) is not None]
    return max(values) if problem == "max_cut" else min(values)
