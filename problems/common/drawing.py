"""Where to draw an instance's nodes."""

import networkx as nx
import numpy as np

from greedyq.problems.base import Layout
from greedyq.problems.graph import Graph
from greedyq.problems.kernels.arrays import Reals

MAX_PLACED_NODES, _MOST_EDGES = 500, 5000  # where positions have to be found
_MOST_EVENED = 150
MAX_CITIES = 20_000
LIMITS = f"{MAX_PLACED_NODES} nodes and {_MOST_EDGES:,} edges, or {MAX_CITIES:,} cities with coordinates"


def of_graph(graph: Graph) -> Layout | None:
    """One component at a time, with the components in rows from the largest down."""
    if graph.size > MAX_PLACED_NODES or graph.edge_count > _MOST_EDGES:
        return None
    drawn = nx.empty_graph(graph.size)
    drawn.add_edges_from(graph.edges.tolist())
    points, x, y, height = np.zeros((graph.size, 2)), 0.0, 0.0, 0.0
    for nodes in sorted(map(sorted, nx.connected_components(drawn)), key=len, reverse=True):
        side = len(nodes) ** 0.5
        if x and x + side > 1.4 * graph.size**0.5:
            x, y, height = 0.0, y - height, 0.0
        points[nodes] = 0.42 * side * _component(drawn.subgraph(nodes), nodes) + np.array([x + side / 2, y - side / 2])
        x, height = x + side, max(height, side)
    return Layout(points, graph.edges)


def _component(graph: nx.Graph, nodes: list[int]) -> Reals:
    """Within -1 and 1, with the long way across. Kamada and Kawai's layout is the more even, and the slower."""
    placed = nx.spring_layout(graph, iterations=100, seed=0)
    if 2 < len(nodes) <= _MOST_EVENED:
        placed = nx.kamada_kawai_layout(graph, pos=placed)
    points = np.array([placed[node] for node in nodes])
    points = points @ np.linalg.eigh(points.T @ points)[1][:, ::-1]
    return points / (np.abs(points).max() or 1.0)
