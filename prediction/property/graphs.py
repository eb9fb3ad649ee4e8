"""A list of graphs with node and edge attributes, held as one set of arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]
Attributes = dict[str, NDArray[Any]]  # by name, a value for each node or edge; None is a missing value


class OneGraph(NamedTuple):
    size: int  # nodes, which are numbered from 0
    edges: Any  # [edges, 2]
    node_attributes: dict[str, Any]  # by name, a value for each node
    edge_attributes: dict[str, Any]
    directed: bool = False


@dataclass(frozen=True)
class Graphs:
    """The nodes and the edges of each graph follow those of the graph before it."""

    sizes: Integers  # [graphs], nodes in each
    edge_counts: Integers  # [graphs]
    edges: Integers  # [edges, 2], as indices among all nodes
    node_attributes: Attributes
    edge_attributes: Attributes
    directed: bool = False
    structures: Sequence[bytes] = ()  # for molecules, each in RDKit's binary form and without stereochemistry

    @staticmethod
    def join(graphs: Sequence[OneGraph]) -> "Graphs":
        sizes = np.array([graph.size for graph in graphs], np.int64)
        counts = np.array([len(graph.edges) for graph in graphs], np.int64)
        edges = np.concatenate([np.asarray(graph.edges, np.int64).reshape(-1, 2) for graph in graphs])
        return Graphs(
            sizes,
            counts,
            edges + starts(sizes).repeat(counts)[:, None],
            _joined([graph.node_attributes for graph in graphs], sizes),
            _joined([graph.edge_attributes for graph in graphs], counts),
            any(graph.directed for graph in graphs),
        )

    def __len__(self) -> int:
        return len(self.sizes)

    @property
    def molecules(self) -> bool:
        return bool(self.structures)

    @cached_property
    def degrees(self) -> Integers:
        return np.bincount(self.edges.ravel(), minlength=self.sizes.sum())


def starts(counts: Integers) -> Integers:
    """Where each of these consecutive runs begins."""
    return counts.cumsum() - counts


def ranges(firsts: Integers, counts: Integers) -> Integers:
    """Concatenate `arange(first, first + count)` for each pair."""
    return np.arange(counts.sum()) + (firsts - starts(counts)).repeat(counts)


def _joined(parts: list[dict[str, Any]], counts: Integers) -> Attributes:
    joined = {}
    for name in dict.fromkeys(name for part in parts for name in part):
        values = (value for part, count in zip(parts, counts, strict=True) for value in part.get(name, [None] * count))
        joined[name] = np.fromiter(values, object, counts.sum())
    return joined
