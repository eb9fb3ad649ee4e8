"""The two models that read a molecule's descriptors: the Gaussian process and the extra trees."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from greedyq.prediction.property import descriptors
from greedyq.prediction.property.domain import nearest_similarity
from greedyq.prediction.property.gaussian_process import MAX_MOLECULES, GaussianProcess
from greedyq.prediction.property.graphs import Integers
from greedyq.prediction.property.splits import Split
from greedyq.prediction.property.targets import Target
from greedyq.prediction.property.trees import Trees
from greedyq.prediction.run import TrainingRun

PROCESS = "Gaussian process"
TREES = "extra trees"

_DESCRIBING_SHARE = 0.35  # of the time, at most
_TREES_SHARE = 0.2  # of the time that is then left
_HELD_OUT_TREES_SHARE = 0.05
_TREES = 200
_HELD_OUT_TREES = 40  # for each split
_MAX_DESCRIBED = 50_000
_DESCRIBED_AT_ONCE = 100


class Estimates(NamedTuple):
    by_model: dict[str, np.ndarray]  # each [molecules, outputs]
    variances: np.ndarray  # [molecules], the Gaussian process's


@dataclass(frozen=True)
class DescriptorModels:
    names: list[str]  # of the descriptors
    medians: np.ndarray  # [descriptors], which stand in for missing values
    process: GaussianProcess
    trees: Trees

    def __post_init__(self) -> None:
        if not self.trees.features.max() < len(self.names) == len(self.medians) == self.process.descriptors.shape[1]:
            raise ValueError("the models do not have the same descriptors")

    def estimates(self, structures: Sequence[bytes], fingerprints: np.ndarray, target: Target) -> Estimates:
        inputs = _filled(descriptors.describe(structures, self.names), self.medians)
        means, variances = self.process.predict(inputs, fingerprints)
        return Estimates({PROCESS: means, TREES: self.trees.estimates(inputs, target)}, variances)


class Fitted(NamedTuple):
    models: DescriptorModels
    held_out: Estimates  # for each training molecule, without its split's validation rows; NaN if there is none
    similarities: np.ndarray  # of each held-out molecule to the nearest that its split trains on
    described: int  # how many molecules there was time for
    seconds: dict[str, float]  # by model, each with the time of the descriptors


def fit_descriptor_models(
    structures: Sequence[bytes],
    fingerprints: np.ndarray,
    truth: np.ndarray,
    target: Target,
    folds: list[Split],
    run: TrainingRun,
) -> Fitted:
    """Fit both models to all the molecules, or to as many as there is time to describe, drawn at random."""
    run = run.part(1.0)
    # However short the time, the first split has a molecule on each side.
    first = [folds[0].validation[0], folds[0].training[0]]
    order = pd.unique(np.concatenate([first, np.random.default_rng(run.seed).permutation(len(truth))]))
    inputs = _describe_in_time([structures[row] for row in order[:_MAX_DESCRIBED]], run.part(_DESCRIBING_SHARE))
    rows = order[: len(inputs)]
    medians = pd.DataFrame(inputs).median().fillna(0).to_numpy(np.float32)
    inputs = _filled(inputs, medians)
    describing_seconds = run.elapsed

    trees = Trees.fit(inputs, truth[rows], target, _TREES, run.part(_TREES_SHARE))
    seconds = {TREES: run.elapsed}
    given = rows[:MAX_MOLECULES]
    process = GaussianProcess.fit(inputs[:MAX_MOLECULES], fingerprints[given], target.as_estimates(truth[given]))

    missing = np.full((len(truth), target.outputs), np.nan)
    held_out = Estimates({PROCESS: missing, TREES: missing.copy()}, np.full(len(truth), np.nan))
    groups = _places(given, folds)
    for group, (means, variances) in zip(groups, process.left_out(groups), strict=True):
        held_out.by_model[PROCESS][given[group]] = means
        held_out.variances[given[group]] = variances
    seconds[PROCESS] = describing_seconds + run.elapsed - seconds[TREES]
    for group in _places(rows, folds):
        others = np.delete(np.arange(len(rows)), group)
        part = run.part(_HELD_OUT_TREES_SHARE / len(folds))
        forest = Trees.fit(inputs[others], truth[rows[others]], target, _HELD_OUT_TREES, part)
        held_out.by_model[TREES][rows[group]] = forest.estimates(inputs[group], target)
    similarities = np.full(len(truth), np.nan)
    for training, validation in folds:
        asked = np.intersect1d(validation, given)
        similarities[asked] = nearest_similarity(fingerprints[asked], fingerprints[training])
    models = DescriptorModels(descriptors.NAMES, medians, process, trees)
    return Fitted(models, held_out, similarities, len(rows), seconds)


def _describe_in_time(structures: list[bytes], run: TrainingRun) -> np.ndarray:
    parts = []
    for start in range(0, len(structures), _DESCRIBED_AT_ONCE):
        parts.append(descriptors.describe(structures[start : start + _DESCRIBED_AT_ONCE], descriptors.NAMES))
        if not run.seconds_left:
            break
    return np.concatenate(parts)


def _filled(inputs: np.ndarray, medians: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(inputs), medians, inputs)


def _places(rows: Integers, folds: list[Split]) -> list[Integers]:
    """For each split that validates on any of `rows`, return where those are among them."""
    return [places for fold in folds if len(places := np.flatnonzero(np.isin(rows, fold.validation)))]
