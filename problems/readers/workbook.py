"""Reads Excel workbooks, by converting each sheet to tab-separated text for `read_table`."""

import contextlib
import csv
import io
import warnings
import zipfile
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
        with warnings.catch_warnings(action="ignore"):  # openpyxl warns about styles and extensions
            sheets = load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets
            texts = {sheet.title: text for sheet in sheets if (text := _as_text(sheet, options)).strip(b'\t\n"')}
    except InputError:
        raise
    except Exception as error:  # openpyxl raises many exception types on damaged files
        raise InputError(f"the file is not a readable xlsx workbook: {quoted(str(error))}") from error
    if not texts:
        raise InputError("the workbook is empty")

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
        source.warnings.append(f"Only the sheet {quoted(name)} could be read as a graph; set sheet= for another.")
    return source


def _as_text(sheet: Any, options: ReadOptions) -> bytes:
    sheet.reset_dimensions()  # some programs write a wrong size, which would cut the rows short
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    for count, row in enumerate(sheet.values):
        writer.writerow(int(cell) if isinstance(cell, float) and cell.is_integer() else cell for cell in row)
        options.limits.check(edges=count)
        check_unpacked(text.tell(), options.limits)
    return text.getvalue().encode()
