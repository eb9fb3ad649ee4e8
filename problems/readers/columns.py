"""Assigns roles, such as source, target, weight or latitude, to the columns of a table."""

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

# Common names of an edge list's source and target columns, in the form that `_normalize` returns.
_ENDPOINT_NAMES = (
    *("source target", "from to", "src dst", "src dest", "origin destination", "source destination", "u v", "i j"),
    *("node1 node2", "nodea nodeb", "fromnode tonode", "fromnodeid tonodeid", "fromid toid", "sourceid targetid"),
    *("id1 id2", "city1 city2", "start end", "tail head"),
)
_USUAL_NAMES = {
    "weight": ("weight", "cost", "distance", "length", "dist", "value", "w"),
    "node_weight": ("weight", "cost"),
    "label": ("name", "label", "city", "id", "place", "location", "node", "stop"),
    "latitude": ("latitude", "lat"),
    "longitude": ("longitude", "lon", "lng", "long"),
    **{axis: (axis, f"{axis}coord", f"{axis}coordinate") for axis in "xyz"},
}


@dataclass
class ColumnRoles:
    """What kind of table this is, and which column has each role."""

    kind: Kind
    columns: dict[str, int] = field(default_factory=dict)  # role -> column index
    header: Row | None = None
    unused: list[int] = field(default_factory=list)  # columns of a matrix that hold neither labels nor costs
    warnings: list[str] = field(default_factory=list)


def _normalize(name: str) -> str:
    """Drop letter case, punctuation, spaces and a unit in brackets: `Distance (km)` becomes `distance`."""
    return re.sub(r"[(\[].*|[\W_]", "", name.casefold())


def find(names: Sequence[str], role: str, options: ReadOptions, usual: Sequence[str] = ()) -> int | None:
    """Return the index in `names` of the column for `role`, or None. Raise `InputError` if several match.

    The name that the user chose is matched if there is one, and otherwise the role's usual names.
    """
    if role in options.columns:
        chosen = options.columns[role].strip()
        matches = [at for at, name in enumerate(names) if name == chosen] or [
            at for at, name in enumerate(names) if name.casefold() == chosen.casefold()
        ]
    else:
        usual, normalized = usual or _USUAL_NAMES[role], list(map(_normalize, names))
        present = [name for name in usual if name in normalized]
        # Two usual names are ambiguous, except that any label column will do and `weight` beats its synonyms.
        candidates = present[:1] if role == "label" or present[:1] == ["weight"] else present
        matches = [at for at, name in enumerate(normalized) if name in candidates]
    if len(matches) > 1:
        one, other = (quoted(names[at]) for at in matches[:2])
        raise InputError(f"both {one} and {other} could be the {role}; set {role}= to one, or rename the other")
    return matches[0] if matches else None


def _find_all(names: Sequence[str], options: ReadOptions, **usual: Sequence[str]) -> dict[str, int] | None:
    """Return a distinct column for each role in `usual`, or None. An empty value means the role's default names."""
    normalized = set(map(_normalize, names))
    if not all(role in options.columns or normalized & set(usual[role] or _USUAL_NAMES[role]) for role in usual):
        return None
    found = {role: at for role in usual if (at := find(names, role, options, usual[role])) is not None}
    return found if len(set(found.values())) == len(usual) else None


def _find_optional(names: Sequence[str], options: ReadOptions, *roles: str) -> dict[str, int]:
    return {role: at for role in roles if (at := find(names, role, options)) is not None}


def coordinates(names: Sequence[str], options: ReadOptions) -> dict[str, int] | None:
    geographic = None if "x" in options.columns else _find_all(names, options, latitude=(), longitude=())
    planar = None if "latitude" in options.columns else _find_all(names, options, x=(), y=())
    if geographic and planar:
        raise InputError(
            "there are both x, y and latitude, longitude; choose with x= and y=, or latitude= and longitude="
        )
    return geographic or (planar and planar | _find_optional(names, options, "z"))


