"""What is predicted, a number or a class: its values, its loss and its metrics."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.metrics import f1_score, roc_auc_score
from torch import Tensor
from torch.nn.functional import cross_entropy, smooth_l1_loss

from greedyq.prediction.evaluation import Metric
from greedyq.prediction.tables import Rows
from greedyq.problems.errors import InputError, quoted
from greedyq.problems.readers.numbers import is_entry

Kind = Literal["regression", "classification"]

_MAX_NUMBERED_CLASSES = 10  # whole numbers with more distinct values than this are regressed
_MAX_CLASSES = 1000
_QUADRATIC_BELOW = 0.3  # standard deviations; the loss is linear in larger errors
_TRUTH = {"true": True, "false": False}


@dataclass(frozen=True)
class Number:
    """A model's output is the value in standard deviations from the mean: [graphs, 1]."""

    name: str
    mean: float
    deviation: float

    outputs = 1
    metrics = Metric("MAE"), Metric("RMSE")

    def encode(self, rows: Rows) -> np.ndarray:
        return (rows.numbers("target") - self.mean) / self.deviation

    def decode(self, outputs: np.ndarray) -> np.ndarray:
        return outputs[:, 0].astype(np.float64) * self.deviation + self.mean

    def as_estimates(self, truth: np.ndarray) -> np.ndarray:
        """Estimates are outputs on a scale on which different models can be averaged."""
        return truth[:, None]

    def estimates_of(self, outputs: np.ndarray) -> np.ndarray:
        return outputs

    def loss(self, outputs: Tensor, truth: Tensor) -> Tensor:
        return smooth_l1_loss(outputs[:, 0], truth.float(), beta=_QUADRATIC_BELOW)

    def error(self, outputs: np.ndarray, truth: np.ndarray) -> float:
        """What validation minimises."""
        return self.figures(outputs, truth)["MAE"]

    def figures(self, outputs: np.ndarray, truth: np.ndarray) -> dict[str, float]:
        errors = (outputs[:, 0] - truth) * self.deviation
        return {"MAE": float(np.abs(errors).mean()), "RMSE": float(np.sqrt(np.square(errors).mean()))}


@dataclass(frozen=True)
class Class:
    """A model's output is a score for each class: [graphs, classes]."""

    name: str
    classes: list[Any]

    metrics = Metric("accuracy", True), Metric("macro F1", True), Metric("ROC AUC", True)

    @property
    def outputs(self) -> int:
        return len(self.classes)

    def encode(self, rows: Rows) -> np.ndarray:
        """A class that training never saw is -1, which no prediction matches."""
        return pd.Index(list(map(str, self.classes))).get_indexer(list(map(str, _labels(rows))))

    def decode(self, outputs: np.ndarray) -> np.ndarray:
        return np.array(self.classes, object if isinstance(self.classes[0], str) else None)[outputs.argmax(1)]

    def as_estimates(self, truth: np.ndarray) -> np.ndarray:
        """An estimate has a probability for each class."""
        return (truth[:, None] == np.arange(self.outputs)).astype(np.float64)

    def estimates_of(self, outputs: np.ndarray) -> np.ndarray:
        return probabilities(outputs)

    def loss(self, outputs: Tensor, truth: Tensor) -> Tensor:
        return cross_entropy(outputs, truth, label_smoothing=0.05)

    def error(self, outputs: np.ndarray, truth: np.ndarray) -> float:
        """The share of wrong classes. The Brier score, at a small weight, decides between equal shares."""
        brier = np.square(probabilities(outputs) - self.as_estimates(truth)).mean()
        return float((outputs.argmax(1) != truth).mean() + 0.1 * brier / len(truth))

    def figures(self, outputs: np.ndarray, truth: np.ndarray) -> dict[str, float]:
        chosen = outputs.argmax(1)
        figures = {"accuracy": (chosen == truth).mean(), "macro F1": f1_score(truth, chosen, average="macro")}
        if self.outputs == 2 and set(truth.tolist()) == {0, 1}:
            figures["ROC AUC"] = roc_auc_score(truth, outputs[:, 1] - outputs[:, 0])
        return {name: float(figure) for name, figure in figures.items()}


Target = Number | Class


def probabilities(scores: np.ndarray) -> np.ndarray:
    return softmax(scores.astype(np.float64), axis=1)


def target_of(rows: Rows, kind: Kind | None) -> Target:
    """Without a `kind`, text is a class, and so is a whole number if the column has at most 10 distinct ones."""
    if kind not in (None, "regression", "classification"):
        raise InputError(f"kind: {quoted(kind)} is not regression or classification")
    name, distinct = rows.name("target"), set(rows.texts("target"))
    # A column of numbers with a stray word in it is reported as such, and not taken for classes.
    numeric = sum(cell.casefold() not in _TRUTH and is_entry(cell) for cell in distinct) > len(distinct) / 2
    if kind == "regression" or (kind is None and numeric and any(map(_has_digit, distinct))):
        values = rows.numbers("target")
        if kind or (values % 1).any() or not 1 < len(np.unique(values)) <= _MAX_NUMBERED_CLASSES:
            return Number(name, float(values.mean()), float(values.std()) or 1.0)
    classes = sorted(set(_labels(rows)))
    if not 2 <= len(classes) <= _MAX_CLASSES:
        raise InputError(
            f"{quoted(name)} has {len(classes):,} distinct values, and classes must be 2 to {_MAX_CLASSES:,}"
        )
    return Class(name, classes)


def _has_digit(cell: str) -> bool:
    return any(map(str.isdigit, cell))


def _labels(rows: Rows) -> list[Any]:
    labels = rows.labels("target").tolist()
    if all(str(label).casefold() in _TRUTH for label in labels):
        return [_TRUTH[label.casefold()] for label in labels]
    return labels
