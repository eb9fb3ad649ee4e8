"""A table with a row for each place."""

import re
from functools import partial

import numpy as np

from greedyq.problems.errors import InputError, quoted
from greedyq.problems.kernels.arrays import Reals
from greedyq.problems.readers import columns, numbers, statements
from greedyq.problems.readers.columns import Roles
from greedyq.problems.readers.header import PAIR, WKT_POINT, is_date, is_point
from greedyq.problems.readers.labels import place_labels
from greedyq.problems.readers.options import ReadOptions
from greedyq.problems.readers.order_tables import read_orders
from greedyq.problems.readers.table import Table
from greedyq.problems.source import Source, numbered

_HEMISPHERES = {"latitude": "NS", "longitude": "EW"}
_PAIR_NAME = re.compile("lat.*(lon|lng)|(lon|lng).*lat|coord|location|position|point|gps|geo|xy")
_PART = r"(\d+(?:[.,]\d+)?) *"
_ANGLE = re.compile(
    rf"(-?){_PART}(?:[°º] *(?:{_PART}['\u2032\u2019] *(?:{_PART}(?:[\"\u2033\u201d]|'') *)?)?)?([NSEW]?)"
)


def read_places(table: Table, roles: Roles, options: ReadOptions) -> Source:
    """`roles` has the coordinates, and the label if only its position tells it."""
    options.limits.check(nodes=len(table))
    source = Source(numbered(len(table), 0))
    set_points(source, table, {role: at for role, at in roles.items() if role != "label"}, options)
    order_roles: Roles = {}
    if options.problem.formats.takes_orders:
        source.orders, order_roles = read_orders(table, set(roles.values()), options)
    taken = {*roles.values(), *order_roles.values()}
    if "label" not in roles and (label := _label_column(table, taken, options)) is not None:
        roles = {"label": label} | roles
    if "label" in roles:
        source.labels = place_labels(table.labels([roles["label"]]).ravel(), source.warnings)
    source.columns = {role: table.names[at] for role, at in (roles | order_roles).items()}
    own = [at for at in range(table.width) if at != roles.get("label")]
    source.cells = partial(table.cells, own, source.labels)
    unused = {table.distinct_names[at]: table.values(at) for at in table.unused(roles.values())}
    shown = source.attributes | unused
    source.attributes = {name: shown[name] for name in table.distinct_names if name in shown}
    for name in [name for name in unused if columns.key(name) in statements.CRS_NAMES]:
        statements.honour(source, {name: " and ".join(map(str, set(unused.pop(name).tolist())))}, options)
    if "geometry" in roles and (srid := re.match(r"(?i)SRID=(\d+)", table.sample[0][roles["geometry"]])):
        statements.honour(source, {"srid": srid[1]}, options)
    could_be_degrees = "geometry" in roles and (np.abs(source.points) <= (180, 90)).all()  # type: ignore[arg-type]
    if could_be_degrees and source.metric == "euclidean" and options.metric is None:
        source.warnings.append("The points were read as x and y. If they are in degrees, set metric=haversine.")
    ignored = [name for name in unused if name not in source.columns.values()]
    source.warnings += columns.unused_warnings("Column", ignored, options)
    return source


def point_column(table: Table) -> Roles:
    """Find a column with both coordinates in each cell: as a WKT point, or as two numbers."""
    row = table.sample[0]
    pairs = [at for at, cell in enumerate(row) if PAIR.fullmatch(cell) and ("." in cell or not table.is_numeric(at))]
    named = [at for at in pairs if _PAIR_NAME.search(columns.key(table.names[at]))]
    fractions = [at for at in pairs if row[at].count(".") == 2 and len(pairs) == 1]
    found = [at for at, cell in enumerate(row) if WKT_POINT.fullmatch(cell)] or named or fractions
    return {"geometry": found[0]} if found else {}


def set_points(source: Source, table: Table, axes: Roles, options: ReadOptions) -> None:
    """Give `source` the coordinates in the columns `axes`, as its points and as attributes, and their metric."""
    in_degrees = "latitude" in axes
    if "geometry" in axes:
        points, in_degrees = _points_in_cells(table, axes["geometry"], source.warnings, options)
        source.attributes[table.distinct_names[axes["geometry"]]] = table.values(axes["geometry"])
    else:
        if "latitude" in axes and not all(map(table.is_numeric, axes.values())):
            points = np.column_stack([_degrees(table, at, role, options) for role, at in axes.items()])
        else:
            points = table.numbers(list(axes.values()), options.decimal)
        names = [table.distinct_names[at] for at in axes.values()]
        source.attributes |= zip(names, points.T, strict=True)
        if in_degrees:
            points = points * np.column_stack([_degrees_per_unit(table, at, role) for role, at in axes.items()])
        else:
            _refuse_several_zones(table)
    source.metric = "haversine" if in_degrees else "euclidean"
    if options.metric == "haversine" and not in_degrees and points.shape[1] == 2:
        # On a map x is the longitude, unless the column's own name or the range of y says otherwise.
        x_name = table.names[next(iter(axes.values()))]
        if not {"lat", "latitude"} & set(columns.words(x_name)) and np.abs(points[:, 1]).max() <= 90:
            points = points[:, ::-1]
            source.warnings.append("For metric=haversine, x was read as the longitude and y as the latitude.")
    source.points = points


