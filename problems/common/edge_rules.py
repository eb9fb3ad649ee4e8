"""Removes self-loops and merges repeated edges, and explains each such change in the source's warnings."""

import numpy as np
from scipy.sparse import csr_array

from greedyq.problems.errors import InputError, quoted
from greedyq.problems.formats import Formats, wrong_problem
from greedyq.problems.kernels.arrays import Indices, Reals, indices, reals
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
            edges, weights = edges[~loops], weights[~loops]

    tails, heads = edges.T if one_way else (np.minimum(*edges.T), np.maximum(*edges.T))
    keys = tails.astype(np.int64) * len(source.labels) + heads
    ranked = np.sort(keys)
    is_first = np.concatenate([[True], ranked[1:] != ranked[:-1]])
    if is_first.all():
        return edges, weights

    order, starts = np.argsort(keys), np.flatnonzero(is_first)
    if _listed_both_ways(edges, weights, order, starts):
        source.warnings.append("Every edge is listed once in each direction, so each pair was read as one edge.")
        merged = weights[order[starts]]
    else:
        one, other = (quoted(source.label(node)) for node in edges[order[is_first.argmin()]])
        repeats = len(edges) - len(starts)
        either_way = "" if one_way else ", either way"
        source.warnings.append(f"Repeated edges ({repeats:,}, such as {one} to {other}{either_way}) {repeats_mean}.")
        merged = merge.reduceat(weights[order], starts)
    first_mention = np.minimum.reduceat(order, starts)
    kept, weights = np.zeros(len(edges), np.bool_), np.empty(len(edges))
    kept[first_mention], weights[first_mention] = True, merged
    return edges.compress(kept, axis=0), weights[kept]


def summed_edges(size: int, edges: Indices, weights: Reals) -> tuple[Indices, Reals]:
    """Return each pair of nodes once, lower node first, with the sum of its weights. Sums of 0 are left out."""
    matrix = csr_array((weights, (np.minimum(*edges.T), np.maximum(*edges.T))), (size, size))
    matrix.eliminate_zeros()
    pairs = matrix.tocoo()
    return indices(np.column_stack([pairs.row, pairs.col])), reals(pairs.data)


def _listed_both_ways(edges: Indices, weights: Reals, order: np.ndarray, starts: np.ndarray) -> bool:
    """Whether each self-loop appears once, and every other edge once in each direction with equal weights.

    `order` sorts the edges so that repeats are adjacent, and `starts` gives the start of each group in that order.
    """
    tails, heads = edges.T
    is_pair = (tails != heads)[order[starts]]
    if (np.diff(starts, append=len(edges)) != 1 + is_pair).any():
        return False
    there, back = order[starts[is_pair]], order[starts[is_pair] + 1]
    return bool((tails[there] == heads[back]).all() and (weights[there] == weights[back]).all())
