"""The files that `greedyq solve` writes."""

import csv
import io
from collections import defaultdict
from pathlib import Path
from typing import Any

from greedyq.problems.answers import AnswerKind, labels_in
from greedyq.problems.errors import InputError
from greedyq.problems.formats import Formats, either, formats_by_problem, resolve
from greedyq.service.cli.plot import draw
from greedyq.service.schemas.job import Job
from greedyq.solvers.csv_text import csv_cell

_SOLUTION_SUFFIXES = ".csv", ".txt"  # for every problem
_PLOT_SUFFIXES = ".png", ".svg", ".pdf"


def plan(inputs: list[str], problem: str, out: str | None, plot: str | None) -> list[tuple[Path | None, Path | None]]:
    """Return the solution path and the plot path of each input.

    Raises InputError for an unusable path, so that the mistake shows before any time is spent on solving.
    """
    problems_of_suffix = defaultdict(list)
    for name, formats in formats_by_problem().items():
        for suffix, _ in formats.writers:
            problems_of_suffix[suffix].append(name)
    solution_suffixes = [*dict.fromkeys([*problems_of_suffix, *_SOLUTION_SUFFIXES])]
    columns: list[list[Path | None]] = []
    for flag, pattern, suffixes in (("--out", out, solution_suffixes), ("--plot", plot, _PLOT_SUFFIXES)):
        paths = [Path(pattern.replace("{name}", Path(name).stem)) for name in inputs] if pattern else []
        for path in paths:
            if path.suffix.lower() not in suffixes:
                raise InputError(f"{flag}: the name must end in one of {', '.join(suffixes)}")
            writers = problems_of_suffix[path.suffix.lower()]
            if writers and problem not in writers and path.suffix.lower() not in _SOLUTION_SUFFIXES:
                raise InputError(f"{flag}: a {path.suffix} file is for {either(writers)}")
            if not path.parent.is_dir() or path.is_dir():
                raise InputError(f"{flag}: {path} must be a file in a folder that exists")
            if any(path.resolve() == Path(name).resolve() for name in inputs):
                raise InputError(f"{flag}: {path} is an input, and would be overwritten")
        if len(set(paths)) < len(paths):
            raise InputError(
                f"{flag}: several inputs would go to one file; put {{name}} in it, and give the inputs distinct names"
            )
        columns.append([*paths] or [None] * len(inputs))
    return list(zip(*columns, strict=True))


def write(job: Job, solution_file: Path | None, plot_file: Path | None) -> None:
    """Write the solution and the plot, each even if the other fails."""
    try:
        if solution_file is not None:
            _write_solution(job, solution_file)
    finally:
        if plot_file is not None:
            draw(job, plot_file)


def _write_solution(job: Job, file: Path) -> None:
    """If the format cannot hold the labels, write CSV beside the file and then raise."""
    try:
        file.write_text(_solution_text(job, file.suffix.lower()), encoding="utf-8", newline="")
    except InputError as error:
        fallback = file.with_name(f"{file.name}.csv")
        fallback.write_text(_solution_text(job, ".csv"), encoding="utf-8", newline="")
        raise InputError(f"--out: {error}, so the solution is in {fallback}") from error


def _solution_text(job: Job, suffix: str) -> str:
    formats = formats_by_problem().get(job.problem, Formats())
    if writer := dict(formats.writers).get(suffix):
        return resolve(writer)(job)
    if suffix == ".csv":
        columns = _columns(job, formats.load("answer_kind")())
        csv.writer(text := io.StringIO()).writerows(map(csv_cell, row) for row in zip(*columns, strict=True))
        return text.getvalue()
    lines = [list(map(str, labels_in([entry]))) for entry in job.solution or ()]
    if any("\n" in label or (len(line) > 1 and "\t" in label) for line in lines for label in line):
        raise InputError("a label contains a line break or a tab")
    return "".join("\t".join(line) + "\n" for line in lines)


def _columns(job: Job, kind: AnswerKind) -> list[list[Any]]:
    """The solution's columns, then the user's own, and then those of the details. Each begins with its name."""
    assert job.best is not None
    first = kind.columns(job.best.solution)
    last = job.details().columns(len(first["node"]))
    stops = job.best.stops or [{}]
    own = {f"{name} (input)" if name in first | last else name: [stop[name] for stop in stops] for name in stops[0]}
    table = first | own | last
    further = job.details().further_rows()
    empty = [""] * len(first["node"])
    columns = []
    for name in dict.fromkeys([*table, *(name for row in further for name in row)]):
        below = [] if name in own else [row.get(name, "") for row in further]  # the user's columns have those rows
        columns.append([name, *table.get(name, empty), *below])
    return columns
