"""A model's figures on test rows, beside its baselines'."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from os import PathLike
from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MODEL_COLOUR, _BASELINE_COLOUR = "#0072B2", "#999999"


class Metric(NamedTuple):
    name: str
    higher_is_better: bool = False


@dataclass(frozen=True)
class Score:
    """One method's row in the comparison."""

    method: str
    figures: dict[str, float]  # by metric; a method lacks those that it does not predict
    parameters: int = 0  # how many numbers it learned
    seconds: float = 0.0  # to train it
    baseline: bool = True  # False for the model and its variants


@dataclass(frozen=True)
class Evaluation:
    """Print it for a table. `evaluation["model"]` is the model's figures by metric, and so for each other method."""

    title: str
    metrics: Sequence[Metric]
    scores: Sequence[Score]  # the first is the model as it predicts
    notes: Sequence[str] = field(default=())

    def __getitem__(self, method: str) -> dict[str, float]:
        return {"model": self.scores[0].figures, **{score.method: score.figures for score in self.scores}}[method]

    def winners(self, metric: Metric) -> list[str]:
        """The methods with the best figure."""
        figures = {score.method: score.figures[metric.name] for score in self._having(metric)}
        best = (max if metric.higher_is_better else min)(figures.values(), default=None)
        return [method for method, figure in figures.items() if figure == best]

    def to_frame(self) -> pd.DataFrame:
        """A row for each method: its figures, its number of parameters, and its seconds of training."""
        rows = [{**score.figures, "parameters": score.parameters, "seconds": score.seconds} for score in self.scores]
        columns = [*(metric.name for metric in self._measured()), "parameters", "seconds"]
        return pd.DataFrame(rows, pd.Index([score.method for score in self.scores], name="method"), columns)

    def __str__(self) -> str:
        formats: dict[str, Any] = {"parameters": "{:,}".format, "seconds": "{:.1f}".format}
        table = self.to_frame().rename_axis(None).to_string(formatters=formats, float_format=_figure, na_rep="")
        verdicts = [f"Best {metric.name}: {', '.join(self.winners(metric))}" for metric in self._measured()]
        return "\n".join([self.title, "", table, "", *verdicts, *self.notes])

    __repr__ = __str__

    def plot(self, path: str | PathLike[str] | None = None) -> "Figure":
        """Draw a bar chart for each metric, and save it if there is a `path`, whose ending gives the format."""
        from matplotlib.figure import Figure

        metrics = self._measured()
        heights = [len(self._having(metric)) + 1.5 for metric in metrics]
        figure = Figure(figsize=(8, 0.5 + 0.3 * sum(heights)), dpi=100, layout="constrained")
        figure.suptitle(self.title, parse_math=False)
        panels = figure.subplots(len(metrics), squeeze=False, height_ratios=heights)[:, 0]
        for metric, axes in zip(metrics, panels, strict=True):
            scores = self._having(metric)[::-1]
            bars = axes.barh(
                [score.method for score in scores],
                [score.figures[metric.name] for score in scores],
                color=[_BASELINE_COLOUR if score.baseline else _MODEL_COLOUR for score in scores],
            )
            axes.bar_label(bars, fmt=_figure, padding=3)
            axes.set_title(f"{metric.name} ({'higher' if metric.higher_is_better else 'lower'} is better)", size=10)
            axes.margins(x=0.12)
        if path is not None:
            figure.savefig(path)
        return figure

    def _having(self, metric: Metric) -> list[Score]:
        return [score for score in self.scores if pd.notna(score.figures.get(metric.name))]

    def _measured(self) -> list[Metric]:
        return [metric for metric in self.metrics if self._having(metric)]


def _figure(value: float) -> str:
    return f"{value:,.1f}" if abs(value) >= 100 else f"{value:.3f}" if abs(value) >= 0.1 else f"{value:.3g}"
