"""Local search for max cut: simulated annealing with incremental fields, and cluster crossover."""

from collections.abc import Iterator

import numpy as np

from greedyq.problems.base import membership
from greedyq.problems.graph import Adjacency, Graph
from greedyq.problems.kernels.arrays import Flags, Indices, Reals, indices, wide
from greedyq.problems.kernels.jit import kernel
from greedyq.problems.kernels.rng import RngState, exponential, next_state, seeded_state
from greedyq.solvers.base import Search
from greedyq.solvers.budget import Budget
from greedyq.solvers.common.annealing import anneal_runs

_STEPS_PER_WORK = 700  # visits, and arcs followed
_SAMPLE = 2000  # weights that the temperatures are set from
_HOT, _COLD = 0.85, 0.08  # of the freezing temperature
_LONGEST = 10  # sweeps for each node; past that, more coolings do better than longer ones


class MaxCutSearch(Search[Graph]):
    """Each cooling reheats the best cut, and hands it the clusters in which it ended better."""

    method = "annealing with cluster crossover"

    def __init__(self, graph: Graph, start: Indices, seed: int, budget: Budget) -> None:
        self._graph, self._rng_state, self._budget = graph, seeded_state(seed), budget
        self._side = membership(graph.size, start)

    def best(self) -> Indices:
        return indices(np.flatnonzero(self._side))

    def steps(self) -> Iterator[bool]:
        graph, budget = self._graph, self._budget
        if not graph.weights.any():
            return
        adjacency = graph.adjacency
        weights = graph.weights[adjacency.edge_ids] / np.abs(graph.weights).max()
        freezing, cold = _temperatures(adjacency, weights)
        degree, cursor = len(weights) / graph.size, 0
        yield False
        for sweeps, anneal_run in anneal_runs(budget, graph.size, degree, longest=_LONGEST * graph.size):
            # A short cooling could not recover from melting the cut that it starts from.
            hot = max(freezing * min(_HOT, 0.15 + 0.1 * np.log2(sweeps)), cold)
            spin = 2.0 * self._side - 1.0
            field = _fields(adjacency, weights, spin)
            for visits, first, last in anneal_run:
                heat = _temperature(hot, cold, first), _temperature(hot, cold, last)
                cursor, steps = _anneal(adjacency, weights, spin, field, self._rng_state, cursor, visits, *heat)
                budget.work += steps / _STEPS_PER_WORK
                yield False
            _anneal(adjacency, weights, spin, field, self._rng_state, 0, 3 * graph.size, 0.0, 0.0)
            budget.work += 20 + 8 * (graph.size + len(weights)) / _STEPS_PER_WORK
            yield _cross(adjacency, weights, self._side, spin > 0)


def _temperature(hot: float, cold: float, progress: float) -> float:
    """Its square root falls evenly, which lingers in the cold more than a line and less than a geometric fall."""
    return float((np.sqrt(hot) + (np.sqrt(cold) - np.sqrt(hot)) * progress) ** 2)


def _temperatures(adjacency: Adjacency, weights: Reals) -> tuple[float, float]:
    """Where a spin glass on a tree with these degrees and weights freezes, and where its weaker edges do.

    The first solves branching * mean(tanh(w / 2T)^2) = 1 (Viana and Bray, 1985).
    """
    degrees = np.diff(adjacency.offsets).astype(float)
    # Hubs freeze long before the rest, and would hold the whole graph too hot.
    branching = max(min(degrees @ degrees / degrees.sum() - 1, 1.5 * degrees[degrees > 0].mean()), 2.0)
    sizes = np.maximum(np.abs(weights[weights != 0]), 1e-100)  # so that their ratios are finite
    sizes = np.sort(sizes[:: len(sizes) // _SAMPLE + 1])
    low, high = sizes[0] / 10, sizes[-1] * branching
    for _ in range(12):
        middle = np.sqrt(low) * np.sqrt(high)
        low, high = (middle, high) if branching * np.mean(np.tanh(sizes / (2 * middle)) ** 2) > 1 else (low, middle)
    return float(high), float(_COLD * min(high, sizes[len(sizes) // 3] * np.sqrt(branching)))


@kernel
def _fields(adjacency: Adjacency, weights: Reals, spin: Reals) -> Reals:
    field = np.zeros(len(spin))
    for node in range(len(spin)):
        for arc in range(adjacency.offsets[node], adjacency.offsets[node + 1]):
            field[node] += weights[arc] * spin[adjacency.neighbors[arc]]
    return field


@kernel
def _anneal(
    adjacency: Adjacency,
    weights: Reals,
    spin: Reals,
    field: Reals,
    rng_state: RngState,
    cursor: int,
    visits: int,
    temperature: float,
    final: float,
) -> tuple[int, int]:
    """Metropolis visits in node order from `cursor`. Returns the next node, and the steps taken.

    `field` stays the weighted sum of each node's neighbours' spins, so a flip gains spin * field.
    """
    offsets, neighbors = adjacency.offsets.view(np.uint32), adjacency.neighbors.view(np.uint32)
    state, steps, left, fall = rng_state[0], visits, visits, (final - temperature) / visits
    while left:
        stop = min(len(spin), cursor + left)
        for node in range(np.uint32(cursor), np.uint32(stop)):
            state = next_state(state)
            if spin[node] * field[node] + temperature * exponential(state) >= 0:
                spin[node] = -spin[node]
                change, first, last = 2.0 * spin[node], offsets[node], offsets[node + np.uint32(1)]
                for arc in range(first, last):
                    field[neighbors[arc]] += change * weights[arc]
                steps += 10 + wide(last - first)
        temperature += fall * (stop - cursor)
        left, cursor = left - (stop - cursor), stop % len(spin)
    rng_state[0] = state
    return cursor, steps


@kernel
def _cross(adjacency: Adjacency, weights: Reals, side: Flags, other: Flags) -> bool:
    """Move each connected cluster on which two cuts differ, then each on which they agree, if that gains.

    Clusters of one kind share no edge, so `side` ends at least as good as both. Says whether it changed. O(arcs).
    """
    differs = side != other
    seen, cluster = np.zeros(len(side), np.bool_), np.empty(len(side), np.int32)
    changed = False
    for kind in (True, False):
        for root in range(len(side)):
            if seen[root] or differs[root] != kind:
                continue
            seen[root], cluster[0] = True, root
            done, count, gain, total = 0, 1, 0.0, 0.0
            while done < count:
                node = cluster[done]
                done += 1
                for arc in range(adjacency.offsets[node], adjacency.offsets[node + 1]):
                    beside = adjacency.neighbors[arc]
                    if differs[beside] != kind:
                        gain += weights[arc] if side[beside] == side[node] else -weights[arc]
                        total += abs(weights[arc])
                    elif not seen[beside]:
                        seen[beside], cluster[count] = True, beside
                        count += 1
            if gain > 1e-14 * total:
                changed = True
                for node in cluster[:count]:
                    side[node] = not side[node]
    return changed
