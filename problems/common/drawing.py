"""Computes drawing positions for a graph that has no coordinates, and holds the size limits for all drawings."""

import numpy as np

from greedyq.problems.base import Layout
from greedyq.problems.graph import Graph
from greedyq.problems.kernels.arrays import Reals
from greedyq.problems.libraries import nx

MAX_PLACED_NODES = 500  # in an instance without coordinates, whose positions must be computed
_MAX_EDGES = 5000  # in a graph whose positions must be computed
_MAX_KAMADA_KAWAI_NODES = 150  # in a component; a larger one keeps its spring layout
MAX_CITIES = 20_000  # in an instance that has coordinates
# The limits, worded for the warning that an instance is too large to draw.
LIMITS = f"{MAX_PLACED_NODES} nodes and {_MAX_EDGES:,} edges, or {MAX_CITIES:,} cities with coordinates"


def of_graph(graph: Graph) -> Layout | None:
    """Lay out each component, and arrange them in rows, largest first. Return None if the graph is too large."""
    if graph.size > MAX_PLACED_NODES or graph.edge_count > _MAX_EDGES:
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


def _component(graph: "nx.Graph", nodes: list[int]) -> Reals:
    """Return one component's positions [nodes, 2], between -1 and 1, with its principal axis horizontal.

    The Kamada-Kawai layout spaces nodes more evenly than the spring layout, but is slower, so only small ones get it.
    """
    placed = nx.spring_layout(graph, iterations=100, seed=0)
    if 2 < len(nodes) <= _MAX_KAMADA_KAWAI_NODES:
        placed = nx.kamada_kawai_layout(graph, pos=placed)
    points = np.array([placed[node] for node in nodes])
    points = points @ np.linalg.eigh(points.T @ points)[1][:, ::-1]
    return points / (np.abs(points).max() or 1.0)
