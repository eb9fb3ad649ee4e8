"""Writes 100 graphs for fine-tuning, from a family that is not in the training mix.

python benchmarks/families.py intervals FOLDER
"""

import json
import sys
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
from numpy.random import Generator


def intervals(rng: Generator) -> dict[str, Any]:
    """Vertex cover: 200 bookings, weighted by their length, with an edge where two overlap."""
    starts, lengths = rng.uniform(0, 100, 200), rng.uniform(1, 12, 200)
    before_end = starts[:, None] < starts + lengths
    edges = np.argwhere(np.triu(before_end & before_end.T, 1))
    return {"nodes": list(range(200)), "edges": edges.tolist(), "node_weights": lengths.tolist()}


def twins(rng: Generator) -> dict[str, Any]:
    """Vertex cover: a random graph of 50 nodes, each then copied 1 to 5 times with all its edges."""
    pairs, copies = nx.gnm_random_graph(50, 150, int(rng.integers(2**31))).edges, rng.integers(1, 6, 50)
    return {"edges": [(5 * u + a, 5 * v + b) for u, v in pairs for a in range(copies[u]) for b in range(copies[v])]}


def penalties(rng: Generator) -> dict[str, Any]:
    """Max cut: independent set on a random graph of 120 nodes, with an extra node for the linear terms."""
    graph = nx.gnm_random_graph(120, 360, int(rng.integers(2**31)))
    return {"edges": [(u, v, 1) for u, v in graph.edges] + [(node, 120, 1 - degree) for node, degree in graph.degree]}


def hubs(rng: Generator) -> dict[str, Any]:
    """Vertex cover: a random graph of 40 costly servers, each with 2 to 6 cheap clients joined to it and its peers."""
    graph, weights = nx.gnm_random_graph(40, 80, int(rng.integers(2**31))), rng.uniform(4, 12, 40).tolist()
    for server, peers in [(server, list(graph[server])) for server in range(40)]:
        for _ in range(rng.integers(2, 7)):
            graph.add_edges_from((len(weights), other) for other in [server, *peers])
            weights.append(rng.uniform(0.5, 1.5))
    return {"nodes": list(range(len(weights))), "edges": list(graph.edges), "node_weights": weights}


def teams(rng: Generator) -> dict[str, Any]:
    """Max cut: 50 teams of 2 to 5 nodes. Edges weigh -2 within a team, and 1 between 150 random pairs of teams."""
    pairs, sizes = nx.gnm_random_graph(50, 150, int(rng.integers(2**31))).edges, rng.integers(2, 6, 50)
    within = [(5 * team + a, 5 * team + b, -2) for team in range(50) for a in range(sizes[team]) for b in range(a)]
    between = [(5 * u + a, 5 * v + b, 1) for u, v in pairs for a in range(sizes[u]) for b in range(sizes[v])]
    return {"edges": within + between}


def main() -> None:
    family, folder = (
        {one.__name__: one for one in (intervals, twins, penalties, hubs, teams)}[sys.argv[1]],
        Path(sys.argv[2]),
    )
    folder.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(2026)
    for number in range(100):
        (folder / f"{number}.json").write_text(json.dumps(family(rng)))


if __name__ == "__main__":
    main()
