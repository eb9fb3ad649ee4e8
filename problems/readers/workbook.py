"""Reads Excel workbooks, by converting each sheet to tab-separated text for `read_table`."""

import contextlib
import csv
import io
import warnings
import zipfile
from collections.abc import Iterator
from typing import Any

from greedyq.problems.errors import InputError, quoted
from greedyq.problems.limits import Limits
from greedyq.problems.readers.options import ReadOptions
from greedyq.problems.readers.table import as_text
from greedyq.problems.readers.text_tables import read_table
from greedyq.problems.source import Source

# A sheet stores only the cells that are in use, so a tiny one can span billions. As text, a workbook's sheets may have
# this many characters, and this many more for each byte of its XML. That allows about 1,000 empty cells for each value.
_BASE_CHARACTERS, _CHARACTERS_PER_BYTE = 2**21, 30

# Zip files that are not workbooks, by how the name of a file in them ends.
_OTHER_ARCHIVES = {
    "content.xml": "an OpenDocument (ods) file, which is not read: save it as xlsx or CSV",
    "workbook.bin": "a binary Excel (xlsb) file, which is not read: save it as xlsx or CSV",
    "word/document.xml": "a Word document, which is not read: copy its table into a spreadsheet, and send that",
    "ppt/presentation.xml": "a PowerPoint file, which is not read: copy its table into a spreadsheet, and send that",
    ".kml": "a KMZ file, which is not read: unzip it, and send the KML file",
    ".shp": "a zipped shapefile, which is not read: export it as GeoJSON or CSV",
    ".npy": "a NumPy npz file, which is not read: load it, and pass the array to greedyq.solve",
    "": "a zip archive, which is not read: unzip it, and send one file",
}


def sheets_as_text(data: bytes, limits: Limits) -> dict[str, bytes]:
    """Return each sheet that is not empty as tab-separated text, by its name."""
    from openpyxl import load_workbook  # imported late, because it is slow to import and few inputs need it

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            limits.check_unpacked(size := sum(member.file_size for member in archive.infolist()), len(data))
            _refuse_other_archives(archive.namelist())
        with warnings.catch_warnings(action="ignore"):  # openpyxl warns about styles and extensions
            sheets = load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets
            if len({sheet._worksheet_path for sheet in sheets}) < len(sheets):
                raise ValueError("two sheets are stored in the same place")
            texts, room = {}, _BASE_CHARACTERS + _CHARACTERS_PER_BYTE * size
            for sheet in sheets:
                if (text := _as_text(sheet, room, limits)).strip('\t\n"'):
                    texts[sheet.title] = text.encode()
                room -= len(text)
    except InputError:
        raise
    except Exception as error:  # openpyxl raises many exception types on damaged files
        raise InputError(f"the file is not a readable xlsx workbook: {quoted(str(error))}") from error
    if not texts:
        raise InputError("the workbook is empty")
    return texts


def read_xlsx(data: bytes, options: ReadOptions) -> Source:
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
    source.format, source.columns = "xlsx", {"sheet": name, **source.columns}
    if len(names) > 1:
        others = ", ".join(quoted(other) for other in names if other != name)
        source.warnings.append(
            f"Only the sheet {quoted(name)} could be read, and not {others}; set sheet= for another."
        )
    return source


def _refuse_other_archives(members: list[str]) -> None:
    for ending, what in _OTHER_ARCHIVES.items():
        if "xl/workbook.xml" not in members and any(member.endswith(ending) for member in members):
            raise InputError(f"this is {what}")


def _as_text(sheet: Any, room: int, limits: Limits) -> str:
    """Write each row on the line of its number, so that messages give the sheet's own. `room` is in characters."""
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    width = last = 0
    for count, (number, values) in enumerate(_rows(sheet)):
        # A sheet omits the empty cells at a row's end, which in text would mean that the row was cut short.
        width, skipped, last = max(width, *values), max(0, number - last - 1), number
        if (size := text.tell() + skipped + width + sum(map(len, values.values()))) > room:
            raise InputError(
                f"the sheet {quoted(sheet.title)} reaches row {number:,} and column {width:,}, which is far more than "
                "it stores: delete any cells that lie far from the table, or save it as CSV"
            )
        limits.check(edges=count)
        limits.check_unpacked(size, size)
        row = [""] * width
        for column, value in values.items():
            row[column - 1] = value
        text.write("\n" * skipped)
        writer.writerow(row)
    return text.getvalue()


def _rows(sheet: Any) -> Iterator[tuple[int, dict[int, str]]]:
    """Yield the number of each row that has values, and those values by their columns' numbers.

    This uses openpyxl's own parser, because its public iterators make up every missing row and cell.
    """
    from openpyxl.worksheet._reader import WorkSheetParser

    book = sheet.parent
    formats = {"date_formats": book._date_formats, "timedelta_formats": book._timedelta_formats}
    with sheet._get_source() as xml:
        parser = WorkSheetParser(xml, sheet._shared_strings, data_only=True, epoch=book.epoch, **formats)
        for number, cells in parser.parse():
            if values := {cell["column"]: as_text(cell["value"]) for cell in cells if cell["value"] is not None}:
                yield number, values
