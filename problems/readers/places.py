"""A table with a row for each place."""

import re

import numpy as np

from greedyq.problems.errors import InputError, quoted
from greedyq.problems.kernels.arrays import Reals
from greedyq.problems.readers import columns, numbers
from greedyq.problems.readers.columns import Roles
from greedyq.problems.readers.header import WKT_POINT, is_date
from greedyq.problems.readers.labels import distinct_labels
from greedyq.problems.readers.options import ReadOptions
from greedyq.problems.readers.table import Table
from greedyq.problems.source import Source, numbered

_HEMISPHERES = {"latitude": "NS", "longitude": "EW"}
_PART = r"(\d+(?:[.,]\d+)?) *"
_ANGLE = re.compile(
    rf"(-?){_PART}(?:[°º] *(?:{_PART}['\u2032\u2019] *(?:{_PART}(?:[\"\u2033\u201d]|'') *)?)?)?([NSEW]?)"
)


def read_places(table: Table, roles: Roles, options: ReadOptions) -> Source:
    """`roles` has the coordinates, and the label if only its position tells it."""
    options.limits.check(nodes=len(table))
    source = Source(numbered(len(table), 0))
    set_points(source, table, {role: at for role, at in roles.items() if role != "label"}, options)
    if "label" not in roles and (label := _label_column(table, set(roles.values()), options)) is not None:
        roles = {"label": label} | roles
    if "label" in roles:
        source.labels = distinct_labels(table.labels([roles["label"]]).ravel(), table.place)
    source.columns = {role: table.names[at] for role, at in roles.items()}
    others = [at for at in range(table.width) if at != roles.get("label") and not table.is_empty(at)]
    unused = {table.names[at]: table.values(at) for at in others if at not in roles.values()}
    source.attributes = {table.names[at]: (source.attributes | unused)[table.names[at]] for at in others}
    source.warnings += columns.unused_warnings("Column", unused, options)
    return source


def set_points(source: Source, table: Table, axes: Roles, options: ReadOptions) -> None:
    """Give `source` the coordinates in the columns `axes`, as its points and as attributes, and their metric."""
    if "geometry" in axes:
        points = _wkt_points(table, axes["geometry"])
        source.attributes[table.names[axes["geometry"]]] = table.values(axes["geometry"])
        if options.metric is None and (np.abs(points) <= (180, 90)).all():
            source.warnings.append("The points were read as x and y. If they are in degrees, set metric=haversine.")
    else:
        if "latitude" in axes and not all(map(table.is_numeric, axes.values())):
            points = np.column_stack([_degrees(table, at, role, options) for role, at in axes.items()])
        else:
            points = table.numbers(list(axes.values()), options.decimal)
        source.attributes |= {table.names[at]: values for at, values in zip(axes.values(), points.T, strict=True)}
    source.metric = "haversine" if "latitude" in axes else "euclidean"
    if options.metric == "haversine" and "latitude" not in axes and points.shape[1] == 2:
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


def _wkt_points(table: Table, column: int) -> Reals:
    texts: list[str] = []
    for row, cell in enumerate(table.texts([column]).ravel()):
        if not (found := WKT_POINT.fullmatch(cell.strip())):
            raise InputError(f"{table.place(row)}: {quoted(cell)} is not a WKT point")
        texts += found.groups()
    return numbers.parse(texts, lambda at: table.place(at // 2)).reshape(-1, 2)


def _label_column(table: Table, taken: set[int], options: ReadOptions) -> int | None:
    """Return the best column that names each place differently: by its name, or else because it holds text.

    If there is none, return one with a usual name, so that the repeat in it is reported.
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
        if not table.is_numeric(at)
        and not any(is_date(cell) or WKT_POINT.fullmatch(cell) for cell in table.sampled(at))
    ]
    index = [0] if table.header and not table.header[0] and 0 in rest else []
    for at in whole if "label" in options.columns else [*whole, *partly, *text, *index]:
        if table.frame[at].is_unique and not table.blanks(at).any():
            return at
    return next((at for at in whole if not table.is_empty(at)), None)
