"""Keeps the cost of an instance in line with its file, when a header declares far more nodes than the file mentions."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from greedyq.problems.base import Problem
from greedyq.problems.errors import InputError
from greedyq.problems.kernels.arrays import indices
from greedyq.problems.limits import FREE_ISOLATED_NODES
from greedyq.problems.source import Label, Source

_COUNTED_FORMATS = "dimacs", "pace", "hitting_set", "gset", "matrix_market"  # their labels are consecutive numbers


def drop_isolated_nodes(problem: Problem[Any], source: Source, named: Iterable[Label]) -> int:
    """If most nodes are mentioned neither by the file nor by the request's `named`, remove them. Returns how many.

    They are all alike, so an answer needs at most one, or as many as its budget buys, and those stay. If the problem
    needs them all, this raises InputError instead.
    """
    pairs = source.members if source.edges is None else source.edges
    if pairs is None or source.format not in _COUNTED_FORMATS:
        return 0
    allowed, ends = FREE_ISOLATED_NODES + pairs.size, slice(2 if source.members is None else 1)
    if len(source.elements) > allowed:
        raise InputError(f"the file declares {len(source.elements):,} elements, but most of them are in no set")
    if len(source.labels) <= allowed:
        return 0
    first, kept = int(source.labels[0]), np.zeros(len(source.labels), np.bool_)
    kept[pairs[:, ends]] = True
    if source.node_weights is not None:
        kept |= source.node_weights != 1
    # A node's default weight is 1, and as a linear term that would count.
    if not problem.ignores_isolated_nodes or (problem.formats.takes_terms and source.node_weights is not None):
        raise InputError(
            f"the file declares {len(kept):,} nodes, but mentions only {np.count_nonzero(kept):,}. Each of the others "
            f"would count in the answer, so at most {FREE_ISOLATED_NODES:,} may go unmentioned"
        )
    texts = (str(label).removesuffix(".0") for label in named)
    nodes = (int(text) - first for text in texts if text.isdecimal() and len(text) < 20)
    kept[[node for node in nodes if 0 <= node < len(kept)]] = True
    spare = 1 + math.ceil(min(source.budget or 0, len(kept)))
    kept[np.flatnonzero(~kept[: spare + np.count_nonzero(kept)])[:spare]] = True

    remaining = np.flatnonzero(kept)
    pairs[:, ends] = indices(np.searchsorted(remaining, pairs[:, ends]))
    source.labels = source.labels[remaining]
    source.node_weights = None if source.node_weights is None else source.node_weights[remaining]
    if dropped := len(kept) - len(remaining):
        source.warnings.append(f"Nodes that only the header declares ({dropped:,}) cannot matter, and were left out.")
    return dropped
