import math

from greedyq.problems.graph import Graph
from support.instances import random_edges, random_numbers, subsets
from support.problems import Profile


def tiny(rng):
    size = int(rng.integers(1, 10))
    edges = random_edges(rng, size)
    return Graph.of(size, edges, random_numbers(rng, len(edges)) * rng.choice([1, 1, -1], len(edges)))


def score(graph, solution):
    chosen = set(solution)
    edges = zip(graph.edges.tolist(), graph.weights, strict=True)
    return math.fsum(weight for (u, v), weight in edges if (u in chosen) != (v in chosen))


PROFILE = Profile(
    tiny=tiny,
    score=score,
    candidates=subsets,
    best=max,
    cost_field="weights",
    easy_size=18,
    bound_size=26,
    search_size=30,
    policy_margin=0.02,
    hard_family="dense",
    tight_bounds=(235, 170),
    without_exact_bounds={"greedyq.solvers.max_cut.bound._MAX_ENUMERATED_NODES": 0},
)
