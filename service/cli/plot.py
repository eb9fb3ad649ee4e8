"""Draws a job's best answer in a file."""

from pathlib import Path

import numpy as np

from greedyq.problems.errors import InputError
from greedyq.problems.formats import Formats, formats_by_problem
from greedyq.service.schemas.job import Job

_MAX_LABELLED_NODES = 60  # a plot with more nodes than this shows no labels
_COLORS = "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442", "#7A5195", "#8C564B", "#666666"


def draw(job: Job, path: Path) -> None:
    from matplotlib.collections import LineCollection
    from matplotlib.figure import Figure

    if (drawing := job.drawing) is None:
        raise InputError("--plot: the instance is too large to draw")
    kind = formats_by_problem().get(job.problem, Formats()).load("answer_kind")
    points = np.array(drawing.points)
    labels = drawing.nodes + drawing.elements
    # An element may share its name with a set, but a path may pass through the junctions that are listed as elements.
    position = {label: at for at, label in enumerate(labels if kind.is_ordered else drawing.nodes)}
    parts = (job.solution or []) if kind.is_nested else [job.solution or []]
    figure = Figure(figsize=(8, 8), layout="constrained")
    axes = figure.subplots(subplot_kw={"aspect": "equal", "title": f"{job.problem}: {job.objective:g}"})
    edges = np.array(drawing.edges, int).reshape(-1, 2)
    axes.add_collection(LineCollection(list(points[edges]), colors="#B0B7C0", linewidths=0.7, zorder=1))

    fills = np.full(len(points), "white", object)
    for number, part in enumerate(parts if kind.is_nested else []):
        fills[[position[label] for label in part]] = _COLORS[number % len(_COLORS)]
    marked = [] if kind.is_nested else parts[0]
    if kind.is_ordered:
        paths = job.details().paths()
        if not paths or not all(label in position for labels_on_path in paths for label in labels_on_path):
            paths = [part + part[:1] if drawing.closed else part for part in parts]
        for number, stops in enumerate(paths):
            line = points[[position[label] for label in stops]]
            axes.plot(*line.T, color=_COLORS[number % len(_COLORS)], linewidth=1)
        marked = [stops[0] for stops in paths]

    area = min(60, 6000 / len(points))
    is_marked = np.isin(np.arange(len(points)), [position[label] for label in marked])
    x, y = points[~is_marked].T
    axes.scatter(x, y, s=area, c=list(fills[~is_marked]), edgecolors="#444444", linewidths=0.7, zorder=2)
    if marked:
        x, y = points[is_marked].T
        name = "start" if kind.is_ordered else "solution"
        axes.scatter(x, y, s=max(area, 20), c="#D55E00", marker="s", zorder=3, label=name)
        axes.legend()
    if len(points) <= _MAX_LABELLED_NODES:
        for label, point in zip(labels, points, strict=True):
            axes.annotate(str(label)[:30], point, (5, 5), textcoords="offset points", fontsize=8, parse_math=False)
    axes.set_axis_off()
    figure.savefig(path, dpi=120)
