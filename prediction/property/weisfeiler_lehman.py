"""The baseline: a linear model on counts of Weisfeiler-Lehman labels (Shervashidze et al., 2011).

A node's label at depth 0 is its types. At depth d + 1 it is a hash of its own label and of the multiset of its
neighbours' labels and edge types at depth d. Numbers are regressed by ridge regression on the counts, and classes by a
linear SVM on the counts scaled to length 1. The depth and the penalty are chosen on validation.
"""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, hstack
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Ridge
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from greedyq.prediction.property.features import Encoded, mixed
from greedyq.prediction.property.fitting import Split
from greedyq.prediction.property.targets import Number, Target
from greedyq.prediction.run import Run

DEPTHS = range(7)
_PENALTY_STEP = 4.0  # the penalties tried are powers of this
_MAX_POWER = 6
_LEAST_GAIN = 0.003  # of the validation error, for the penalty to move on


@dataclass(frozen=True)
class WeisfeilerLehman:
    depth: int
    labels: np.ndarray  # [features], the hash of each label that was seen in training
    weights: np.ndarray  # [features, outputs], with one output for two classes
    bias: np.ndarray  # [outputs]

    @property
    def parameters(self) -> int:
        return self.weights.size + self.bias.size

    def outputs(self, graphs: Encoded, target: Target) -> np.ndarray:
        known = pd.Index(self.labels)
        levels = islice(node_labels(graphs), self.depth + 1)
        counts = sum(_counts(known.get_indexer(labels), len(known), graphs) for labels in levels)
        return self.apply(_scaled(counts, target), target)

    def apply(self, features: csr_array, target: Target) -> np.ndarray:
        scores = features @ self.weights + self.bias
        return scores if scores.shape[1] == target.outputs else np.hstack([-scores, scores])


def fit_weisfeiler_lehman(
    graphs: Encoded, truth: np.ndarray, target: Target, split: Split, run: Run, depths: Sequence[int] = DEPTHS
) -> WeisfeilerLehman:
    """Try each depth, the deepest first, while `run` has time. At each, move the penalty while validation improves."""
    in_training = np.isin(np.arange(len(graphs.sizes)), split.training).repeat(graphs.sizes)
    vocabularies, blocks = [], []
    for labels in islice(node_labels(graphs), max(depths) + 1):
        vocabularies.append(pd.unique(labels[in_training]))
        blocks.append(_counts(pd.Index(vocabularies[-1]).get_indexer(labels), len(vocabularies[-1]), graphs))

    def trial(depth: int, power: int) -> tuple[float, WeisfeilerLehman]:
        features = _scaled(hstack(blocks[: depth + 1], format="csr"), target)
        weights, bias = _linear(features[split.training], truth[split.training], target, _PENALTY_STEP**power)
        model = WeisfeilerLehman(depth, np.concatenate(vocabularies[: depth + 1]), weights, bias)
        return target.error(model.apply(features[split.validation], target), truth[split.validation]), model

    best, power = None, 2 if isinstance(target, Number) else -1
    for depth in sorted(depths, reverse=True):
        if best and not run.seconds_left:
            break
        here, start = trial(depth, power), power
        for step in (1, -1):
            while run.seconds_left and abs(power + step) <= _MAX_POWER:
                if (tried := trial(depth, power + step))[0] >= (1 - _LEAST_GAIN) * here[0]:
                    break
                here, power = tried, power + step
            if power != start:
                break
        best = here if best is None or here[0] <= best[0] else best
    assert best is not None
    return best[1]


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


def _scaled(counts: csr_array, target: Target) -> csr_array:
    return counts if isinstance(target, Number) else normalize(counts)


def node_labels(graphs: Encoded) -> Iterator[np.ndarray]:
    """Yield each node's label at depth 0, 1 and so on, as 64-bit hashes."""
    labels = graphs.node_types
    while True:
        yield labels
        running = np.concatenate([np.zeros(1, np.uint64), mixed(labels[graphs.senders] ^ graphs.arc_types).cumsum()])
        labels = mixed(
            mixed(labels + np.uint64(1)) + running[graphs.first_arcs + graphs.degrees] - running[graphs.first_arcs]
        )


def _counts(columns: np.ndarray, width: int, graphs: Encoded) -> csr_array:
    """Count each graph's nodes by their column, [graphs, width]. A column of -1 is left out."""
    seen, rows = columns >= 0, np.arange(len(graphs.sizes), dtype=np.int32).repeat(graphs.sizes)
    return csr_array((np.ones(seen.sum()), (rows[seen], columns[seen].astype(np.int32))), (len(graphs.sizes), width))
