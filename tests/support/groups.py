"""Random requests for the problems that divide a graph into groups, and a scorer that shares no code with them."""

import math
from itertools import combinations

import networkx as nx

GROUP_PROBLEMS = {"communities": max, "coloring": min, "max_k_cut": max, "partition": min}


def request_for(problem, random, size, density=None):
    """A graph and options, with weights, limits and fixed nodes at random. It may have no answer."""
    nodes = [f"n{number}" for number in range(size)]
    density = density or random.uniform(0.2, 0.8)
    lowest = -4 if problem in ("max_k_cut", "partition") and random.random() < 0.4 else 0
    draw = random.choice([lambda: 1, lambda: random.randint(lowest, 6), lambda: random.randint(10 * lowest, 60) / 10])
    graph = {"nodes": nodes, "edges": [[*pair, draw()] for pair in combinations(nodes, 2) if random.random() < density]}
    options = {}
    if problem == "communities":
        graph["edges"] += [[nodes[0], nodes[0], 2]] * random.randint(0, 1)
        options["resolution"] = random.choice([0.5, 1, 1.7])
    elif random.random() < 0.5:
        graph["node_weights"] = [random.choice([0, 0.1, 0.2, 1, 1, 2]) for _ in nodes]
    if problem in ("max_k_cut", "partition") or (problem == "communities" and random.random() < 0.4):
        options["groups"] = random.randint(1, min(size, 4))
    if problem != "communities" and random.random() < 0.5:
        share = sum(graph.get("node_weights", [1] * size)) / options.get("groups", 4)
        options["max_size"] = round(share + random.choice([0.1, 1, 2]), 1)
    if random.random() < 0.5:
        options["fixed"] = {node: random.choice("abc") for node in random.sample(nodes, min(size, 3))}
    return graph, options


def divisions(nodes):
    if not nodes:
        yield []
        return
    for rest in divisions(nodes[1:]):
        yield [[nodes[0]], *rest]
        for at in range(len(rest)):
            yield [*rest[:at], [nodes[0], *rest[at]], *rest[at + 1 :]]


def score(problem, graph, options, groups):
    """The objective, or None if the groups are not feasible."""
    assert all(groups)
    assert sorted(node for group in groups for node in group) == sorted(graph["nodes"])
    group_of = {node: at for at, group in enumerate(groups) for node in group}
    weight = dict(zip(graph["nodes"], graph.get("node_weights", [1] * len(group_of)), strict=True))
    limit = options.get("max_size", math.inf)
    if problem == "partition" and "max_size" not in options:
        limit = 1.03 * math.ceil(math.fsum(weight.values()) / options["groups"])
    fixed = options.get("fixed", {})
    if any((fixed[u] == fixed[v]) != (group_of[u] == group_of[v]) for u, v in combinations(fixed, 2)):
        return None
    if len(groups) > options.get("groups", math.inf) or any(sum(map(weight.get, one)) > limit + 1e-9 for one in groups):
        return None
    if problem == "coloring":
        return len(groups) if all(group_of[u] != group_of[v] for u, v, _ in graph["edges"]) else None
    if problem != "communities":
        return math.fsum(w for u, v, w in graph["edges"] if group_of[u] != group_of[v])
    if len(groups) < options.get("groups", 0):
        return None
    if not any(w for *_, w in graph["edges"]):
        return 0
    return nx.community.modularity(as_networkx(graph), groups, resolution=options["resolution"])


def as_networkx(graph):
    network = nx.empty_graph(graph["nodes"])
    network.add_weighted_edges_from(graph["edges"])
    return network
