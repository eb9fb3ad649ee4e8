"""The simple ways to rank the answers to (subject, relation, ?). Each uses all facts before the query's time."""

import numpy as np

from greedyq.prediction.temporal.chains import NODE, NODE_RELATION, PAIR, TRIPLE
from greedyq.prediction.temporal.features import DECAYED, TOTAL, Described

# These were chosen on ICEWS14's validation month.
_DECAY_WEIGHTS = np.array([1, 0.5, 0.25, 0.12])  # of the counts that decay at each rate, the fastest first
_PARTNER_WEIGHT = _SHARE_WEIGHT = 0.1


def popularity(described: Described) -> np.ndarray:
    """The relation's most frequent objects, and then the most frequent entities."""
    counts = described.target_features[..., TOTAL].astype(np.float64)
    return counts[..., NODE_RELATION] + 1e-9 * counts[..., NODE]


def recurrence(described: Described) -> np.ndarray:
    """The objects that the subject and relation have had, by how often and how lately, and then the relation's."""
    return _weight(described, TRIPLE) + 1e-3 * _share(described)


def recurrence_with_partners(described: Described) -> np.ndarray:
    """Also counts the entities that the subject has met in any relation."""
    return _weight(described, TRIPLE) + _PARTNER_WEIGHT * _weight(described, PAIR) + _SHARE_WEIGHT * _share(described)


def _weight(described: Described, kind: int) -> np.ndarray:
    return described.target_features[..., kind, DECAYED:] @ _DECAY_WEIGHTS


def _share(described: Described) -> np.ndarray:
    """Each object's share of the relation's facts. The entities' own counts break ties."""
    weights = _weight(described, NODE_RELATION) + 1e-9 * _weight(described, NODE)
    return weights / (1e-9 + weights.sum(1, keepdims=True))
