"""The files that `greedyq solve` writes."""

import csv
import io
from pathlib import Path

from greedyq.problems.errors import InputError
from greedyq.problems.formats import formats_by_problem
from greedyq.service.schemas.responses import Job
from greedyq.solvers.types import cell

_SOLUTIONS, _PICTURES = (".tour", ".vc", ".sol", ".csv", ".txt"), (".png", ".svg", ".pdf")
_MOST_NAMED = 60  # nodes, in a picture


def plan(inputs: list[str], problem: str, out: str | None, plot: str | None) -> list[tuple[Path | None, Path | None]]:
    """Where each input's files will go. Whatever would fail to be written is refused before any solving."""
    only_for = {suffix: name for name, formats in formats_by_problem().items() for suffix in formats.solution_suffixes}
    columns: list[list[Path | None]] = []
    for flag, pattern, kinds in (("--out", out, _SOLUTIONS), ("--plot", plot, _PICTURES)):
        paths = [Path(pattern.replace("{name}", Path(name).stem)) for name in inputs] if pattern else []
        for path in paths:
            if path.suffix.lower() not in kinds:
                raise InputError(f"{flag}: the name must end in one of {', '.join(kinds)}")
            if only_for.get(path.suffix.lower(), problem) != problem:
                raise InputError(f"{flag}: a {path.suffix} file is for {only_for[path.suffix.lower()]}")
            if not path.parent.is_dir() or path.is_dir():
                raise InputError(f"{flag}: {path} must be a file in a folder that exists")
            if any(path.resolve() == Path(name).resolve() for name in inputs):
                raise InputError(f"{flag}: {path} is an input, and would be overwritten")
        if len(set(paths)) < len(paths):
            raise InputError(
                f"{flag}: several inputs would go to one file; put {{name}} in it, and keep the names apart"
            )
        columns.append([*paths] or [None] * len(inputs))
    return list(zip(*columns, strict=True))


def write(job: Job, solution_file: Path | None, picture_file: Path | None) -> None:
    if solution_file is not None:
        try:
            solution_file.write_text(_solution_text(job, solution_file.suffix.lower()), encoding="utf-8", newline="")
        except InputError as error:
            spare = solution_file.with_name(f"{solution_file.name}.csv")
            spare.write_text(_solution_text(job, ".csv"), encoding="utf-8", newline="")
            raise InputError(f"--out: {error}, so the solution is in {spare}") from error
    if picture_file is not None:
        _draw(job, picture_file)


def _solution_text(job: Job, kind: str) -> str:
    nodes, size, routed = job.solution or [], job.instance.nodes, job.input.costs is not None
    if kind == ".csv":
        csv.writer(text := io.StringIO()).writerows(
            [("stop", "node"), *enumerate(map(cell, nodes), 1)]
            if routed
            else [("node",), *((cell(node),) for node in nodes)]
        )
        return text.getvalue()
    lines = "".join(f"{node}\n" for node in nodes)
    if kind == ".txt":
        if lines.count("\n") != len(nodes):
            raise InputError("a label holds a line break")
        return lines
    if not all(isinstance(node, int) and 1 <= node <= size for node in nodes):
        raise InputError(f"a {kind} file needs nodes numbered from 1 to {size:,}")
    if kind == ".tour":
        head = f"NAME : greedyq\nCOMMENT : Length {job.objective}\nTYPE : TOUR\nDIMENSION : {size}\n"
        return f"{head}TOUR_SECTION\n{lines}-1\nEOF\n"
    return f"s vc {size} {len(nodes)}\n{lines}"


def _draw(job: Job, path: Path) -> None:
    import numpy as np
    from matplotlib.collections import LineCollection
    from matplotlib.figure import Figure

    if (drawing := job.drawing) is None:
        raise InputError("--plot: the instance is too large to draw")
    place = {node: at for at, node in enumerate(drawing.nodes)}
    points, listed = np.array(drawing.points), [place[node] for node in job.solution or ()]
    chosen, edges = np.isin(np.arange(len(points)), listed), np.array(drawing.edges, int).reshape(-1, 2)
    figure, area = Figure(figsize=(8, 8), layout="constrained"), min(60, 6000 / len(points))
    axes = figure.subplots(subplot_kw={"aspect": "equal", "title": f"{job.problem}: {job.objective:g}"})
    if drawing.closed is not None:
        axes.plot(*points[listed + listed[:1] * drawing.closed].T, color="#0072B2", linewidth=1)
        chosen = np.arange(len(points)) == listed[0]
    axes.add_collection(LineCollection(list(points[edges]), colors="#B0B7C0", linewidths=0.7, zorder=1))
    rest, marked, name = points[~chosen], points[chosen], "solution" if drawing.closed is None else "start"
    axes.scatter(rest[:, 0], rest[:, 1], s=area, c="white", edgecolors="#444444", linewidths=0.7, zorder=2)
    axes.scatter(marked[:, 0], marked[:, 1], s=max(area, 20), c="#D55E00", marker="s", zorder=3, label=name)
    for node, point in zip(drawing.nodes + drawing.elements, points, strict=True) if len(points) <= _MOST_NAMED else ():
        axes.annotate(str(node)[:30], point, (5, 5), textcoords="offset points", fontsize=8, parse_math=False)
    axes.legend()
    axes.set_axis_off()
    figure.savefig(path, dpi=120)
