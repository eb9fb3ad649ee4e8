"""Reads Excel workbooks, by converting each sheet to tab-separated text for `read_table`."""

import contextlib
import csv
import io
import warnings
import zipfile
from typing import Any

from openpyxl import load_workbook

from greedyq.problems.errors import InputError, quoted
from greedyq.problems.limits import Limits
from greedyq.problems.readers.options import ReadOptions
from greedyq.problems.readers.table import as_text
from greedyq.problems.readers.text import check_unpacked
from greedyq.problems.readers.text_tables import read_table
from greedyq.problems.source import Source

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
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            check_unpacked(sum(member.file_size for member in archive.infolist()), limits)
            _refuse_other_archives(archive.namelist())
        with warnings.catch_warnings(action="ignore"):  # openpyxl warns about styles and extensions
            sheets = load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets
            texts = {sheet.title: text for sheet in sheets if (text := _as_text(sheet, limits)).strip(b'\t\n"')}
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


def _as_text(sheet: Any, limits: Limits) -> bytes:
    sheet.reset_dimensions()  # some programs write a wrong size, which would cut the rows short
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    width = 0
    for count, row in enumerate(sheet.values):
        # A sheet omits the empty cells at a row's end, which in text would mean that the row was cut short.
        width = max(width, len(row))
        writer.writerow([*map(as_text, row), *[""] * (width - len(row))])
        limits.check(edges=count)
        check_unpacked(text.tell(), limits)
    return text.getvalue().encode()
