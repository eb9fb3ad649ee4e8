"""Says which chosen set covers each element."""

import numpy as np

from greedyq.problems.answers import Names
from greedyq.problems.base import AnswerSize
from greedyq.problems.kernels.arrays import Indices
from greedyq.problems.source import Label, Source


def covered_by(members: Indices, chosen: Indices, names: Names) -> list[tuple[Label, Label]] | None:
    """Pair each covered element with the first of `chosen` that holds it. None if the elements have no names."""
    if not len(names.others):
        return None
    rank = np.full(len(names.labels), len(chosen))
    rank[chosen] = np.arange(len(chosen))
    first = np.full(len(names.others), len(chosen))
    np.minimum.at(first, members[:, 1], rank[members[:, 0]])
    covered = first < len(chosen)
    return list(zip(names.others[covered].tolist(), names.of(chosen[first[covered]]), strict=True))


def with_covered_by(size: AnswerSize, source: Source) -> AnswerSize:
    pairs = len(source.elements)
    return size._replace(in_best=2 * pairs, other_bytes=size.other_bytes + len("[]") * pairs)
