"""Removes self-loops and merges repeated edges, and explains each such change in the source's warnings."""

import numpy as np

from greedyq.problems.errors import InputError, quoted
from greedyq.problems.formats import Formats, wrong_problem
from greedyq.problems.kernels.arrays import Indices, Reals, indices, reals
from greedyq.problems.libraries import sparse
from greedyq.problems.source import Source


def simple_edges(
    source: Source,
    problem: str,
    merge: np.ufunc,
    repeats_mean: str,
    loops_mean: str,
    keep_loops: bool = False,
    one_way: bool = False,
) -> tuple[Indices, Reals]:
    """Return the edges [edges, 2] and their weights, with each pair of nodes once, in order of first appearance.

    `merge` combines the weights of repeated edges, unless the input simply lists every edge in both directions.
    `repeats_mean` and `loops_mean` complete the warnings "Repeated edges ..." and "Self-loops ...".
    With `one_way`, an edge and its reverse are different edges.
    """
    if source.edges is None:
        raise InputError(wrong_problem(problem, Formats(), source.kind))
    if source.directed and not one_way:
        source.warnings.append("The graph is directed, and the direction of its edges was ignored.")
    edges = source.edges
    weights = np.ones(len(edges)) if source.weights is None else source.weights
    if (loops := edges[:, 0] == edges[:, 1]).any():
        at = quoted(source.label(edges[loops.argmax(), 0]))
        source.warnings.append(f"Self-loops ({loops.sum():,}, the first at {at}) {loops_mean}.")
        if not keep_loops:
            edges, weights = edges.compress(~loops, axis=0), weights[~loops]

    tails, heads = edges.T if one_way else (np.minimum(*edges.T), np.maximum(*edges.T))
    order, keys = _sorted(tails.astype(np.int64) * len(source.labels) + heads)
    is_first = np.concatenate([[True], keys[1:] != keys[:-1]])
    if is_first.all():
        return edges, weights

    has_twin = ~is_first | np.append(~is_first[1:], False)
    order = order[has_twin]
    starts = np.flatnonzero(is_first[has_twin])
    if _listed_both_ways(edges, weights, order, starts):
        source.warnings.append("Every edge is listed once in each direction, so each pair was read as one edge.")
        merged = weights[order[starts]]
    else:
        one, other = (quoted(source.label(node)) for node in edges[order[1]])
        repeats = len(order) - len(starts)
        either_way = "" if one_way else ", either way"
        source.warnings.append(f"Repeated edges ({repeats:,}, such as {one} to {other}{either_way}) {repeats_mean}.")
        merged = merge.reduceat(weights[order], starts)
    kept = np.ones(len(edges), np.bool_)
    kept[order] = False
    kept[order[starts]] = True
    weights = weights.copy()
    weights[order[starts]] = merged
    return edges.compress(kept, axis=0), weights[kept]


def _sorted(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the stable order of integers that are not negative, and the integers in that order. Overwrites `keys`."""
    shift = len(keys).bit_length()
    if (excess := int(keys.max(initial=0)).bit_length() + shift - 63) > 0:
        # Sorted by their high bits the keys are nearly in order, which makes the stable sort quick.
        order, _ = _sorted(keys >> excess)
        keys = keys[order]
        refined = np.argsort(keys, kind="stable")
        return order[refined], keys[refined]
    # Sorting values is several times as fast as sorting indices, so each key carries its index in its low bits.
    keys <<= shift
    keys |= np.arange(len(keys), dtype=np.int32)
    keys.sort()
    order = keys & ((1 << shift) - 1)
    keys >>= shift
    return order, keys


def summed_edges(size: int, edges: Indices, weights: Reals) -> tuple[Indices, Reals]:
    """Return each pair of nodes once, lower node first, with the sum of its weights. Sums of 0 are left out."""
    matrix = sparse.csr_array((weights, (np.minimum(*edges.T), np.maximum(*edges.T))), (size, size))
    matrix.eliminate_zeros()
    pairs = matrix.tocoo()
    return indices(np.column_stack([pairs.row, pairs.col])), reals(pairs.data)


def _listed_both_ways(edges: Indices, weights: Reals, order: np.ndarray, starts: np.ndarray) -> bool:
    """Whether each self-loop appears once, and every other edge once in each direction with equal weights.

    `order` lists the repeated edges, group by group, and `starts` gives the start of each group in it.
    """
    tails, heads = edges.T
    if len(order) != 2 * len(starts) or len(order) != np.count_nonzero(tails != heads):
        return False
    there, back = order[::2], order[1::2]
    are_reverses = (tails[there] == heads[back]) & (tails[there] != heads[there])
    return bool(are_reverses.all() and (weights[there] == weights[back]).all())
