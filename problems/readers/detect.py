"""Detects a file's format from its content, and reads it or refuses it by name."""

import re
from collections.abc import Callable
from functools import partial

from greedyq.problems import array_files
from greedyq.problems.errors import InputError, quoted
from greedyq.problems.kernels.collector import collector_paused
from greedyq.problems.readers import networks, statements
from greedyq.problems.readers.bare import read_bare
from greedyq.problems.readers.columns import NO_WEIGHT
from greedyq.problems.readers.counted import read_dimacs, read_gset, read_matrix_market, read_qbsolv
from greedyq.problems.readers.geography import read_gpx, read_kml
from greedyq.problems.readers.graphml import read_graphml
from greedyq.problems.readers.json_files import read_arrays, read_json
from greedyq.problems.readers.metis import read_metis
from greedyq.problems.readers.options import TABLE_KINDS, ReadOptions
from greedyq.problems.readers.or_library import read_or_library
from greedyq.problems.readers.sets_or_graph import read_either
from greedyq.problems.readers.text import as_utf8, unpack
from greedyq.problems.readers.tsplib import read_tsplib
from greedyq.problems.readers.vrplib import read_solomon, read_vrplib
from greedyq.problems.readers.workbook import SIGNATURES, read_workbook
from greedyq.problems.source import Source

Reader = Callable[[bytes, ReadOptions], Source]

_HEAD_BYTES = 65536  # how much of a file the patterns are searched in
_XML = (
    rb"(?s)\A\s*(?:<\?.*?\?>\s*|<!--.*?-->\s*|<!DOCTYPE[^[>]*(?:\[.*?\])?\s*>\s*)*+<(?:\w+:)?"  # up to the root's name
)
_AS_CSV = "export it as CSV"
_THE_TABLE = "send the table itself, as CSV or xlsx"

