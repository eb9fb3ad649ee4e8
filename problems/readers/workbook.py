"""Reads xlsx, xls and ods workbooks, by converting each sheet to tab-separated text for `read_table`."""

import contextlib
import csv
import io
import re
import zipfile

from greedyq.problems.errors import InputError, quoted
from greedyq.problems.limits import Limits
from greedyq.problems.readers.options import ReadOptions
from greedyq.problems.readers.table import as_text
from greedyq.problems.readers.text_tables import read_table
from greedyq.problems.source import Source

SIGNATURES = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"  # the first bytes of a zip archive, and of an xls file

# Zip files that are not workbooks, by how the name of a file in them ends.
_OTHER_ARCHIVES = {
    "workbook.bin": "a binary Excel (xlsb) file, which is not read: save it as xlsx or CSV",
    "word/document.xml": "a Word document, which is not read: copy its table into a spreadsheet, and send that",
    "ppt/presentation.xml": "a PowerPoint file, which is not read: copy its table into a spreadsheet, and send that",
    ".kml": "a KMZ file, which is not read: unzip it, and send the KML file",
    ".shp": "a zipped shapefile, which is not read: export it as GeoJSON or CSV",
    ".npy": "a NumPy npz file, which is not read: load it, and pass the array to greedyq.solve",
    "": "a zip archive, which is not read: unzip it, and send one file",
}
_FILLED_CELL = re.compile(rb"""\br=["']([A-Z]*)(\d+)["'][^>]{0,200}>\s*(?:<c>)?<(?:\w+:)?(?:v|is|f)\b""")
_SHARED_TEXT = re.compile(rb"""\bt=["']s["'][^>]{0,200}>\s*<(?:\w+:)?v>(\d+)""")


def sheets_as_text(data: bytes, limits: Limits) -> dict[str, bytes]:
    """Return each sheet that is not empty as tab-separated text, by its name. Each row is on the line of its number."""
    from python_calamine import CalamineWorkbook  # imported late, because few inputs need it

    texts: dict[str, bytes] = {}
    try:
        if not data.startswith(SIGNATURES[1]):
            _check_archive(data, limits)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        for name in book.sheet_names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
            cells = ([as_text(getattr(cell, "value", cell)) for cell in row] for row in rows)  # an error has a value
            csv.writer(text := io.StringIO(), delimiter="\t", lineterminator="\n").writerows(cells)
            texts[name] = text.getvalue().encode()
            limits.check_unpacked(sum(map(len, texts.values())), len(data))
    except (InputError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a panic in calamine is no `Exception`
        raise InputError(f"the file is not a readable xlsx, xls or ods workbook: {quoted(str(error))}") from error
    if not (filled := {name: text for name, text in texts.items() if text.strip(b'\t\n"')}):
        raise InputError("the workbook is empty")
    return filled


def read_workbook(data: bytes, options: ReadOptions) -> Source:
    texts = sheets_as_text(data, options.limits)
    if options.seen:
        options.seen.sheets += texts
    names = [name for name in texts if options.sheet is None or name.casefold() == options.sheet.casefold()]
    sources = {}
    for name in names:
        with contextlib.suppress(InputError) if len(names) > 1 else contextlib.nullcontext():
            sources[name] = read_table(texts[name], options, "\t")
    if len(sources) != 1:
        raise InputError(f"set sheet= to one of the workbook's sheets: {', '.join(map(quoted, texts))}")
    ((name, source),) = sources.items()
    source.format = "xls" if data.startswith(SIGNATURES[1]) else "xlsx" if b"xl/workbook.xml" in data else "ods"
    source.columns = {"sheet": name, **source.columns}
    if others := ", ".join(quoted(other) for other in names if other != name):
        source.warnings.append(f"Only the sheet {quoted(name)} could be read, not {others}; set sheet= for another.")
    return source


def _check_archive(data: bytes, limits: Limits) -> None:
    """Refuse other archives, and workbooks that calamine would fill memory with, since it makes up every cell."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        limits.check_unpacked(sum(member.file_size for member in archive.infolist()), len(data))
        parts = {name: archive.read(name) for name in archive.namelist()}
    for ending, what in _OTHER_ARCHIVES.items():
        if not {"xl/workbook.xml", "content.xml"} & set(parts) and any(name.endswith(ending) for name in parts):
            raise InputError(f"this is {what}")
    lengths = list(map(len, re.split(rb"</(?:\w+:)?si>", parts.get("xl/sharedStrings.xml", b""))))
    for xml in parts.values():
        if cells := _FILLED_CELL.findall(xml):
            letters = max({column for column, _ in cells}, key=lambda column: (len(column), column))
            width = sum(26**place * (letter - ord("A") + 1) for place, letter in enumerate(letters[::-1]))
            limits.check_cells(max(int(row) for _, row in cells), max(width, 1), len(cells))
            limits.check_unpacked(sum(lengths[int(at)] for at in _SHARED_TEXT.findall(xml)), len(data))
    for sheet in parts.get("content.xml", b"").split(b"</table:table>"):  # ods, which counts repeated rows and cells
        rows = sheet.rpartition(b"value-type")[0].split(b"</table:table-row>")
        width = max(
            _count(row.rpartition(b"value-type")[0], b"cell", b"columns") for row in [*rows, rows[-1] + b"value-type"]
        )
        limits.check_cells(_count(b"".join(rows), b"row", b"rows"), width, sheet.count(b"value-type"))


def _count(xml: bytes, tag: bytes, repeated: bytes) -> int:
    return xml.count(b"<table:table-" + tag) + sum(map(int, re.findall(repeated + rb"""-repeated=["'](\d+)""", xml)))
