"""The applicability domain: whether a molecule is like those that the model was trained on."""

from dataclasses import dataclass

import numpy as np

from greedyq.prediction.property.fingerprints import tanimoto
from greedyq.prediction.property.graphs import Graphs, starts

_UNUSUAL_SHARE = 0.02  # of the training molecules are as far from all the others as the threshold
_THRESHOLDS = 0.2, 0.4  # the least and the greatest
_SAMPLE = 1000
_BLOCK = 2000


@dataclass(frozen=True)
class Domain:
    fingerprints: np.ndarray  # of the training molecules
    elements: np.ndarray  # their atomic numbers
    threshold: np.ndarray  # a scalar: a molecule with no neighbour this similar is unfamiliar

    @staticmethod
    def of(fingerprints: np.ndarray, elements: np.ndarray) -> "Domain":
        distinct = np.unique(fingerprints, axis=0)
        sample = distinct[:: 1 + len(distinct) // _SAMPLE]
        usual = np.quantile(nearest_similarity(sample, distinct, other_only=True), _UNUSUAL_SHARE)
        return Domain(distinct, np.unique(elements), np.array(np.clip(usual, *_THRESHOLDS)))

    def is_unfamiliar(self, graphs: Graphs, similarity: np.ndarray) -> np.ndarray:
        """Whether each molecule has no close neighbour, or has an element that no training molecule had."""
        is_new = ~np.isin(graphs.node_attributes["element"], self.elements)
        return (similarity < self.threshold) | np.logical_or.reduceat(is_new, starts(graphs.sizes))


def nearest_similarity(asked: np.ndarray, known: np.ndarray, other_only: bool = False) -> np.ndarray:
    """Return each asked fingerprint's greatest similarity to a known one, perhaps leaving out any that equals it."""
    best = np.zeros(len(asked))
    for row in range(0, len(asked), _BLOCK):
        for column in range(0, len(known), _BLOCK):
            similarities = tanimoto(asked[row : row + _BLOCK], known[column : column + _BLOCK])
            if other_only:
                similarities[similarities == 1] = 0
            best[row : row + _BLOCK] = np.maximum(best[row : row + _BLOCK], similarities.max(1))
    return best
