"""Keeps the cost of an instance in line with its file, when a header declares far more nodes than the file mentions."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from greedyq.problems.base import Problem
from greedyq.problems.errors import InputError
from greedyq.problems.kernels.arrays import distinct
from greedyq.problems.limits import FREE_ISOLATED_NODES
from greedyq.problems.source import Label, Source


def drop_isolated_nodes(problem: Problem[Any], source: Source, named: Iterable[Label], budget: float) -> int:
    """Of the nodes that only the header declares, keep those that can matter. Returns how many are left out.

    They are all alike, so an answer needs at most one, or as many as its `budget` buys, besides those that the request
    has `named`. If the problem needs them all, this raises InputError instead.
    """
    declared = source.declared
    if len(source.labels) >= len(declared):
        return 0
    spare = 1 + math.ceil(min(budget, len(declared)))
    if not problem.ignores_isolated_nodes or spare > FREE_ISOLATED_NODES:
        raise InputError(
            f"the file declares {len(declared):,} nodes, but mentions only {len(source.labels):,}. Each of the others "
            f"would count in the answer, so at most {FREE_ISOLATED_NODES:,} may go unmentioned"
        )
    texts = (str(label).removesuffix(".0") for label in named)
    wanted = [int(text) for text in texts if text.isdecimal() and len(text) < 20 and int(text) in declared]
    kept = distinct(np.append(source.labels, np.array(wanted, np.int64)))
    unmentioned = np.setdiff1d(declared[: spare + len(kept)], kept, assume_unique=True)
    source.add_declared(np.append(kept, unmentioned[:spare]), problem.formats.default_node_weight)
    if dropped := len(declared) - len(source.labels):
        source.warnings.append(f"Nodes that only the header declares ({dropped:,}) cannot matter, and were left out.")
    return dropped