def roles_from_header(header: Row, options: ReadOptions) -> ColumnRoles | None:
    """Return the roles that a header row names, by usual names or the user's. Return None if it names too few."""
    if options.format not in ("points", "matrix"):
        for source, target in map(str.split, _ENDPOINT_NAMES):
            if ends := _find_all(header, options, source=[source], target=[target]):
                weight = _find_optional(header, options, "weight") if options.problem.formats.takes_edge_weights else {}
                return ColumnRoles("edge_list", ends | weight, header)
    wants_points = options.format not in ("edge_list", "matrix") and options.problem.formats.takes_places
    if wants_points and (axes := coordinates(header, options)):
        return ColumnRoles("points", _find_optional(header, options, "label") | axes, header)
    return None


def matrix_roles(rows: list[Row], options: ReadOptions) -> ColumnRoles | None:
    """Return the roles of a cost matrix, or None if the table is not one.

    A matrix is recognised by row labels that match its column names, or by a zero or blank diagonal.
    """
    if not options.problem.formats.takes_places or options.format in ("edge_list", "points"):
        return None
    first = rows[0]
    if roles := _labelled_matrix_roles(rows, options):
        return roles
    has_header = options.header if options.header is not None else not any(map(looks_numeric, first))
    body = rows[1:] if has_header else rows
    zero_diagonal = len(body) > 1 and all(
        row < len(first) and (re.fullmatch(r"[-0.,]*", cell) if at == row else looks_numeric(cell))
        for row, cells in enumerate(body)
        for at, cell in enumerate(cells)
    )
    if options.format == "matrix" or (zero_diagonal and len(first) > 3):
        return ColumnRoles("matrix", header=first if has_header else None)
    if zero_diagonal and len(first) == len(body):
        raise InputError(
            "the table is too small to tell what it holds; set format=matrix, format=points or format=edge_list"
        )
    return None


def _labelled_matrix_roles(rows: list[Row], options: ReadOptions) -> ColumnRoles | None:
    """Look for a label column: one in which most rows, and at least two, repeat a name from the header."""
    header, body = rows[0], rows[1:]
    if body and len(body[0]) == len(header) + 1 and header[0]:
        header = ["", *header]  # R leaves out the corner cell
    names = set(folded(header)) - {""}
    for at in range(min(len(header), len(body[0]) if body else 0)):
        # An unlabelled symmetric matrix repeats its first row in its first column too, but its corner is a number.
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


def roles_by_position(rows: list[Row], spaced: bool, options: ReadOptions) -> ColumnRoles:
    """Assign roles by column order, in a table of two or three columns that have no recognised names."""
    header = rows[0] if _starts_with_header(rows, spaced, options) else None
    body = rows[1:] if header else rows
    if not body:
        raise InputError("the table has a header but no rows: it is empty")
    width = len(rows[0])
    kind = options.format if options.format in ("edge_list", "points") else _guess_kind(body, width, options)
    if kind == "points":
        if width not in (2, 3):
            raise InputError(
                f"no columns are named x and y, or latitude and longitude; set x= and y= among {_quoted_cells(rows[0])}"
            )
        roles = ColumnRoles("points", dict(zip(("label", "x", "y")[3 - width :], range(width), strict=True)), header)
        roles.warnings.append("No column is named as a coordinate, so the last two were read as x and y on a plane.")
        return roles
    not_edges = header and ("weight" in map(_normalize, header[:2]) or (width > 2 and not looks_numeric(body[0][-1])))
    if width not in (2, 3) or not_edges:
        raise InputError(
            f"the format is not recognised, and no columns are named source and target among {_quoted_cells(rows[0])}; "
            "set format=, or name the columns in a header and set source= and target="
        )
    roles = ColumnRoles("edge_list", dict(zip(("source", "target", "weight"), range(width), strict=False)), header)
    if header:
        roles.warnings.append(f"The first row was read as a header, and the columns as {', '.join(roles.columns)}.")
    return roles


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
    raise InputError(
        f"the first row, {_quoted_cells(first)}, could be a header or an edge; set header=true or header=false"
    )


def _guess_kind(body: list[Row], width: int, options: ReadOptions) -> Kind:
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


def _quoted_cells(row: Row) -> str:
    return ", ".join(map(quoted, row[:12]))
