"""Turns sets, such as each student's exams, into a graph in which the members of each set all conflict."""

from copy import copy

import numpy as np

from greedyq.problems.errors import AmbiguousError, InputError, quoted
from greedyq.problems.kernels.arrays import indices
from greedyq.problems.libraries import sparse
from greedyq.problems.limits import Limits
from greedyq.problems.source import Source, numbered

_PAIRS_PER_EDGE = 10  # many sets may repeat a pair, so there can be more pairs than the limit on edges


def as_conflicts(source: Source, limits: Limits) -> None:
    """Change the source in place, so that the elements are its nodes."""
    assert source.members is not None
    if not len(source.elements):
        raise InputError("the sets have no members, so there is nothing to colour")
    if (edges := _as_neighbors(source)) is not None:
        source.warnings[:] = [warning for warning in source.warnings if "read as a set" not in warning]
        source.warnings.append("Each set lists exactly those that list it, so they were read as a node's neighbours.")
    else:
        shape = len(source.labels), len(source.elements)
        members = sparse.csr_array((np.ones(len(source.members), np.bool_), tuple(source.members.T)), shape)
        sizes = np.diff(members.indptr).astype(np.int64)
        pairs = sizes * (sizes - 1) // 2
        limits.check(nodes=shape[1], edges=max(int(pairs.max()), int(pairs.sum()) // _PAIRS_PER_EDGE))
        shared = sparse.triu(members.T @ members, 1, "coo")
        limits.check(edges=shared.nnz)
        edges = np.column_stack([shared.row, shared.col])
        if not shared.nnz:
            source.warnings.append(
                "No set has two members, so nothing conflicts. If each row lists who takes one exam, name that "
                "column `students`."
            )
        if source.node_weights is not None and (source.node_weights != 1).any():
            source.warnings.append("The sets' costs were ignored: each member of a set weighs 1.")
        source.as_sets = copy(source)
        source.labels = source.elements
        source.node_weights = None
        source.attributes = {}
    source.edges = indices(edges)
    source.members = None
    source.elements = numbered(0, 0)


def _as_neighbors(source: Source) -> np.ndarray | None:
    """Return the edges if the sets are a graph's adjacency lists or matrix. Raises AmbiguousError if they may be."""
    assert source.members is not None
    if "set" in source.columns:
        return None
    set_named = {str(label): node for node, label in enumerate(source.labels.tolist())}
    as_sets = np.array([set_named.get(str(label), -1) for label in source.elements.tolist()])
    owners = source.members[:, 0]
    others = as_sets[source.members[:, 1]]
    is_set = as_sets >= 0
    shares_words = any(isinstance(label, str) for label in source.elements[is_set].tolist())
    if not len(owners) or (owners == others).any() or not (is_set.all() or shares_words):
        return None
    if is_set.all():
        arcs = sparse.csr_array((np.ones(len(owners), np.bool_), (owners, others)), (len(source.labels),) * 2)
        if not (arcs != arcs.T).nnz:
            upper = sparse.triu(arcs, 1, "coo")
            return np.column_stack([upper.row, upper.col])
    raise AmbiguousError(
        f"{quoted(source.elements.item(is_set.argmax()))} is both a set and a member, so each set could be a node's "
        "neighbours. If so, send edges, or set format=adjlist or format=matrix; if not, give the sets other names"
    )
