"""Which columns of a table mean what."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from greedyq.problems.errors import InputError, quoted
from greedyq.problems.readers.labels import folded
from greedyq.problems.readers.numbers import looks_numeric
from greedyq.problems.readers.options import ReadOptions

Kind = Literal["edge_list", "points", "matrix"]
Row = list[str]

_ENDS = (
    *("source target", "from to", "src dst", "src dest", "origin destination", "source destination", "u v", "i j"),
    *("node1 node2", "nodea nodeb", "fromnode tonode", "fromnodeid tonodeid", "fromid toid", "sourceid targetid"),
    *("id1 id2", "city1 city2", "start end", "tail head"),
)
NAMES = {
    "weight": ("weight", "cost", "distance", "length", "dist", "value", "w"),
    "node_weight": ("weight", "cost"),
    "label": ("name", "label", "city", "id", "place", "location", "node", "stop"),
    "latitude": ("latitude", "lat"),
    "longitude": ("longitude", "lon", "lng", "long"),
    **{axis: (axis, f"{axis}coord", f"{axis}coordinate") for axis in "xyz"},
}


@dataclass
class ColumnRoles:
    kind: Kind
    columns: dict[str, int] = field(default_factory=dict)
    header: Row | None = None
    unused: list[int] = field(default_factory=list)  # columns of a matrix that hold no city
    notes: list[str] = field(default_factory=list)


def _plain(name: str) -> str:
    """`Distance (km)` is `distance`."""
    return re.sub(r"[(\[].*|[\W_]", "", name.casefold())


def find(names: Sequence[str], role: str, options: ReadOptions, usual: Sequence[str] = ()) -> int | None:
    """The position of the name that plays a role: the one the user chose, or else the one usual name present."""
    if role in options.columns:
        chosen = options.columns[role].strip()
        matches = [at for at, name in enumerate(names) if name == chosen] or [
            at for at, name in enumerate(names) if name.casefold() == chosen.casefold()
        ]
    else:
        usual, plain = usual or NAMES[role], list(map(_plain, names))
        present = [name for name in usual if name in plain]
        # Any label will do, and nothing competes with a column that is called `weight`.
        rivals = present[:1] if role == "label" or present[:1] == ["weight"] else present
        matches = [at for at, name in enumerate(plain) if name in rivals]
    if len(matches) > 1:
        one, other = (quoted(names[at]) for at in matches[:2])
        raise InputError(f"both {one} and {other} could be the {role}; set {role}= to one, or rename the other")
    return matches[0] if matches else None


def _all(names: Sequence[str], options: ReadOptions, **usual: Sequence[str]) -> dict[str, int] | None:
    """Every one of the roles, or None."""
    plain = set(map(_plain, names))
    if not all(role in options.columns or plain & set(usual[role] or NAMES[role]) for role in usual):
        return None
    found = {role: at for role in usual if (at := find(names, role, options, usual[role])) is not None}
    return found if len(set(found.values())) == len(usual) else None


def _optional(names: Sequence[str], options: ReadOptions, *roles: str) -> dict[str, int]:
    return {role: at for role in roles if (at := find(names, role, options)) is not None}


def coordinates(names: Sequence[str], options: ReadOptions) -> dict[str, int] | None:
    globe = None if "x" in options.columns else _all(names, options, latitude=(), longitude=())
    plane = None if "latitude" in options.columns else _all(names, options, x=(), y=())
    if globe and plane:
        raise InputError(
            "there are both x, y and latitude, longitude; choose with x= and y=, or latitude= and longitude="
        )
    return globe or (plane and plane | _optional(names, options, "z"))


def named_layout(header: Row, options: ReadOptions) -> ColumnRoles | None:
    """What a row says as a header, if it has names that are known or that the user gave."""
    if options.format not in ("points", "matrix"):
        for source, target in map(str.split, _ENDS):
            if ends := _all(header, options, source=[source], target=[target]):
                weight = _optional(header, options, "weight") if options.problem.formats.takes_edge_weights else {}
                return ColumnRoles("edge_list", ends | weight, header)
    wants_points = options.format not in ("edge_list", "matrix") and options.problem.formats.takes_places
    if wants_points and (axes := coordinates(header, options)):
        return ColumnRoles("points", _optional(header, options, "label") | axes, header)
    return None


def matrix_layout(rows: list[Row], options: ReadOptions) -> ColumnRoles | None:
    """A first row that names the columns as the first column names the rows, or numbers with a zero diagonal."""
    if not options.problem.formats.takes_places or options.format in ("edge_list", "points"):
        return None
    first = rows[0]
    if layout := _labelled_matrix(rows, options):
        return layout
    named = options.header if options.header is not None else not any(map(looks_numeric, first))
    body = rows[1:] if named else rows
    hollow = len(body) > 1 and all(
        row < len(first) and (re.fullmatch(r"[-0.,]*", cell) if at == row else looks_numeric(cell))
        for row, cells in enumerate(body)
        for at, cell in enumerate(cells)
    )
    if options.format == "matrix" or (hollow and len(first) > 3):
        return ColumnRoles("matrix", header=first if named else None)
    if hollow and len(first) == len(body):
        raise InputError("so few numbers could be several things; set format=matrix, format=points or format=edge_list")
    return None


def _labelled_matrix(rows: list[Row], options: ReadOptions) -> ColumnRoles | None:
    header, body = rows[0], rows[1:]
    if body and len(body[0]) == len(header) + 1 and header[0]:
        header = ["", *header]  # R leaves out the corner cell
    names = set(folded(header)) - {""}
    for at in range(min(len(header), len(body[0]) if body else 0)):
        # A bare symmetric matrix repeats its first row in its first column too, but its corner is a number.
        if looks_numeric(header[at]) and not options.header:
            continue
        shared = names & set(folded([row[at] for row in body if at < len(row)]))
        if len(shared) < 2 or 2 * len(shared) <= len(body):
            continue
        unused = [
            other
            for other, name in enumerate(folded(header))
            if other != at
            and name not in shared
            and not any(looks_numeric("".join(r[other : other + 1])) for r in body)
        ]
        if len(header) - len(unused) > 2:
            return ColumnRoles("matrix", {"label": at}, header, unused=unused)
    return None


def positional_layout(rows: list[Row], spaced: bool, options: ReadOptions) -> ColumnRoles:
    """Two or three columns with no known names."""
    header = rows[0] if _starts_with_header(rows, spaced, options) else None
    body = rows[1:] if header else rows
    if not body:
        raise InputError("the table has a header but no rows: it is empty")
    width = len(rows[0])
    kind = options.format if options.format in ("edge_list", "points") else _kind(body, width, options)
    if kind == "points":
        if width not in (2, 3):
            raise InputError(
                f"no columns are named x and y, or latitude and longitude; set x= and y= among {_list(rows[0])}"
            )
        layout = ColumnRoles("points", dict(zip(("label", "x", "y")[3 - width :], range(width), strict=True)), header)
        layout.notes.append("No column is named as a coordinate, so the last two were read as x and y on a plane.")
        return layout
    misfit = header and ("weight" in map(_plain, header[:2]) or (width > 2 and not looks_numeric(body[0][-1])))
    if width not in (2, 3) or misfit:
        raise InputError(
            f"the format is not recognised, and no columns are named source and target among {_list(rows[0])}; "
            "set format=, or name the columns in a header and set source= and target="
        )
    layout = ColumnRoles("edge_list", dict(zip(("source", "target", "weight"), range(width), strict=False)), header)
    if header:
        layout.notes.append(f"The first row was read as a header, and the columns as {', '.join(layout.columns)}.")
    return layout


def _starts_with_header(rows: list[Row], spaced: bool, options: ReadOptions) -> bool:
    if options.header is not None:
        return options.header
    first, rest = rows[0], rows[1:]
    if not rest or any(map(looks_numeric, first)):
        return False
    if any(all(at < len(row) and looks_numeric(row[at]) for row in rest) for at in range(len(first))):
        return not set(first) & {cell for row in rest for cell in row}
    if spaced or len(first) != 2 or set(first) & {cell for row in rest for cell in row}:
        return False
    raise InputError(f"the first row, {_list(first)}, could be a header or an edge; set header=true or header=false")


def _kind(body: list[Row], width: int, options: ReadOptions) -> Kind:
    if not options.problem.formats.takes_places or width not in (2, 3):
        return "edge_list"
    if not all(looks_numeric(cell) for row in body for cell in row[width - 2 :]):
        return "edge_list"
    if width == 2 or not all(row[0].isdigit() and row[1].isdigit() for row in body if len(row) > 1):
        return "points"
    if len({row[0] for row in body}) < len(body):
        return "edge_list"
    raise InputError(
        "three numbers in a row could be `id x y` or `from to cost`; set format=points or format=edge_list"
    )


def _list(row: Row) -> str:
    return ", ".join(map(quoted, row[:12]))
