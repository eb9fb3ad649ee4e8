"""An input as it was read, before a problem's rules apply."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from greedyq.problems.kernels.arrays import Indices, Reals

Label = int | str
Labels = NDArray[Any]  # int64, or Python objects where a label is text or too large

LARGEST_NUMBER = 1e100  # so that no sum of squares overflows


@dataclass
class Source:
    """Exactly one of `edges`, `points`, `matrix` and `members` is set. Nodes are positions in `labels`."""

    labels: Labels
    edges: Indices | None = None  # [edges, 2], with any loops and repeats
    weights: Reals | None = None
    node_weights: Reals | None = None
    points: Reals | None = None
    metric: str = "euclidean"
    matrix: Reals | None = None
    members: Indices | None = None  # [pairs, 2]: a node that is a set, and a position in `elements`
    elements: Labels = field(default_factory=lambda: numbered(0, 0))
    format: str = "json"
    columns: dict[str, str] = field(default_factory=dict)  # which column or attribute played each role
    warnings: list[str] = field(default_factory=list)

    @property
    def kind(self) -> str:
        """For messages."""
        kinds = {"edges": self.edges, "points": self.points, "a matrix": self.matrix, "sets": self.members}
        return next(name for name, given in kinds.items() if given is not None)

    def label(self, node: int) -> Label:
        """The numbers after the last node stand for the elements."""
        return self.labels.item(node) if node < len(self.labels) else self.elements.item(node - len(self.labels))


def numbered(count: int, first: int) -> Labels:
    return np.arange(first, first + count)


def usable(numbers: Reals) -> NDArray[np.bool_]:
    """False for NaN, infinity and what is nearly that."""
    return np.abs(numbers) <= LARGEST_NUMBER
