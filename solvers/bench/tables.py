"""A benchmark's results as Markdown tables."""

from collections.abc import Mapping, Sequence

from greedyq.solvers.bench.curves import Curve, Point, times_longer
from greedyq.solvers.types import Standing

_REFERENCE = "learned_search"


def standings_table(rows: Sequence[Standing]) -> str:
    lines = [("Solver", "Answered", "Mean ratio", "± 95%", "Mean ms", "Wins", "Ties")]
    for row in sorted(rows, key=lambda row: row.mean_ratio or float("inf")):
        ratio, margin = ("" if value is None else f"{value:.5f}" for value in (row.mean_ratio, row.margin))
        time = "" if row.mean_seconds is None else f"{1000 * row.mean_seconds:.1f}"
        lines.append((row.solver, str(row.answered), ratio, margin, time, str(row.wins), str(row.ties)))
    return _markdown(lines)


def curve_tables(curves: Mapping[str, Curve], limits: Sequence[float]) -> str:
    """The mean gaps by solver and limit, and how many times longer the others take than `learned_search`, if it ran."""
    lines = [["Solver", *(f"{limit:g} s" for limit in limits)]]
    for solver, curve in curves.items():
        cells = {point.time_limit: _gap_and_time(point) for point in curve}
        lines.append([solver, *(cells.get(limit, "") for limit in limits)])
    parts = [
        "Mean gap to the best answer at each time limit, with the mean seconds really taken. A cell is empty unless\n"
        "the solver answered every instance.",
        _markdown(lines),
    ]
    if (reference := curves.get(_REFERENCE)) and len(curves) > 1:
        lines = [["Solver", *(f"{point.time_limit:g} s" for point in reference)]]
        for solver, curve in curves.items():
            if solver != _REFERENCE:
                lines.append([solver, *(times_longer(curve, reference, point.gap) for point in reference)])
        parts += [f"How many times longer it takes to reach the gap of {_REFERENCE} at each limit.", _markdown(lines)]
    return "\n\n".join(parts)


def _gap_and_time(point: Point) -> str:
    return f"{100 * point.gap:.4f}% ({point.seconds:.3g})"


def _markdown(lines: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    cells = [[cell.ljust(width) for cell, width in zip(line, widths, strict=True)] for line in lines]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)
