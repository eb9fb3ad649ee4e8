"""The cost matrices that routing services return: OSRM, Mapbox, openrouteservice, GraphHopper, Valhalla and Google."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from greedyq.problems.errors import InputError, quoted
from greedyq.problems.formats import wrong_problem
from greedyq.problems.orders import Orders
from greedyq.problems.readers import columns, numbers
from greedyq.problems.readers.json_graph import as_matrix
from greedyq.problems.readers.json_orders import orders_of
from greedyq.problems.readers.json_values import as_list, require_types
from greedyq.problems.readers.labels import typed_labels
from greedyq.problems.readers.options import ReadOptions
from greedyq.problems.source import Source, numbered

Rows = list[list[Any]]

# The fields that hold a measure, and the name by which `weight=` chooses it.
_MATRICES = {"durations": "duration", "times": "duration", "distances": "distance", "weights": "weight"}
_MATRICES |= {"distance_matrix": "distance", "time_matrix": "duration", "duration_matrix": "duration"}
_ENTRIES = {"duration": "duration", "time": "duration", "distance": "distance", "distanceMeters": "distance"}
_ENTRIES |= {name: name for name in ("duration_in_traffic", "staticDuration")}
_NAMES = "names", "labels", "nodes", "cities"
_ORDER_LISTS = {"time_windows": "windows"} | {name: name for name in ("demands", "windows", "service_times")}
_KNOWN = {*_MATRICES, *_NAMES, "sources_to_targets", "sources", "destinations", "targets"}
_KNOWN |= {"code", "metadata", "info", "units"}


def read_reply(document: Any, options: ReadOptions) -> Source | None:
    """Read a routing service's matrix, or return None if the document is not one."""
    if isinstance(document, list):
        if not any(isinstance(item, dict) and {"originIndex", "destinationIndex"} & set(item) for item in document[:3]):
            return None
        return _chosen("google_route_matrix", _by_measure(_indexed(document, options)), [], options)
    if "origin_addresses" in document:
        _require_success(document.get("status", "OK"), document.get("error_message"))
        _require_same(document["origin_addresses"], document.get("destination_addresses"), lambda address: address)
        rows = as_list(document.get("rows"), "rows")
        require_types(rows, {dict}, "an object", lambda at: f"rows[{at}]")
        measures = _by_measure([row.get("elements") for row in rows])
        return _chosen("google_distance_matrix", measures, document["origin_addresses"], options)
    if isinstance(document.get("code"), str) and ("message" in document or document["code"] == "Ok"):
        _require_success(document["code"], document.get("message"))
        if "routes" in document or "trips" in document:
            raise InputError("this is a route from OSRM, and not the matrix that its table service returns")
    if isinstance(entries := document.get("sources_to_targets"), list):
        measures = _by_measure(entries)
    else:
        fields = entries if isinstance(entries, dict) else document
        measures = {
            measure: matrix
            for field, measure in _MATRICES.items()
            if isinstance(matrix := fields.get(field), list) and matrix and isinstance(matrix[0], list)
        }
    if not measures or {"matrix", "points", "edges"} & set(document):  # a request's `graph` may have `durations`
        return None
    origins = document.get("sources") or []
    if destinations := document.get("destinations", document.get("targets")):
        _require_same(origins or destinations, destinations, _location)
    names = [place.get("name") if isinstance(place, dict) else None for place in as_list(origins, "sources")]
    given = next((document[field] for field in _NAMES if field in document), names)
    source = _chosen("osrm" if "code" in document else "routing_matrix", measures, given, options)
    unused = [field for field in document if field not in _KNOWN]
    if source.orders is not None:  # the user may have added these to the reply
        added = {_ORDER_LISTS[field]: document[field] for field in unused if field in _ORDER_LISTS}
        orders = orders_of(added, source, len(source.labels), source.orders.durations)
        is_reply = any(field in document for field in ("code", "sources_to_targets", "metadata", "info"))
        source.orders = replace(orders, minutes_per_duration=source.orders.minutes_per_duration if is_reply else None)
        unused = [field for field in unused if field not in _ORDER_LISTS]
    source.warnings += columns.unused_warnings("Field", unused, options)
    return source


def _location(place: Any) -> Any:
    return [place.get(field) for field in ("location", "lat", "lon")] if isinstance(place, dict) else place


def _require_success(status: Any, message: Any) -> None:
    if str(status).upper() != "OK":
        raise InputError(f"the routing service returned the error {quoted(status)}, with the message {quoted(message)}")


