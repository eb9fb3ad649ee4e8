"""A plan as a CVRPLIB solution and as GeoJSON. Each function takes an ended job."""

import json
from typing import Any

from greedyq.problems.errors import InputError


def cvrplib_solution(job: Any) -> str:
    """CVRPLIB numbers the depot 0, although its instances number it 1."""
    depots = {route.start for route in job.best.routes or ()} or {int(job.input.format == "vrplib")}
    stops = [stop for route in job.solution for stop in route]
    if depots not in ({0}, {1}) or not all(isinstance(stop, int) and stop > min(depots) for stop in stops):
        raise InputError("a .sol file needs one depot, numbered 0 or 1, and stops with higher numbers")
    (depot,) = depots
    lines = [" ".join(str(stop - depot) for stop in route) for route in job.solution]
    return "".join(f"Route #{number}: {line}\n" for number, line in enumerate(lines, 1)) + f"Cost {job.objective}\n"


def geojson(job: Any) -> str:
    """A line for each route, and a point for each stop, served or not."""
    best = job.best
    if best.routes is None or job.input.costs == "matrix":
        raise InputError("a .geojson file needs up to 20,000 stops with coordinates")
    own_columns = iter(best.stops or ())
    features = []
    for number, route in enumerate(best.routes, 1):
        totals = route.model_dump(exclude={"stops", "points", "walk"})
        features.append(_feature("LineString", route.points, {"route": number, **totals}))
        for position, (visit, point) in enumerate(zip(route.stops, route.points[1:], strict=False), 1):
            found = {"route": number, "vehicle": route.vehicle, "position": position, **visit.model_dump()}
            features.append(_point(point, found, next(own_columns, {})))
    for left in best.unserved:
        features.append(_point(left.point, {"stop": left.stop, "unserved": left.reason}, next(own_columns, {})))
    return json.dumps({"type": "FeatureCollection", "features": features}, ensure_ascii=False, default=str) + "\n"


def _point(coordinates: list[float], found: dict[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    own = {f"{name} (input)" if name in found else name: cell for name, cell in own.items()}
    return _feature("Point", coordinates, found | own)


def _feature(kind: str, coordinates: list[Any], properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "Feature", "geometry": {"type": kind, "coordinates": coordinates}, "properties": properties}