# Formats that are recognised but not read: the pattern of their first bytes, their name, and what to do instead.
_BINARY = (
    (rb"PAR1[\x00-\x1f]", "a Parquet file", _AS_CSV),
    (rb"ARROW1\0|FEA1\0", "an Arrow or Feather file", _AS_CSV),
    (rb"\x93NUMPY", "a NumPy npy file", "load it, and pass the array to greedyq.solve"),
    (rb"\x80[\x02-\x05]", "a Python pickle", "load it, and pass the object to greedyq.solve"),
    (rb"\x89HDF", "an HDF5 file", _AS_CSV),
    (rb"MATLAB \d\.\d MAT", "a MATLAB file", _AS_CSV),
    (rb"SQLite format 3\0", "an SQLite database or a GeoPackage", "export it as CSV or GeoJSON"),
    (rb"\0\0\x27\x0a", "a shapefile", "export it as GeoJSON"),
    (rb"(?s)\0\0\0.\n\tOSMHeader", "an OpenStreetMap PBF file", "save its roads as GraphML with OSMnx"),
    (rb"BZh\d1AY", "a bzip2 file", "unpack it, or use gzip"),
    (rb"\xfd7zXZ", "an xz file", "unpack it, or use gzip"),
    (rb"\x28\xb5\x2f\xfd", "a Zstandard file", "unpack it, or use gzip"),
    (rb"7z\xbc\xaf|Rar!\x1a|(?s:.{257})ustar[\0 ]", "a 7z, RAR or tar archive", "unpack it, and send one file"),
    (rb"%PDF-", "a PDF file", _THE_TABLE),
    (rb"\x89PNG|\xff\xd8\xff", "a PNG or JPEG image", _THE_TABLE),
    (rb"(?s)GIF8[79]a|RIFF....WEBP|II\*\0|MM\0\*|BM....\0\0\0\0", "a GIF, WebP, TIFF or BMP image", _THE_TABLE),
    (rb"(?s)\0\0\0.ftyp(hei[cx]|mif1|avif)", "a HEIC or AVIF image", _THE_TABLE),
    (rb"(?s)\0\0\0.ftyp|RIFF....(WAVE|AVI )|OggS\0|ID3[\2-\4]|\x1aE\xdf\xa3", "a video or sound file", _THE_TABLE),
)
_TEXT = (
    (rb"(?im)^[ \t]*p[ \t]+w?cnf[ \t]+\d", "a DIMACS CNF formula", "it is for a SAT solver"),
    (
        rb"(?i)\A(?:\s|//[^\n]*|#[^\n]*|/\*(?s:.*?)\*/)*+(strict\s+)?(di)?graph\b\s*(\"[^\"]*\"|\w+)?\s*\{",
        "a Graphviz DOT file",
        "convert it to GML with gv2gml",
    ),
    (rb"(?i)\A\s*33D32945", "a SteinLib STP file", "export its edges as CSV"),
    (rb"(?m)^ROWS\s*\n\s+[NLGE]\s", "an MPS model", "it is for an integer programming solver"),
    (
        rb"(?im)^(minimi[sz]e|maximi[sz]e)\s*\n(?s:.*)^subject to",
        "an LP model",
        "it is for an integer programming solver",
    ),
    (rb"(?i)\A\s*dl[\s,]+n\s*=", "a UCINET DL file", "export it as Pajek or CSV"),
    (rb"(?m)^LEDA\.GRAPH", "a LEDA file", "export it as GML"),
    (rb'\A"?_id"?,"?_labels', "a Neo4j export of nodes and relationships", "export it as GraphML"),
    (rb"\A\s*nodedef>", "a GDF file", "export it as GEXF or GraphML"),
    (rb"\A\s*(>>digraph6<<|&[?-~]+\s*\Z)", "a digraph6 file", "export its edges as CSV"),
    (_XML + rb"svg\b", "an SVG image", _THE_TABLE),
    (rb"\A\{\\rtf\d", "a rich text (RTF) document", "save it as plain text"),
    (_XML + rb"osm\b", "an OpenStreetMap XML file", "save its roads as GraphML with OSMnx"),
    (rb"(?i)\A\s*<(!doctype html|html\b|table\b)", "an HTML page", "send the data itself, such as a CSV file"),
)
# The first pattern that matches gives the format.
_FORMAT_PATTERNS = (
    ("matrix_market", rb"(?i)\A\s*%+ ?MatrixMarket"),
    ("json", rb'\A\s*(\{\s*["}]|\[\s*[]["{])'),
    ("gexf", _XML + rb"gexf\b"),
    ("gpx", _XML + rb"gpx\b"),
    ("kml", _XML + rb"kml\b"),
    ("graphml", rb"\A\s*<(\?xml|!|graphml|\w+(\s+xmlns|><))"),
    ("gml", rb"(?m)^[ \t]*graph\s*\["),
    ("pajek", rb"(?im)^[ \t]*\*vertices[ \t]+\d"),
    ("graph6", rb"\A\s*(>>(graph|sparse)6<<|:?[?-~]{2,}\s*\Z)"),
    ("adjlist", rb"\A\s*#[^\n]*\n# GMT "),
    ("solomon", rb"(?m)^[ \t]*VEHICLE\s+NUMBER\s+CAPACITY"),
    ("vrplib", rb"(?im)^[ \t]*(TYPE[ \t]*:[ \t]*[A-Z]{0,4}VRP[A-Z]{0,6}[ \t]*$|DEMAND_SECTION)"),
    ("tsplib", rb"(?im)^[ \t]*(DIMENSION[ \t]*:|EDGE_WEIGHT_TYPE\b|NODE_COORD_SECTION|TYPE[ \t]*:[ \t]*A?TSP\b)"),
    ("qbsolv", rb"(?im)^[ \t]*p[ \t]+qubo[ \t]"),
    ("dimacs", rb"(?im)^[ \t]*p[ \t]+[a-z]+[ \t]+\d+[ \t]+\d+[ \t]*$"),
)
_READERS: dict[str, Reader] = {
    "tsplib": read_tsplib,
    "vrplib": read_vrplib,
    "solomon": read_solomon,
    "dimacs": read_dimacs,
    "pace": read_dimacs,
    "hitting_set": read_dimacs,
    "qbsolv": read_qbsolv,
    "dimod": read_json,
    "metis": read_metis,
    "matrix_market": read_matrix_market,
    "gset": read_gset,
    "or_library": read_or_library,
    "or_library_rail": read_or_library,
    "graphml": read_graphml,
    "gml": networks.read_gml,
    "gexf": networks.read_gexf,
    "pajek": networks.read_pajek,
    "graph6": networks.read_graph6,
    "adjlist": networks.read_adjacency_list,
    "gpx": read_gpx,
    "kml": read_kml,
    "json": read_json,
    "node_link": read_json,
    "geojson": read_json,
}