def _require_same(origins: Any, destinations: Any, identity: Callable[[Any], Any]) -> None:
    if list(map(identity, as_list(origins, "origins"))) != list(map(identity, as_list(destinations, "destinations"))):
        raise InputError("a tour needs a matrix whose origins and destinations are the same places, in the same order")


def _indexed(entries: list[Any], options: ReadOptions) -> Rows:
    """Arrange the entries of Google's route matrix, which come in any order and leave out an index of 0."""
    require_types(entries, {dict}, "an object", lambda at: f"entry {at + 1}")
    ends = [entry.get(field, 0) for entry in entries for field in ("originIndex", "destinationIndex")]
    require_types(ends, {int}, "an index", lambda at: f"entry {at // 2 + 1}")
    options.limits.check_matrix(size := max(ends) + 1)
    by_pair = dict(zip(zip(ends[::2], ends[1::2], strict=True), entries, strict=True))
    if min(ends) < 0 or len(by_pair) < len(entries) or sum(u != v for u, v in by_pair) != size * (size - 1):
        raise InputError(f"the route matrix must have one entry for each pair of its {size:,} places")
    for entry in entries:  # a distance of 0 is left out too
        if entry.get("duration") == "0s" and any("distanceMeters" in other for other in entries[: size + 1]):
            entry.setdefault("distanceMeters", 0)
    return [[by_pair.get((u, v), {}) for v in range(size)] for u in range(size)]


def _by_measure(rows: Rows) -> dict[str, Rows]:
    """Split a matrix of objects into a matrix for each measure, with None where there is no route."""
    require_types(rows, {list}, "a list", lambda at: f"row {at + 1}")
    entries = [entry for row in rows for entry in row]
    require_types(entries, {dict}, "an object", lambda at: f"entry {at + 1}")
    present = [field for field in _ENTRIES if any(field in entry for entry in entries)]
    return {_ENTRIES[field]: [[_value(entry, field) for entry in row] for row in rows] for field in present}


def _value(entry: dict[str, Any], field: str) -> Any:
    status = entry.get("status") or "OK"
    if status.get("code") if isinstance(status, dict) else status not in ("OK", "ZERO_RESULTS"):
        raise InputError(f"an element of the reply failed, with the status {quoted(status)}: ask the service again")
    if entry.get("condition") == "ROUTE_NOT_FOUND":
        return None
    value = entry.get(field)
    if isinstance(value, str):  # a duration such as "160s"
        return numbers.parse([value.removesuffix("s")], lambda _: field).item()
    return value.get("value") if isinstance(value, dict) else value


def _chosen(name: str, measures: dict[str, Rows], names: Any, options: ReadOptions) -> Source:
    """Take the measure that `weight=` names, or the only one."""
    if not options.problem.formats.takes_places:
        raise InputError(wrong_problem(options.problem.name, options.problem.formats, "a matrix"))
    if not measures:
        raise InputError("the reply has no distances and no durations")
    wanted = options.columns.get("weight", next(iter(measures)) if len(measures) == 1 else "").strip()
    if (measure := (_MATRICES | _ENTRIES).get(wanted, wanted.lower())) not in measures:
        raise InputError(f"choose the measure to minimize: set {' or '.join(f'weight={one}' for one in measures)}")
    matrix = as_matrix(measures[measure], measure, options)
    source = Source(numbered(len(matrix), 0), matrix=matrix, format=name, columns={"weight": measure})
    if len(names := as_list(names, "names")) == len(matrix) and any(names):
        texts = ["" if label is None else str(label) for label in names]
        if all(texts) and len(set(texts)) == len(texts):
            source.labels = typed_labels(texts)
        else:
            source.attributes["name"] = np.array(texts, object)
            source.warnings.append("Some places' names are missing or repeated, so the places are numbered from 0.")
    elif any(names):
        raise InputError(f"there are {len(names):,} names for the {len(matrix):,} rows of the matrix")
    unused = [other for other in measures if other != measure]
    if options.problem.formats.takes_orders:
        source.orders = Orders(minutes_per_duration=1 / 60 if "duration" in measures else None)  # services give seconds
        if "duration" in unused:
            source.orders.durations = as_matrix(measures["duration"], "duration", options)
            unused.remove("duration")
    source.warnings += columns.unused_warnings("Measure", unused, options)
    return source
