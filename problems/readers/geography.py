"""Places on a map: GeoJSON, GPX and KML. Each becomes a table of latitudes, longitudes and the places' properties."""

from collections import Counter
from dataclasses import replace
from typing import Any

from greedyq.problems.errors import InputError
from greedyq.problems.formats import wrong_problem
from greedyq.problems.readers import columns
from greedyq.problems.readers.json_values import as_list, require_types
from greedyq.problems.readers.markup import elements
from greedyq.problems.readers.options import ReadOptions
from greedyq.problems.readers.places import read_places
from greedyq.problems.readers.statements import in_degrees
from greedyq.problems.readers.table import Table
from greedyq.problems.source import Source

GEOJSON_TYPES = "FeatureCollection", "Feature", "GeometryCollection", "Point", "MultiPoint", "LineString", "Polygon"


def read_geojson(document: dict[str, Any], options: ReadOptions) -> Source:
    crs = document.get("crs")
    if isinstance(crs, dict) and isinstance(named := crs.get("properties"), dict):
        crs = named.get("name", named.get("code", crs))
    axes = ("longitude", "latitude") if not crs or in_degrees(crs) else ("x", "y")
    features = as_list(document.get("features", document.get("geometries", [document])), "features")
    require_types(features, {dict}, "an object", lambda at: f"features[{at}]")
    places, skipped = [], Counter[str]()
    for at, feature in enumerate(features):
        geometry, properties = feature.get("geometry", feature) or {}, feature.get("properties") or {}
        require_types([geometry, properties], {dict}, "an object", lambda _: f"features[{at}]")  # noqa: B023
        if (kind := geometry.get("type", "empty")) not in ("Point", "MultiPoint"):
            skipped[str(kind)] += 1
            continue
        positions = as_list(geometry.get("coordinates"), f"features[{at}].geometry.coordinates")
        for position in [positions] if kind == "Point" else positions:
            if not isinstance(position, list) or len(position) < 2:
                raise InputError(f"features[{at}]: a position needs a longitude and a latitude")
            own_id = {"id": feature["id"]} if "id" in feature else {}
            places.append(own_id | properties | dict(zip(axes, position, strict=False)))
    return _from_places("GeoJSON", places, skipped, options, "x" in axes)


def read_gpx(data: bytes, options: ReadOptions) -> Source:
    """Read the waypoints or, in a file that has none, the points of its routes or else of its tracks."""
    found: dict[str, list[dict[str, Any]]] = {"wpt": [], "rtept": [], "trkpt": []}
    for tag, element in elements(data, options.limits):
        if tag in found:
            properties = {child.tag: child.text.strip() for child in element if child.text and not len(child)}
            found[tag].append(properties | {"latitude": element.get("lat"), "longitude": element.get("lon")})
            options.limits.check(nodes=len(found[tag]))
            element.clear()
    used = next((tag for tag, places in found.items() if places), "wpt")
    skipped = Counter({tag: len(places) for tag, places in found.items() if places and tag != used})
    return _from_places("GPX", found[used], skipped, options)


def read_kml(data: bytes, options: ReadOptions) -> Source:
    places, skipped = [], Counter[str]()
    for tag, element in elements(data, options.limits):
        if tag != "Placemark":
            continue
        properties = {name: element.findtext(name) for name in ("name", "description", "address")}
        properties |= {item.get("name", ""): item.findtext("value") for item in element.iter("Data")}
        properties |= {item.get("name", ""): item.text for item in element.iter("SimpleData")}
        positions = [point.findtext("coordinates", "").split(",") for point in element.iter("Point")]
        places += [properties | dict(zip(("longitude", "latitude"), [*at, ""], strict=False)) for at in positions]
        skipped.update(() if positions else ["Placemark without a Point"])
        options.limits.check(nodes=len(places))
        element.clear()
    return _from_places("KML", places, skipped, options)


def _from_places(
    title: str, places: list[dict[str, Any]], skipped: Counter[str], options: ReadOptions, is_plane: bool = False
) -> Source:
    others = ", ".join(f"{count:,} of {columns.listed([kind])}" for kind, count in skipped.most_common(5))
    if not places:
        raise InputError(f"the {title} has no points{f', only {others}' * bool(others)}: only points are read from it")
    if not options.problem.formats.takes_places:
        raise InputError(f"this is {title}: {wrong_problem(options.problem.name, options.problem.formats, 'points')}")
    table = Table.of_records(places, lambda at: f"point {at + 1}")
    if options.seen:
        options.seen.tables.append(table)
    axes = ("x", "y") if is_plane else ("latitude", "longitude")
    source = read_places(table, {axis: table.names.index(axis) for axis in axes}, options)
    source.warnings += [f"Only points are stops, so these were not used: {others}."] * bool(others)
    return replace(source, format=title.lower())
