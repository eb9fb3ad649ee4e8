"""The baseline: a linear model on counts of Weisfeiler-Lehman labels (Shervashidze et al., 2011).

A node's label at depth 0 is all its types, or only the first, such as an atom's element. At depth d + 1 it is a hash of
its own label and of the multiset of its neighbours' labels and edge types at depth d.

Numbers are regressed by ridge regression on the counts, and classes by a linear SVM on the counts scaled to length 1.
Cross-validation chooses the types, the depth and the penalty, and the model is then fitted to all the graphs.
"""

import math
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, hstack
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Ridge
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from greedyq.prediction.property.features import Encoded, mixed
from greedyq.prediction.property.splits import Split
from greedyq.prediction.property.targets import Number, Target
from greedyq.prediction.run import TrainingRun

DEPTHS = range(7)
_PENALTY_STEP = 4.0  # the penalties tried are powers of this
_MAX_POWER = 6
_LEAST_GAIN = 0.003  # of the validation error, for the penalty to move on
_VALIDATED_GRAPHS = 2000  # a table whose tenth is smaller is validated on several tenths

_Counts = tuple[np.ndarray, csr_array]  # the distinct labels, and their counts as [graphs, labels]


class _Trial(NamedTuple):
    error: float
    depth: int
    types: int
    power: int  # of `_PENALTY_STEP`


@dataclass(frozen=True)
class WeisfeilerLehman:
    types: int  # an index into `Encoded.node_types`
    depth: int
    labels: np.ndarray  # [features], the hash of each label that was seen in training
    weights: np.ndarray  # [features, outputs], with one output for two classes
    bias: np.ndarray  # [outputs]

    @property
    def parameters(self) -> int:
        return self.weights.size + self.bias.size

    def outputs(self, graphs: Encoded, target: Target) -> np.ndarray:
        labels, features = _features(_label_counts(graphs, self.types, self.depth), target)
        rows = pd.Index(self.labels).get_indexer(labels)
        return _scores(features, np.where(rows[:, None] < 0, 0, self.weights[rows]), self.bias, target)


def fit_weisfeiler_lehman(
    graphs: Encoded,
    truth: np.ndarray,
    target: Target,
    folds: list[Split],
    run: TrainingRun,
    depths: Sequence[int] = DEPTHS,
) -> WeisfeilerLehman:
    """While `run` has time, try each choice of types at the greatest depth, and then the best one at each depth."""
    counts = [_label_counts(graphs, types, max(depths)) for types in range(len(graphs.node_types))]
    folds = folds[: math.ceil(_VALIDATED_GRAPHS / len(folds[0].validation))]

    def error(features: csr_array, power: int) -> float:
        errors = []
        for training, validation in folds:
            linear = _linear(features[training], truth[training], target, _PENALTY_STEP**power)
            errors.append(target.error(_scores(features[validation], *linear, target), truth[validation]))
        return float(np.mean(errors))

    def tuned(types: int, depth: int, first_power: int) -> _Trial:
        """Move the penalty while validation improves."""
        features = _features(counts[types][: depth + 1], target)[1]
        least, power = error(features, first_power), first_power
        for step in (1, -1):
            while run.seconds_left and abs(power + step) <= _MAX_POWER:
                if (tried := error(features, power + step)) >= (1 - _LEAST_GAIN) * least:
                    break
                least, power = tried, power + step
            if power != first_power:
                break
        return _Trial(least, depth, types, power)

    best = _Trial(math.inf, max(depths), 0, 2 if isinstance(target, Number) else -1)
    for depth in sorted(depths, reverse=True):
        for types in range(len(counts)) if depth == max(depths) else [best.types]:
            if run.seconds_left:
                best = min(best, tuned(types, depth, best.power))
    labels, features = _features(counts[best.types][: best.depth + 1], target)
    linear = _linear(features, truth, target, _PENALTY_STEP**best.power)
    return WeisfeilerLehman(best.types, best.depth, labels, *linear)


def _linear(features: csr_array, truth: np.ndarray, target: Target, penalty: float) -> tuple[np.ndarray, np.ndarray]:
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        if isinstance(target, Number):
            ridge = Ridge(penalty, solver="sparse_cg", tol=1e-3).fit(features, truth)
            return ridge.coef_.astype(np.float32)[:, None], np.array([ridge.intercept_], np.float32)
        # The SVM knows only the classes that the training graphs have. The others get a low score.
        weights, bias = (
            np.zeros((features.shape[1], target.outputs), np.float32),
            np.full(target.outputs, -9, np.float32),
        )
        if len(seen := np.unique(truth)) == 1:
            bias[seen] = 0
            return weights, bias
        svm = LinearSVC(C=1 / penalty, tol=1e-2, random_state=0).fit(features, truth)
    if target.outputs == 2:
        return svm.coef_.T.astype(np.float32), svm.intercept_.astype(np.float32)
    signs = np.array([-1, 1]) if len(seen) == 2 else 1
    weights[:, seen], bias[seen] = svm.coef_.T * signs, svm.intercept_ * signs
    return weights, bias


def _scores(features: csr_array, weights: np.ndarray, bias: np.ndarray, target: Target) -> np.ndarray:
    scores = features @ weights + bias
    return scores if scores.shape[1] == target.outputs else np.hstack([-scores, scores])


def _features(counts: list[_Counts], target: Target) -> _Counts:
    """Join the counts of several depths, and scale them for the target's linear model."""
    labels, blocks = zip(*counts, strict=True)
    joined = hstack(blocks, format="csr")
    return np.concatenate(labels), joined if isinstance(target, Number) else normalize(joined)


def node_labels(graphs: Encoded, types: int = 0) -> Iterator[np.ndarray]:
    """Yield each node's label at depth 0, 1 and so on, as 64-bit hashes."""
    labels = graphs.node_types[types]
    while True:
        yield labels
        running = np.concatenate([np.zeros(1, np.uint64), mixed(labels[graphs.senders] ^ graphs.arc_types).cumsum()])
        labels = mixed(
            mixed(labels + np.uint64(1)) + running[graphs.first_arcs + graphs.degrees] - running[graphs.first_arcs]
        )


def _label_counts(graphs: Encoded, types: int, depth: int) -> list[_Counts]:
    """Count each graph's nodes by their label, at each depth up to this one."""
    rows, counts = np.arange(len(graphs.sizes), dtype=np.int32).repeat(graphs.sizes), []
    for labels in islice(node_labels(graphs, types), depth + 1):
        columns, distinct = pd.factorize(labels)
        counts.append((distinct, csr_array((np.ones(len(rows)), (rows, columns.astype(np.int32))))))
    return counts
