"""Plots solution quality against time, and each solver's wins."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import cycle
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter

from greedyq.solvers.bench.curves import Curve
from greedyq.solvers.comparison.standings import standings
from greedyq.solvers.results import Comparison
from greedyq.solvers.types import Standing

_COLOURS = "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"  # the Okabe-Ito palette
_MARKERS = "osD^vP<>Xh*p"
_EARLY_SOLUTIONS = 4  # how many of OR-Tools' first solutions are plotted
_LINEAR_BELOW = 0.01  # percent; the quality axis is linear below this and logarithmic above


def plot(title: str, comparisons: Sequence[Comparison], path: Path) -> None:
    rows = [row for row in standings(comparisons) if row.mean_ratio is not None]
    figure = Figure(figsize=(10, 4.6), dpi=100, layout="constrained")
    quality, wins = figure.subplots(1, 2, width_ratios=(5, 2))
    for row, colour, marker in zip(rows, cycle(_COLOURS), cycle(_MARKERS), strict=False):
        margin = 100 * (row.margin or 0.0)
        error = [[min(margin, _percent_gap(row))], [margin]]
        quality.errorbar(
            row.mean_seconds or 0, _percent_gap(row), error, fmt=marker, color=colour, ms=7, label=row.solver
        )
        if row.solver == "ortools":
            _plot_early_solutions(quality, comparisons, colour)
    _label_quality(quality, [_percent_gap(row) for row in rows])

    names = [row.solver for row in rows]
    wins.barh(names, [row.wins for row in rows], color=_COLOURS[0], label="alone")
    wins.barh(names, [row.ties for row in rows], left=[row.wins for row in rows], color="#B8D8EB", label="tied")
    wins.invert_yaxis()
    wins.set(xlabel="Instances with the best answer")
    wins.legend(fontsize=8, ncols=2, loc="lower center", bbox_to_anchor=(0.5, 1), frameon=False)
    figure.suptitle(title)
    figure.savefig(path)


def plot_curves(title: str, curves: Mapping[str, Curve], path: Path) -> None:
    figure = Figure(figsize=(7.5, 4.6), dpi=100, layout="constrained")
    quality = figure.subplots()
    for (solver, curve), colour, marker in zip(curves.items(), cycle(_COLOURS), cycle(_MARKERS), strict=False):
        if curve:
            seconds, percents = [point.seconds for point in curve], [100 * point.gap for point in curve]
            quality.plot(seconds, percents, marker=marker, color=colour, label=solver)
    _label_quality(quality, [100 * point.gap for curve in curves.values() for point in curve])
    figure.suptitle(title)
    figure.savefig(path)


def _label_quality(axes: Axes, percent_gaps: Sequence[float]) -> None:
    axes.set_xscale("log")
    axes.set_yscale("symlog", linthresh=_LINEAR_BELOW, linscale=0.5)
    axes.set_ylim(-_LINEAR_BELOW / 4, 2 * max([_LINEAR_BELOW, *percent_gaps]))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axes.set(xlabel="Mean seconds", ylabel="Mean ratio to the best answer, % above 1")
    axes.grid(alpha=0.25)
    if percent_gaps:
        axes.legend(fontsize=8, loc="lower left")


def early_standings(comparisons: Sequence[Comparison]) -> list[Standing]:
    """Standings for OR-Tools' first four solutions, as if each were a solver, named "#1" to "#4".

    On an instance where it found fewer, its final result fills the remaining places.
    """
    names, extended = [f"#{number + 1}" for number in range(_EARLY_SOLUTIONS)], []
    for comparison in comparisons:
        result, steps = comparison.steps["ortools"], dict(comparison.steps)
        for number, name in enumerate(names if result.trace else ()):
            seconds, objective = (
                result.trace[number] if number < len(result.trace) else (result.seconds, result.objective)
            )
            steps[name] = replace(result, solver=name, seconds=seconds, objective=objective)
        extended.append(Comparison(comparison.problem, [*comparison.solvers, *names], steps))
    return [row for row in standings(extended) if row.solver in names and row.mean_ratio is not None]


def _plot_early_solutions(axes: Axes, comparisons: Sequence[Comparison], colour: str) -> None:
    rows = early_standings(comparisons)
    points = [(row.mean_seconds or 0.0, _percent_gap(row)) for row in rows]
    axes.plot(
        [x for x, _ in points], [y for _, y in points], ".:", color=colour, label="ortools, solutions 1 (its hint) to 4"
    )
    for row, point in zip(rows, points, strict=True):
        axes.annotate(row.solver[1:], point, (2, 4), textcoords="offset points", color=colour, fontsize=8)


def _percent_gap(row: Standing) -> float:
    return 100 * ((row.mean_ratio or 1.0) - 1)
