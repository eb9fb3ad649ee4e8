import math

from greedyq.problems.graph import Graph
from support.instances import random_edges, random_numbers, subsets
from support.problems import Profile


def tiny(rng):
    size = int(rng.integers(1, 10))
    edges = random_edges(rng, size)
    edges += [(node, node) for node in range(size) if rng.random() < 0.1]
    return Graph.of(size, edges, node_weights=random_numbers(rng, size))


def score(graph, solution):
    chosen = set(solution)
    covered = all(u in chosen or v in chosen for u, v in graph.edges.tolist())
    return math.fsum(graph.node_weights[node] for node in chosen) if covered else None


PROFILE = Profile(
    tiny=tiny,
    score=score,
    candidates=subsets,
    best=min,
    cost_field="node_weights",
    easy_size=60,
    bound_size=50,
    search_size=70,
    policy_margin=0.005,
    hard_family="dense",
    tight_bounds=(235, 170),
)
