"""Where to draw an instance's nodes."""

from typing import NamedTuple

import networkx as nx
import numpy as np

from greedyq.problems.graph import Graph
from greedyq.problems.kernels.arrays import Indices, Reals, indices
from greedyq.problems.tsp.cities import Cities

_MOST_PLACED, _MOST_EDGES = 500, 5000  # where positions have to be found
_MOST_EVENED = 150
_MOST_CITIES = 20_000
LIMITS = f"{_MOST_PLACED} nodes and {_MOST_EDGES:,} edges, or {_MOST_CITIES:,} cities with coordinates"


class Layout(NamedTuple):
    points: Reals  # [nodes, 2] with y upwards, and after them any elements
    edges: Indices
    trip: bool | None = None  # for a tour: whether it returns to its start


def of_graph(graph: Graph) -> Layout | None:
    """One component at a time, with the components in rows from the largest down."""
    if graph.size > _MOST_PLACED or graph.edge_count > _MOST_EDGES:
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


def of_cities(cities: Cities) -> Layout | None:
    """A map, a view from above, or for a matrix its classical scaling."""
    if cities.size > (_MOST_PLACED if cities.metric == "matrix" else _MOST_CITIES):
        return None
    if cities.metric == "matrix":
        costs = cities.table + cities.table.T
        squares = (costs / (np.abs(costs).max() or 1.0)) ** 2
        values, vectors = np.linalg.eigh(squares - squares.mean(0) - squares.mean(1)[:, None] + squares.mean())
        points = np.pad(vectors[:, :2] * np.sqrt(np.abs(values[:2])), ((0, 0), (0, int(cities.size == 1))))
    elif cities.metric in ("geo", "haversine"):
        latitude, longitude = cities.table.T
        middle = np.degrees(np.angle(np.exp(1j * np.radians(longitude)).sum()))
        east = (longitude - middle + 180) % 360 - 180
        points = np.column_stack([east * np.cos(np.radians(latitude.mean())), latitude])
    else:
        points = cities.table[:, :2]
    return Layout(points, indices([]).reshape(0, 2), cities.closed)
