"""Weighs the models of an ensemble, and sizes its uncertainty, by its errors on held-out rows."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls

COVERAGE = 0.9  # the share of true values that should lie within the uncertainty
_PULL_TO_EQUAL = 10.0  # in rows' worth of squared error; a few rows cannot tell good models apart
_LEAST_WEIGHT = 0.05  # a model with less is dropped, which may spare a prediction the descriptors' time

ByName = dict[str, np.ndarray]


def fit_weights(estimates: ByName, truth: np.ndarray) -> dict[str, float]:
    """Return positive weights that sum to 1 and give a low squared error (Breiman, "Stacked regressions", 1996)."""
    errors = np.column_stack([(one - truth).ravel() for one in estimates.values()])
    least = np.square(errors).sum(0).min() / len(truth)
    penalty = math.sqrt(_PULL_TO_EQUAL) * np.eye(len(estimates))
    system = np.vstack([errors / math.sqrt(least + 1e-12), penalty, np.ones(len(estimates))])
    # Only the last equation asks for anything but 0, so it sets the weights' sum and leaves their ratios to the others.
    weights = nnls(system, np.append(np.zeros(len(system) - 1), 1))[0]
    weights[weights < _LEAST_WEIGHT * weights.sum()] = 0
    return {name: float(weight / weights.sum()) for name, weight in zip(estimates, weights, strict=True) if weight}


def combined(weights: dict[str, float], estimates: ByName) -> np.ndarray:
    return np.sum([weight * estimates[name] for name, weight in weights.items()], axis=0)


@dataclass(frozen=True)
class Uncertainty:
    """A conformal interval, which widens with each sign of doubt, such as the distance to the training molecules."""

    usual: dict[str, float]  # the mean of each sign on the held-out rows
    scale: float

    @staticmethod
    def fit(signs: ByName, errors: np.ndarray) -> "Uncertainty":
        usual = {name: float(values.mean()) for name, values in signs.items() if values.mean() > 0}
        ratios = np.sort(np.abs(errors) / Uncertainty(usual, 1.0).half_widths(signs, len(errors)))
        rank = min(len(errors), math.ceil(COVERAGE * (len(errors) + 1)))
        return Uncertainty(usual, float(ratios[rank - 1]))

    def half_widths(self, signs: ByName, count: int) -> np.ndarray:
        return self.scale * np.sqrt(sum((signs[name] / usual for name, usual in self.usual.items()), np.ones(count)))
