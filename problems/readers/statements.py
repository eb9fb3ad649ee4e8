"""What a comment, a field or an attribute states about a whole input: its direction, offset or coordinate system."""

import contextlib
import re
from collections.abc import Mapping
from typing import Any

from greedyq.problems.errors import InputError, quoted
from greedyq.problems.readers import columns, numbers
from greedyq.problems.readers.directions import WHO_FOLLOWS
from greedyq.problems.readers.options import ReadOptions
from greedyq.problems.readers.quadratic import require_vartype
from greedyq.problems.readers.table import as_text
from greedyq.problems.source import Source

CRS_NAMES = "crs", "srid", "srs", "epsg", "coordinatesystem", "projection"
OFFSET_NAMES = "offset", "objectiveoffset", "constant"

_COMMENTS = re.compile(rb"(?:\s*+(?:[#%]|[cp] )[^\n]*+)*+")
_LAST_COMMENTS = re.compile(rb"(?:\n[#%] [^\n]*+\s*?)++\s*\Z")
_OFFSET_WORD = r"(?:offset|const(?:ant)?|energy[ _]shift)(?![a-z])"
_MENTIONED_OFFSET = re.compile(rf"(?i){_OFFSET_WORD}[^\d\n,;]{{0,20}}\d")
_OFFSET = re.compile(
    r"(?im)(?:(?:^|[^\w ]|\d|\b(?:c|objective|energy|constant|qubo|ising|with|the|and|plus))[ _]*)"
    rf"{_OFFSET_WORD}(?: term| is)?[ :=]*([-+\u2212]?[\d.]*\d(?:e[-+]?\d+)?)(?![,/.]\d|\w)"
)
_OTHER_SENSE = re.compile(r"(?i:\bmaximi[sz])|\b[HE](\(\w\))? *= *[-\u2212] *\\?(?i:sum|\u2211|\u03a3|J)")
_VARTYPE = re.compile(r"(?i)\bvartype *[:=] *(\w+)")
_CRS = re.compile(r"(?i)\b(?:epsg|srid)[ :=]*(\d+)|\b(wgs ?84)\b(?! */|.*utm)")
_FOLLOWS = re.compile(r"(?i)(?<!as )\bfollow(s|ers?)\b")
# One of the groups matches if the graph is undirected.
_DIRECTION = re.compile(r"(?i)\b(un|non-?|not )?directed\b(?! by)([ :=]*(?:false|no|0)\b)?|\A% *(?:asym|(sym))\b")


def honour(source: Source, stated: Mapping[str, Any], options: ReadOptions) -> None:
    """Apply those of the named values that are an offset or a coordinate system."""
    for name, value in stated.items():
        if columns.key(name) in OFFSET_NAMES and options.problem.formats.takes_terms:
            source.offset += numbers.parse([as_text(value)], quoted(name).format).item()
        is_plane = source.points is not None and source.metric == "euclidean" and options.metric is None
        if columns.key(name) in CRS_NAMES and is_plane and in_degrees(value):
            source.points, source.metric = source.points[:, 1::-1], "haversine"  # type: ignore[index]
            source.warnings.append("The coordinates are in degrees, so x was read as the longitude.")


def honour_comments(source: Source, data: bytes, options: ReadOptions) -> None:
    """Apply what the comments above or below a file's data state, as those of SNAP, KONECT and QOBLIB do."""
    found = _COMMENTS.match(data, 0, 65536), _LAST_COMMENTS.search(data[-1000:])
    top, last = (comments[0].decode(errors="ignore").strip() if comments else "" for comments in found)
    honour_text(source, f"{top}\n{last}", options)


def honour_text(source: Source, text: str, options: ReadOptions) -> None:
    if vartype := _VARTYPE.search(text):
        require_vartype(vartype[1].upper(), "a dimod model", options)
    if options.problem.formats.takes_terms:
        _honour_objective(source, text, options)
    if source.members is not None and re.search(r"(?i)\bcovered (at least )?(twice|([2-9]|two|three) times)", text):
        raise InputError("a comment says how often an element must be covered, but each is covered once")
    if crs := _CRS.search(text):
        honour(source, {"crs": crs[1] or "4326"}, options)
    if source.edges is None:
        return
    if re.match(r"% *bip\b", text):
        raise InputError("`% bip` says that each column numbers its own nodes: give the two sides different labels")
    if not options.problem.formats.takes_direction or source.directed is not None:
        return
    if options.problem.formats.takes_probabilities and _FOLLOWS.search(text) and "source" not in options.columns:
        raise InputError(f"a comment says who follows whom, and {WHO_FOLLOWS}")
    said = {not any(found.groups()) for found in _DIRECTION.finditer(text)}
    if len(said) > 1 and options.directed is None:
        raise InputError("the comments call the graph both directed and undirected; set directed=true or false")
    source.directed = said.pop() if said else None


def _honour_objective(source: Source, text: str, options: ReadOptions) -> None:
    if _OTHER_SENSE.search(text):
        raise InputError(
            "a comment speaks of maximizing or of a negated sum, but the sum of the terms is minimized: "
            "negate them if need be, and remove the comment"
        )
    offsets = _OFFSET.findall(text)
    if len(set(offsets)) > 1 or len(_MENTIONED_OFFSET.findall(text)) > len(offsets):
        raise InputError("a comment may state an offset, but is not understood: write one like `offset -1.5`, or none")
    if offsets:
        honour(source, {"offset": offsets[0]}, options)


def in_degrees(crs: Any) -> bool:
    """Whether a coordinate system, given by its name or its EPSG code, has latitudes and longitudes."""
    from pyproj import CRS, exceptions  # imported late, because it is slow to import and few inputs need it

    name = as_text(crs)
    if not re.search(r"init=(?!epsg:)|file=|grids=", name):  # with these, PROJ opens files
        with contextlib.suppress(exceptions.CRSError, UnicodeError):
            return CRS.from_user_input(f"EPSG:{name}" if name.isdecimal() else name).is_geographic
    raise InputError(f"the coordinate system {quoted(crs)} is not known: give its EPSG code, such as EPSG:4326")
