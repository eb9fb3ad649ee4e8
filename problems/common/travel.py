"""The costs of travel between an input's places, from points, a matrix or roads."""

from collections.abc import Iterable

import numpy as np

from greedyq.problems.common import roads, shortest_paths
from greedyq.problems.common.building import known_nodes
from greedyq.problems.common.cities import Cities
from greedyq.problems.common.roads import Route
from greedyq.problems.common.shortest_paths import RoadNetwork
from greedyq.problems.errors import InputError, quoted
from greedyq.problems.kernels.arrays import Indices, Reals, indices, reals
from greedyq.problems.limits import Limits
from greedyq.problems.source import Label, Source


def visited(source: Source, labels: list[Label], ends: Iterable[int | None]) -> Indices:
    """The nodes of `visit`, each once, with the `ends` among them."""
    visit = known_nodes(source, "visit", labels).tolist()
    if repeats := len(visit) - len(set(visit)):
        source.warnings.append(f"Stops that `visit` repeats ({repeats:,}) are visited once.")
    return indices([node for node in dict.fromkeys([*visit, *ends]) if node is not None])


def cities_of(source: Source, stops: Indices | None, route: Route, limits: Limits) -> Cities | RoadNetwork:
    """With `stops`, the result and the source have only those, and the ends in `route` are positions among them."""
    if source.points is None:
        return roads.cities_of(source, stops, route, limits)
    _check_points(source, source.points)
    points = source.points
    if stops is not None:
        points = points[stops]
        source.keep_only(stops, indices([]))
    return Cities(source.metric, reals(points), route.start, route.end, bool(route.closed))


def walk(cities: Cities, legs: Indices, first: int) -> Indices:
    """Every node that consecutive legs on roads pass through. Those from `cities.size` upwards are junctions."""
    assert cities.via is not None
    if cities.paths is None:
        return shortest_paths.expand(cities.via, legs)
    return shortest_paths.follow(cities.via, cities.paths, first, legs)


def _check_points(source: Source, points: Reals) -> None:
    if source.metric != "haversine":
        return
    if points.shape[1] != 2:
        raise InputError("haversine needs points of two coordinates, [latitude, longitude]")
    for axis, (name, limit) in enumerate((("latitude", 90), ("longitude", 360))):
        if (outside := np.abs(points[:, axis]) > limit).any():
            city = int(outside.argmax())
            raise InputError(
                f"city {quoted(source.label(city))} has {name} {points[city, axis]:g}, beyond ±{limit} degrees: "
                "are latitude and longitude swapped?"
            )
    if len(points) > 1 and (at_zero := ~points.any(axis=1)).any():
        source.warnings.append(
            f"{quoted(source.label(int(at_zero.argmax())))} is at latitude 0, longitude 0, in the Atlantic Ocean. "
            "That is often written for a place that could not be found."
        )
