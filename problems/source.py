"""A parsed input, before `Problem.build_instance` validates it for a particular problem."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from greedyq.problems.kernels.arrays import Indices, Reals, distinct, indices
from greedyq.problems.limits import FREE_ISOLATED_NODES, LARGEST_NUMBER
from greedyq.problems.orders import Orders

Label = int | str
Labels = NDArray[Any]  # int64, or Python objects if any label is text or too large for int64


class Cells(NamedTuple):
    """The user's own columns, as their file spells them."""

    names: list[str]  # which may repeat
    rows: dict[Label, list[str]]


@dataclass
class Source:
    """Exactly one of `edges`, `points`, `matrix` and `members` is set. A node is an index into `labels`."""

    labels: Labels  # [nodes], the user's name for each node
    edges: Indices | None = None  # [edges, 2], which may include self-loops and repeated edges
    weights: Reals | None = None  # [edges]
    node_weights: Reals | None = None  # [nodes]; for sets, their costs
    points: Reals | None = None  # [nodes, dimensions]
    metric: str = "euclidean"  # how to measure the distance between points
    matrix: Reals | None = None  # [nodes, nodes], from each row's node to each column's; NaN or inf is no way
    members: Indices | None = None  # [pairs, 2]: a set, as a node, and one of its elements, as an index into `elements`
    elements: Labels = field(default_factory=lambda: numbered(0, 0))  # [elements], the user's name for each
    format: str = "json"  # the format that the input was read as
    columns: dict[str, str] = field(default_factory=dict)  # by role, the column or attribute that was read for it
    warnings: list[str] = field(default_factory=list)  # sentences for the user about how the input was interpreted
    directed: bool | None = None  # whether edges run one way; None if the input does not say
    attributes: dict[str, NDArray[Any]] = field(default_factory=dict)  # by name, the user's own column of each node
    cells: Callable[[], Cells] | None = None  # for places from a table; it may read the file again
    junctions: Labels = field(default_factory=lambda: numbered(0, 0))  # the nodes that `keep_only` set aside
    walk_nodes: int = 0  # for a tour on roads, an upper estimate of the nodes in one walk
    as_sets: "Source | None" = None  # this source as it was before its sets were turned into edges
    whole: "Source | None" = None  # this source as it was before `keep_only`
    kept: Indices | None = None  # after `keep_only`, the index in `whole` of each node and then of each junction
    values: Reals | None = None  # [elements], what it is worth to cover each
    orders: Orders | None = None  # the places' demands, windows and so on
    offset: float = 0.0  # a constant in the objective
    declared: range = range(0)  # the labels that a header counts, of which `labels` may lack the unmentioned ones

    @staticmethod
    def of_declared(declared: range, pairs: Indices, elements: Labels | None = None) -> "Source":
        """Build a graph, or with `elements` sets, on consecutive labels. The nodes in `pairs` index `declared`.

        If `pairs` leaves most of the nodes unmentioned, the source has only those that it mentions.
        """
        nodes = pairs if elements is None else pairs[:, 0]
        if len(declared) <= FREE_ISOLATED_NODES + pairs.size:
            labels = numbered(len(declared), declared.start)
        else:
            labels = distinct(nodes).astype(np.int64)
            nodes[...] = np.searchsorted(labels, nodes)
            labels += declared.start
        if elements is None:
            return Source(labels, edges=pairs, declared=declared)
        return Source(labels, members=pairs, elements=elements, declared=declared)

    def add_declared(self, labels: Labels, weight: float) -> None:
        """Add those of these declared labels that the source lacks, as nodes without edges that weigh `weight`."""
        if len(self.labels) == len(self.declared):
            return
        union = distinct(np.append(self.labels, labels))
        moved = indices(np.searchsorted(union, self.labels))
        if self.edges is not None:
            self.edges = moved[self.edges]
        if self.members is not None:
            self.members[:, 0] = moved[self.members[:, 0]]
        if self.node_weights is not None:
            weights = np.full(len(union), weight)
            weights[moved] = self.node_weights
            self.node_weights = weights
        self.labels = union

    @property
    def kind(self) -> str:
        """The kind of data that the input holds, worded for an error message."""
        kinds = {"edges": self.edges, "points": self.points, "a matrix": self.matrix, "sets": self.members}
        return next(name for name, given in kinds.items() if given is not None)

    @property
    def others(self) -> Labels:
        """The names of what an answer may mention besides nodes: the elements of sets, or the junctions of roads."""
        return self.elements if len(self.elements) else self.junctions

    def keep_only(self, nodes: Indices, junctions: Indices) -> None:
        """Reduce the labels and attributes to those of `nodes`, once an instance has been built on them alone."""
        self.whole, self.kept = replace(self), np.concatenate([nodes, junctions])
        self.labels, self.junctions = self.labels[nodes], self.labels[junctions]
        self.attributes = {name: values[nodes] for name, values in self.attributes.items()}

    def label(self, node: int) -> Label:
        """Return the user's name for a node. Indices from `len(labels)` upwards refer to `others`."""
        return self.labels.item(node) if node < len(self.labels) else self.others.item(node - len(self.labels))


def numbered(count: int, first: int) -> Labels:
    """Consecutive integer labels, for an input that does not name its nodes."""
    return np.arange(first, first + count)


def usable(numbers: Reals) -> NDArray[np.bool_]:
    """Return a mask that is False for NaN and for any magnitude above `LARGEST_NUMBER`, including infinity."""
    return np.abs(numbers) <= LARGEST_NUMBER
