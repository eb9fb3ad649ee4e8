"""Reads the value of `--initial-solution`, which may name a file that `--out` wrote."""

import csv
import io
from itertools import groupby
from pathlib import Path
from typing import Any

from greedyq.problems.formats import Formats, formats_by_problem
from greedyq.service.cli.common import fail
from greedyq.service.cli.own_flags import text_of_file
from greedyq.solvers.csv_text import cell_text


def listing(given: str | None, problem: str) -> str | list[Any] | None:
    """Text is passed on as it is, for the job to parse."""
    if given is None or not given.startswith("@"):
        return given
    text = text_of_file("--initial-solution", given)
    if text.lstrip().startswith("["):
        return text
    is_nested = formats_by_problem().get(problem, Formats()).load("answer_kind").is_nested
    header, *rows = _table(text) if Path(given).suffix.lower() == ".csv" else [[]]
    if "node" not in header:
        lines = [line.strip() for line in text.splitlines() if line.strip()]
        return [line.split("\t") for line in lines] if is_nested else lines
    column = header.index("node")
    rows = [row for row in rows if len(row) > column and row[0]]  # a stop that was left out has no route
    if not is_nested:
        return [cell_text(row[column]) for row in rows]
    rows.sort(key=lambda row: (len(row[0]), row[0]))
    return [[cell_text(row[column]) for row in part] for _, part in groupby(rows, lambda row: row[0])]


def _table(text: str) -> list[list[str]]:
    try:
        return list(csv.reader(io.StringIO(text))) or [[]]
    except csv.Error as error:
        fail(f"--initial-solution: {error}")
