"""An input as it was read, before a problem's rules apply."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from greedyq.problems.arrays import Indices, Reals

Label = int | str
Labels = NDArray[Any]  # int64, or Python objects where a label is text or too large

LARGEST_NUMBER = 1e100  # so that no sum of squares overflows


@dataclass
class Source:
    """Exactly one of `edges`, `points` and `matrix` is set. Nodes are positions in `labels`."""

    labels: Labels
    edges: Indices | None = None  # [edges, 2], with any loops and repeats
    weights: Reals | None = None
    node_weights: Reals | None = None
    points: Reals | None = None
    metric: str = "euclidean"
    matrix: Reals | None = None
    format: str = "json"
    columns: dict[str, str] = field(default_factory=dict)  # which column or attribute played each role
    warnings: list[str] = field(default_factory=list)

    def label(self, node: int) -> Label:
        return self.labels.item(node)


def numbered(count: int, first: int) -> Labels:
    return np.arange(first, first + count)


def usable(numbers: Reals) -> NDArray[np.bool_]:
    """False for NaN, infinity and what is nearly that."""
    return np.abs(numbers) <= LARGEST_NUMBER