def _degrees(table: Table, column: int, role: str, options: ReadOptions) -> Reals:
    """Parse angles such as `8.6 W` and `50°6'30"N`. A column with any other cell is read as plain numbers."""
    found = [_ANGLE.fullmatch(cell.strip()) for cell in table.texts([column]).ravel()]
    angles = [one.groups("0") for one in found if one and one[5] in _HEMISPHERES[role] and not (one[1] and one[5])]
    if len(angles) < len(found):
        return table.numbers([column], options.decimal).ravel()
    parts = np.array([[part.replace(",", ".") for part in angle[1:4]] for angle in angles], float)
    signs = [-1 if minus or side in ("S", "W") else 1 for minus, *_, side in angles]
    return signs * (parts @ [1, 1 / 60, 1 / 3600])


def _degrees_per_unit(table: Table, column: int, role: str) -> Reals:
    """Each row's factor: for radians, if the column's name says so, and for a next column of N and S, or E and W."""
    in_radians = re.search(r"(?i)(?<![^\W_])rad(ians?)?(?![^\W_])", table.names[column])
    factors = np.full(len(table), 180 / np.pi if in_radians else 1.0)
    if column + 1 < table.width and set(table.sampled(column + 1)) <= set(_HEMISPHERES[role]):
        is_opposite = table.texts([column + 1]).ravel() == _HEMISPHERES[role][1]
        has_sign = table.frame[column].astype(str).str.contains(r"^-|[SW]$").to_numpy()
        factors[is_opposite & ~has_sign] *= -1
    return factors


def _refuse_several_zones(table: Table) -> None:
    """Eastings and northings start afresh in each UTM zone."""
    is_utm = any({"utm", "easting"} & set(columns.words(name)) for name in table.names)
    for at, name in enumerate(table.names if is_utm else ()):
        if columns.key(name) in ("zone", "utmzone"):
            zones = {re.sub(r"\D", "", cell) for cell in table.texts([at]).ravel()}
            if len(zones) > 1:
                raise InputError(f"{quoted(name)} has several UTM zones: give latitudes and longitudes, or remove it")


def _points_in_cells(table: Table, column: int, warnings: list[str], options: ReadOptions) -> tuple[Reals, bool]:
    """Return the points, and whether they are latitudes and longitudes, in that order."""
    first, name, texts = table.sample[0][column], table.names[column], list[str]()
    pattern = WKT_POINT if WKT_POINT.fullmatch(first) else PAIR
    for row, cell in enumerate(table.texts([column]).ravel()):
        if not (found := pattern.fullmatch(cell.strip())):
            raise InputError(f"{table.place(row)}: {quoted(cell)} is not a point like {quoted(first)}")
        texts += found.groups()
    points = numbers.parse(texts, lambda at: table.place(at // 2)).reshape(-1, 2)
    if order := re.findall("lat|lon|lng", name.casefold() if pattern is PAIR else "")[:1]:
        return points if order == ["lat"] else points[:, ::-1], True
    if pattern is WKT_POINT or "xy" in columns.key(name) or options.metric in ("euclidean", "manhattan"):
        return points, False
    # A map's text has the latitude first, but a list in GeoJSON has it last.
    if first.startswith("[") or "." not in first or (np.abs(points) > (90, 180)).any():
        raise InputError(
            f"{quoted(name)} may start with the latitude, the longitude or x: name it lat_lon, lon_lat or x_y"
        )
    warnings.append(f"{quoted(name)} was read as latitude and longitude. If it is not, name it lon_lat or x_y.")
    return points, True


def _label_column(table: Table, taken: set[int], options: ReadOptions) -> int | None:
    """Return the best column that names each place differently: by its name, or else because it holds text.

    If there is none, return one with a usual name, although it repeats a name or lacks one.
    """
    whole, partly = (
        [at for at in columns.candidates(table.names, "label", options, exact) if at not in taken]
        for exact in (True, False)
    )
    partly.sort(key=lambda at: "name" not in columns.words(table.names[at]))
    rest = [at for at in range(table.width) if at not in taken and not columns.is_limit(table.names[at])]
    text = [
        at
        for at in rest
        if not table.is_numeric(at) and not any(is_date(cell) or is_point(cell) for cell in table.sampled(at))
    ]
    index = [0] if table.header and not table.header[0] and 0 in rest else []
    for at in whole if "label" in options.columns else [*whole, *partly, *text, *index]:
        if table.frame[at].is_unique and not table.blanks(at).any():
            return at
    names = [at for at in [*partly, *text] if 2 * table.frame[at].nunique() > len(table)]
    return next((at for at in [*whole, *names] if not table.is_empty(at)), None)
