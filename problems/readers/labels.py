"""From the labels in a file to node numbers."""

import re
import unicodedata
from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd

from greedyq.problems.errors import InputError, quoted
from greedyq.problems.kernels.arrays import Indices, indices
from greedyq.problems.source import Labels

_PLAIN_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")


def typed(texts: list[str]) -> Labels:
    """Integers if every label is plainly one (`7`, not `007`), and otherwise all text."""
    if all(map(_PLAIN_INTEGER.fullmatch, texts)):
        return np.array(list(map(int, texts)), np.int64)
    return np.array(texts, object)


def folded(labels: Iterable[object]) -> list[str]:
    """Each label without what a reader would overlook: letter case, Unicode form, and a final full stop."""
    joined = "\0".join([str(label).replace("\0", "\1") for label in labels])
    return (unicodedata.normalize("NFKC", joined).casefold() + "\0").replace(".\0", "\0").split("\0")[:-1]


def lookalike_warnings(labels: Labels) -> list[str]:
    if labels.dtype != object or len(set(keys := folded(labels))) >= len(labels):
        return []
    other = int(pd.Index(keys).duplicated().argmax())
    pair = f"{quoted(labels[keys.index(keys[other])])} and {quoted(labels[other])}"
    return [f"Some labels look alike, such as {pair}. They are different nodes."]


def _number_cells(cells: np.ndarray, place: Callable[[int], str]) -> tuple[Indices, Labels]:
    """A node for each cell, in order of first mention, and the nodes' labels. Cells are integers or text."""
    nodes, labels = pd.factorize(cells)
    if cells.dtype != object:
        return indices(nodes), labels
    merged, labels = pd.factorize(np.array([label.strip() for label in labels], object))
    nodes = merged[nodes]
    if (empty := labels == "").any():
        raise InputError(f"{place(int(np.argmax(nodes == empty.argmax())))}: a label is missing")
    return indices(nodes), typed(labels.tolist())


def number_ends(cells: np.ndarray, place: Callable[[int], str]) -> tuple[Indices, Labels]:
    """A node for each end of an edge, and the nodes' labels: text in order of first mention, integers rising."""
    if cells.dtype != object and cells.min() >= 0 and cells.max() < 4 * len(cells):  # a table beats hashing
        present = np.zeros(cells.max() + 1, np.bool_)
        present[cells] = True
        return (present.cumsum(dtype=np.int32) - 1)[cells], np.flatnonzero(present)
    nodes, labels = _number_cells(cells, place)
    if labels.dtype == object:
        return nodes, labels
    labels, rank = np.unique(labels, return_inverse=True)
    return indices(rank)[nodes], labels


def distinct_labels(cells: np.ndarray, place: Callable[[int], str]) -> Labels:
    """The labels of cells that each introduce a node."""
    nodes, labels = _number_cells(cells, place)
    if len(labels) < len(nodes):
        row = int(np.argmax(nodes != np.arange(len(nodes))))
        raise InputError(f"{place(row)}: the label {quoted(labels.item(nodes[row]))} is used twice")
    return labels
