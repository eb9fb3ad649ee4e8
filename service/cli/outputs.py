"""The files that `greedyq solve` writes."""

import csv
import io
from itertools import zip_longest
from pathlib import Path
from typing import Any

from greedyq.problems.errors import InputError
from greedyq.problems.formats import formats_by_problem
from greedyq.service.schemas.responses import Best, Job
from greedyq.solvers.types import csv_cell

_SOLUTION_SUFFIXES = ".tour", ".vc", ".sol", ".csv", ".txt"
_PLOT_SUFFIXES = ".png", ".svg", ".pdf"
_MAX_LABELLED_NODES = 60  # a plot with more nodes than this shows no labels


def plan(inputs: list[str], problem: str, out: str | None, plot: str | None) -> list[tuple[Path | None, Path | None]]:
    """Return the solution path and the plot path of each input.

    Raises InputError for an unusable path, so that the mistake shows before any time is spent on solving.
    """
    problem_of_suffix = {
        suffix: name for name, formats in formats_by_problem().items() for suffix in formats.solution_suffixes
    }
    columns: list[list[Path | None]] = []
    for flag, pattern, suffixes in (("--out", out, _SOLUTION_SUFFIXES), ("--plot", plot, _PLOT_SUFFIXES)):
        paths = [Path(pattern.replace("{name}", Path(name).stem)) for name in inputs] if pattern else []
        for path in paths:
            if path.suffix.lower() not in suffixes:
                raise InputError(f"{flag}: the name must end in one of {', '.join(suffixes)}")
            if problem_of_suffix.get(path.suffix.lower(), problem) != problem:
                raise InputError(f"{flag}: a {path.suffix} file is for {problem_of_suffix[path.suffix.lower()]}")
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
    """Write the solution and the plot. If the format cannot hold the labels, write CSV beside it and then raise."""
    if solution_file is not None:
        try:
            solution_file.write_text(_solution_text(job, solution_file.suffix.lower()), encoding="utf-8", newline="")
        except InputError as error:
            fallback = solution_file.with_name(f"{solution_file.name}.csv")
            fallback.write_text(_solution_text(job, ".csv"), encoding="utf-8", newline="")
            raise InputError(f"--out: {error}, so the solution is in {fallback}") from error
    if plot_file is not None:
        _draw(job, plot_file)


def _solution_text(job: Job, suffix: str) -> str:
    nodes, size, is_tour = job.solution or [], job.instance.nodes, job.input.costs is not None
    if suffix == ".csv":
        rows = _tour_rows(job.best) if is_tour and job.best else [["node"], *([node] for node in nodes)]
        if job.best and job.best.gains is not None:
            rows = [["node", "gain"], *map(list, zip(nodes, job.best.gains, strict=True))]
        csv.writer(text := io.StringIO()).writerows(map(csv_cell, row) for row in rows)
        return text.getvalue()
    lines = "".join(f"{node}\n" for node in nodes)
    if suffix == ".txt":
        if lines.count("\n") != len(nodes):
            raise InputError("a label contains a line break")
        return lines
    if not all(isinstance(node, int) and 1 <= node <= size for node in nodes):
        raise InputError(f"a {suffix} file needs nodes numbered from 1 to {size:,}")
    if suffix == ".tour":
        head = f"NAME : greedyq\nCOMMENT : Length {job.objective}\nTYPE : TOUR\nDIMENSION : {size}\n"
        return f"{head}TOUR_SECTION\n{lines}-1\nEOF\n"
    return f"s vc {size} {len(nodes)}\n{lines}"


def _tour_rows(best: Best) -> list[list[Any]]:
    """A header, and a row for each stop: its own columns, the leg that leaves it, and the total after that leg."""
    stops, ours = best.stops or [{}] * len(best.solution), ("stop", "node", "leg", "total")
    own = [f"{name} (input)" if name in ours else name for name in stops[0]]
    rows = [[number, node, *stops[number - 1].values()] for number, node in enumerate(best.solution, 1)]
    if best.legs is None:
        return [[*ours[:2], *own], *rows]
    for row, leg in zip_longest(rows, best.legs):
        row += [leg.cost, leg.total] if leg else ["", best.objective]
    return [[*ours[:2], *own, *ours[2:]], *rows]


def _draw(job: Job, path: Path) -> None:
    import numpy as np
    from matplotlib.collections import LineCollection
    from matplotlib.figure import Figure

    if (drawing := job.drawing) is None:
        raise InputError("--plot: the instance is too large to draw")
    position = {
        node: index for index, node in enumerate(drawing.nodes + drawing.elements * (drawing.closed is not None))
    }
    points, solution = np.array(drawing.points), [position[node] for node in job.solution or ()]
    chosen, edges = np.isin(np.arange(len(points)), solution), np.array(drawing.edges, int).reshape(-1, 2)
    figure, area = Figure(figsize=(8, 8), layout="constrained"), min(60, 6000 / len(points))
    axes = figure.subplots(subplot_kw={"aspect": "equal", "title": f"{job.problem}: {job.objective:g}"})
    if drawing.closed is not None:
        walk = [position[node] for node in job.best.walk or ()] if job.best and drawing.edges else []
        axes.plot(*points[walk or solution + solution[:1] * drawing.closed].T, color="#0072B2", linewidth=1)
        chosen = np.arange(len(points)) == solution[0]
    axes.add_collection(LineCollection(list(points[edges]), colors="#B0B7C0", linewidths=0.7, zorder=1))
    rest, marked, name = points[~chosen], points[chosen], "solution" if drawing.closed is None else "start"
    axes.scatter(rest[:, 0], rest[:, 1], s=area, c="white", edgecolors="#444444", linewidths=0.7, zorder=2)
    axes.scatter(marked[:, 0], marked[:, 1], s=max(area, 20), c="#D55E00", marker="s", zorder=3, label=name)
    for node, point in (
        zip(drawing.nodes + drawing.elements, points, strict=True) if len(points) <= _MAX_LABELLED_NODES else ()
    ):
        axes.annotate(str(node)[:30], point, (5, 5), textcoords="offset points", fontsize=8, parse_math=False)
    axes.legend()
    axes.set_axis_off()
    figure.savefig(path, dpi=120)
