"""Where to draw the cities."""

import numpy as np

from greedyq.problems.base import Layout
from greedyq.problems.common.cities import Cities
from greedyq.problems.common.drawing import MAX_CITIES, MAX_PLACED_NODES
from greedyq.problems.kernels.arrays import indices


def of_cities(cities: Cities) -> Layout | None:
    """Place the cities in the plane, or return None if there are too many to draw.

    Latitudes and longitudes get an equirectangular projection, other points keep their first two coordinates, and a
    cost matrix is embedded by classical multidimensional scaling.
    """
    if cities.size > (MAX_PLACED_NODES if cities.metric == "matrix" else MAX_CITIES):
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