@collector_paused()
def read_file(data: bytes, options: ReadOptions) -> Source:
    data = unpack(data, options.limits)
    warnings: list[str] = []
    if re.match(array_files.SIGNATURE, data):
        read = partial(read_arrays, data)
        data = b""  # it has no comments
    elif data.startswith(SIGNATURES) or options.format == "xlsx":
        read = partial(read_workbook, data)
    else:
        _refuse(_BINARY, re.match, data)
        data = as_utf8(data, warnings)
        read = partial(_READERS.get(_format_of(data, options), read_bare), data)
    source = read_either(read, options) if options.problem.formats.or_graph else read(options)
    source.warnings[:0] = warnings
    statements.honour_comments(source, data, options)
    _apply_options(source, options)
    return source


def _refuse(formats: tuple[tuple[bytes, str, str], ...], find: Callable[[bytes, bytes], object], data: bytes) -> None:
    for pattern, name, advice in formats:
        if find(pattern, data[:_HEAD_BYTES]):
            raise InputError(f"this is {name}, which is not read: {advice}")


def _format_of(data: bytes, options: ReadOptions) -> str:
    """The user's format, or else the one that the content shows. A table of a stated kind may still be JSON."""
    if options.format not in (None, "leda", *TABLE_KINDS):  # LEDA is refused by name, below
        return str(options.format)
    found = next((name for name, pattern in _FORMAT_PATTERNS if re.search(pattern, data[:_HEAD_BYTES])), "")
    if found != "json":
        _refuse(_TEXT, re.search, data)
    return found if found == "json" or not options.kind else ""


def _apply_options(source: Source, options: ReadOptions) -> None:
    """Apply `metric`, and refuse or warn about any option or node weights that would otherwise be silently ignored."""
    for role, name in options.columns.items():
        if role not in source.columns and (role, name) != ("weight", NO_WEIGHT):
            raise InputError(f"{role}={quoted(name)}: there is no such column or attribute, or it has no use here")
    if options.columns.get("weight") == NO_WEIGHT and "weight" not in source.columns:
        source.weights = None
    if options.directed is not None:
        if source.edges is None and source.matrix is None:
            raise InputError(f"directed= is for edges or a matrix, and the input gives {source.kind}")
        if options.problem.formats.takes_terms:
            raise InputError(f"directed= has no use in {options.problem.name}, where every term counts as it is given")
        source.directed = options.directed
    if options.sets_in and source.members is None:
        raise InputError(f"sets_in= is for a table of sets, and the input gives {source.kind}")
    if options.sheet is not None and "sheet" not in source.columns:
        raise InputError(f"sheet= is for workbooks, and this was read as {source.format}")
    if options.decimal == "comma" and source.format in _READERS:
        source.warnings.append(f"decimal=comma was ignored: it is for tables, and this was read as {source.format}.")
    if options.metric is not None:
        if source.points is None or source.metric not in ("euclidean", options.metric):
            raise InputError(f"metric={options.metric} is for plain coordinates, and this file sets its own costs")
        source.metric = options.metric
    if source.node_weights is not None and not options.problem.formats.takes_node_weights:
        source.warnings.append(f"Node weights were ignored: {options.problem.name} has no use for them.")
