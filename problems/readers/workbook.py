"""Excel workbooks. A sheet is read as the same table saved as text would be."""

import csv
import io
import warnings
import zipfile
from dataclasses import replace
from typing import Any

from openpyxl import load_workbook

from greedyq.problems.errors import InputError, quoted
from greedyq.problems.readers.options import ReadOptions
from greedyq.problems.readers.tables import read_table
from greedyq.problems.readers.text import check_unpacked
from greedyq.problems.source import Source


def read_xlsx(data: bytes, options: ReadOptions) -> Source:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            check_unpacked(sum(member.file_size for member in archive.infolist()), options.limits)
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions
            sheet = _sheet(load_workbook(io.BytesIO(data), read_only=True, data_only=True), options.sheet)
            text = _as_text(sheet, options)
    except InputError:
        raise
    except Exception as error:  # openpyxl raises whatever a damaged part happens to cause
        raise InputError(f"the file is not a readable xlsx workbook: {quoted(str(error))}") from error
    source = read_table(text, replace(options, format=None) if options.format == "xlsx" else options, "\t")
    source.format, source.columns = "xlsx", {"sheet": sheet.title, **source.columns}
    return source


def _sheet(workbook: Any, name: str | None) -> Any:
    for sheet in workbook.worksheets:
        sheet.reset_dimensions()  # some programs write a wrong size, which would cut the rows short
    filled = [sheet for sheet in workbook.worksheets if any(any(v is not None for v in row) for row in sheet.values)]
    chosen = [sheet for sheet in filled if name is None or sheet.title.casefold() == name.casefold()]
    if not filled:
        raise InputError("the workbook is empty")
    if len(chosen) != 1:
        raise InputError(f"set sheet= to one of the workbook's sheets: {', '.join(quoted(s.title) for s in filled)}")
    return chosen[0]


def _as_text(sheet: Any, options: ReadOptions) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    for count, row in enumerate(sheet.values):
        writer.writerow(int(cell) if isinstance(cell, float) and cell.is_integer() else cell for cell in row)
        options.limits.check(edges=count)
        check_unpacked(text.tell(), options.limits)
    return text.getvalue().encode()
