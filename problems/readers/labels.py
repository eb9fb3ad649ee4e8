"""Maps the labels in a file to node indices."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable

import numpy as np
import pandas as pd

from greedyq.problems.errors import InputError, quoted
from greedyq.problems.kernels.arrays import Indices, indices
from greedyq.problems.source import Labels

_PLAIN_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")

# A whole number that went through a float: 2.0, or 2.000000e+00. 2.000 is left out, since it may mean two thousand.
_WHOLE_FLOAT = re.compile(r"(?:0|-?[1-9][0-9]{0,14})(?:[.,](?!000$)0+)?|-?[0-9](?:\.[0-9]+)?e\+(?:0[0-9]|1[0-4])")

# What databases, spreadsheets and people write for a missing value.
MISSING = {"", "-", "\u2013", "NULL", "(null)", "\\N", "<NA>", "N/A"}
MISSING |= {"#N/A", "#NV", "#REF!", "#VALUE!", "#NAME?", "#NULL!", "#DIV/0!"}
MARKS_OR_NAMES = {"NA", "null", "None", "NaN", "nan", "n/a"}


def doubtful_label(labels: Collection[str]) -> str | None:
    """Return the label that could also be a program's word for a missing value, such as R's NA, if there is one.

    A program has only one such word, so several are names. So is NA among other codes of capital letters.
    """
    found = MARKS_OR_NAMES.intersection(labels)
    if len(found) != 1 or (found == {"NA"} and all(label.isupper() and label.isalpha() for label in labels)):
        return None
    return found.pop()


def doubt(label: str, place: str, kind: str) -> InputError:
    """`kind` is the format with which the user can say that the table is to be taken as it is."""
    return InputError(
        f"{place}: a label is missing, if {quoted(label)} marks no value; remove such rows, "
        f"or if it is a name, set format={kind}"
    )


def typed_labels(texts: list[str]) -> Labels:
    """Return the labels as integers if all are in canonical form (`7`, not `007`), and otherwise as text."""
    if all(map(_PLAIN_INTEGER.fullmatch, texts)):
        return np.array(list(map(int, texts)), np.int64)
    return np.array(texts, object)


def _without_float_spelling(texts: list[str]) -> list[str]:
    """If every label is a whole number, spell them all as integers, so that 2 and 2.0 are one node."""
    if all(map(_PLAIN_INTEGER.fullmatch, texts)) or not all(map(_WHOLE_FLOAT.fullmatch, texts)):
        return texts
    values = [float(text.replace(",", ".")) for text in texts]
    return [str(int(value)) for value in values] if all(value.is_integer() for value in values) else texts


def folded(labels: Iterable[object]) -> list[str]:
    """Return each label case-folded, in Unicode form NFKC and without a final `.` or `.0`, so that lookalikes match."""
    joined = "\0".join([str(label).replace("\0", "\1") for label in labels])
    joined = unicodedata.normalize("NFKC", joined).casefold() + "\0"
    return joined.replace(".\0", "\0").replace(".0\0", "\0").split("\0")[:-1]


def lookalike_warnings(labels: Labels) -> list[str]:
    if labels.dtype != object or len(set(keys := folded(labels))) >= len(labels):
        return []
    other = int(pd.Index(keys).duplicated().argmax())
    pair = f"{quoted(labels[keys.index(keys[other])])} and {quoted(labels[other])}"
    return [f"Some labels look alike, such as {pair}. They are different nodes."]


def index_cells(cells: np.ndarray, place: Callable[[int], str]) -> tuple[Indices, Labels]:
    """Return each cell's node index, and the nodes' labels in order of first appearance. Cells are integers or text."""
    nodes, labels = pd.factorize(cells)
    if cells.dtype != object:
        return indices(nodes), labels
    given = labels.tolist()
    if (cleaned := _without_float_spelling(list(map(str.strip, given)))) != given:
        merged, labels = pd.factorize(np.array(cleaned, object))
        nodes = merged[nodes]
    if (empty := labels == "").any():
        raise InputError(f"{place(int(np.argmax(nodes == empty.argmax())))}: a label is missing")
    return indices(nodes), typed_labels(labels.tolist())


def index_endpoints(cells: np.ndarray, place: Callable[[int], str]) -> tuple[Indices, Labels]:
    """Return each edge endpoint's node index, and the nodes' labels.

    Text labels are in order of first appearance, and integer labels in ascending order.
    """
    if cells.dtype != object and cells.min() >= 0 and cells.max() < 4 * len(cells):
        # For small integers, a lookup table is faster than hashing.
        present = np.zeros(cells.max() + 1, np.bool_)
        present[cells] = True
        return (present.cumsum(dtype=np.int32) - 1)[cells], np.flatnonzero(present)
    nodes, labels = index_cells(cells, place)
    if labels.dtype == object:
        return nodes, labels
    labels, rank = np.unique(labels, return_inverse=True)
    return indices(rank)[nodes], labels


def place_labels(cells: np.ndarray, warnings: list[str]) -> Labels:
    """Return a label for each place. One whose name is missing, or was used before, is told apart by its number."""
    if cells.dtype != object and pd.Index(cells).is_unique:
        return cells
    names = _without_float_spelling(list(map(str.strip, map(str, cells.tolist()))))
    if MISSING.isdisjoint(names) and len(set(names)) == len(names):
        return typed_labels(names)
    labels: dict[str, None] = {}
    for number, name in enumerate(names, 1):
        label = f"place {number}" if name in MISSING else name
        while label in labels:
            label += f" (place {number})"
        labels[label] = None
    renamed = [label for label, name in zip(labels, names, strict=True) if label != name]
    warnings.append(f"Places with a missing or repeated name ({len(renamed):,}) got one like {quoted(renamed[0])}.")
    return typed_labels(list(labels))


def distinct_labels(cells: np.ndarray, place: Callable[[int], str]) -> Labels:
    """Return the labels of cells that each define one node. A repeated label is an error."""
    nodes, labels = index_cells(cells, place)
    if len(labels) < len(nodes):
        row = int(np.argmax(nodes != np.arange(len(nodes))))
        raise InputError(f"{place(row)}: the label {quoted(labels.item(nodes[row]))} is used twice")
    return labels
