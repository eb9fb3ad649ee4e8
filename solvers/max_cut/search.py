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

_STEPS_PER_WORK = 700  # a node visit counts as 1 step, and a flip as 10 plus the node's degree
_MAX_SAMPLED_WEIGHTS = 2000  # the temperatures are estimated from at most this many weights
_HOT = 0.85  # the highest initial temperature, as a fraction of the freezing temperature
_COLD = 0.08  # the final temperature, as a fraction of the temperature at which the weaker edges freeze
_MAX_SWEEPS_PER_NODE = 10  # limits a run's length: beyond it, more runs do better than longer runs


class MaxCutSearch(Search[Graph]):
    """Repeated simulated annealing from the best cut so far.

    After each run, `_crossover` merges the result into the best cut, so a run that is worse overall can still improve a
    part of the graph.
    """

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
        for sweeps, anneal_run in anneal_runs(budget, graph.size, degree, longest=_MAX_SWEEPS_PER_NODE * graph.size):
            # A short run starts colder, because it has too few sweeps to recover if its starting cut is randomized.
            hot = max(freezing * min(_HOT, 0.15 + 0.1 * np.log2(sweeps)), cold)
            spin = 2.0 * self._side - 1.0
            field = _fields(adjacency, weights, spin)
            for visits, first, last in anneal_run:
                temperatures = _temperature(hot, cold, first), _temperature(hot, cold, last)
                cursor, steps = _anneal(adjacency, weights, spin, field, self._rng_state, cursor, visits, *temperatures)
                budget.work += steps / _STEPS_PER_WORK
                yield False
            # Finish with three sweeps at zero temperature.
            _anneal(adjacency, weights, spin, field, self._rng_state, 0, 3 * graph.size, 0.0, 0.0)
            budget.work += 20 + 8 * (graph.size + len(weights)) / _STEPS_PER_WORK
            yield _crossover(adjacency, weights, self._side, spin > 0)


def _temperature(hot: float, cold: float, progress: float) -> float:
    """Interpolate linearly in sqrt(T). That stays cold longer than a linear schedule and less than a geometric one."""
    return float((np.sqrt(hot) + (np.sqrt(cold) - np.sqrt(hot)) * progress) ** 2)


def _temperatures(adjacency: Adjacency, weights: Reals) -> tuple[float, float]:
    """Return the freezing temperature, and the temperature at which an annealing run ends.

    The first is where a spin glass on a tree with these degrees and weights freezes (Viana and Bray, 1985). It is found
    by bisection on the equation branching * mean(tanh(w / 2T)^2) = 1. The second is low enough to freeze the weaker
    edges too, which are represented by the weight a third of the way up the sorted sample.
    """
    degrees = np.diff(adjacency.offsets).astype(float)
    # The branching factor is capped, because hubs freeze far earlier than other nodes and would set too high a
    # temperature for the rest of the graph.
    branching = max(min(degrees @ degrees / degrees.sum() - 1, 1.5 * degrees[degrees > 0].mean()), 2.0)
    magnitudes = np.maximum(np.abs(weights[weights != 0]), 1e-100)  # so that their ratios are finite
    magnitudes = np.sort(magnitudes[:: len(magnitudes) // _MAX_SAMPLED_WEIGHTS + 1])
    low, high = magnitudes[0] / 10, magnitudes[-1] * branching
    for _ in range(12):
        middle = np.sqrt(low) * np.sqrt(high)
        low, high = (
            (middle, high) if branching * np.mean(np.tanh(magnitudes / (2 * middle)) ** 2) > 1 else (low, middle)
        )
    return float(high), float(_COLD * min(high, magnitudes[len(magnitudes) // 3] * np.sqrt(branching)))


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
    final_temperature: float,
) -> tuple[int, int]:
    """Make `visits` Metropolis updates in node order from `cursor`. Returns the next cursor and the steps taken.

    The temperature falls linearly to `final_temperature`, and is updated after each sweep. `field` remains the weighted
    sum of each node's neighbours' spins, so flipping a node gains spin * field. A visit costs O(1) and a flip
    O(degree).
    """
    offsets, neighbors = adjacency.offsets.view(np.uint32), adjacency.neighbors.view(np.uint32)
    state, steps, remaining, slope = rng_state[0], visits, visits, (final_temperature - temperature) / visits
    while remaining:
        stop = min(len(spin), cursor + remaining)
        for node in range(np.uint32(cursor), np.uint32(stop)):
            state = next_state(state)
            if spin[node] * field[node] + temperature * exponential(state) >= 0:
                spin[node] = -spin[node]
                change, first, last = 2.0 * spin[node], offsets[node], offsets[node + np.uint32(1)]
                for arc in range(first, last):
                    field[neighbors[arc]] += change * weights[arc]
                steps += 10 + wide(last - first)
        temperature += slope * (stop - cursor)
        remaining, cursor = remaining - (stop - cursor), stop % len(spin)
    rng_state[0] = state
    return cursor, steps


@kernel
def _crossover(adjacency: Adjacency, weights: Reals, side: Flags, other: Flags) -> bool:
    """Improve the cut `side` in place with clusters from the cut `other`. Returns whether it changed. O(arcs).

    Flips each connected cluster on which the two cuts differ, and then each on which they agree, if that increases the
    cut weight. Clusters of the same kind share no edge, so `side` ends at least as good as both cuts.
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
                    neighbor = adjacency.neighbors[arc]
                    if differs[neighbor] != kind:
                        gain += weights[arc] if side[neighbor] == side[node] else -weights[arc]
                        total += abs(weights[arc])
                    elif not seen[neighbor]:
                        seen[neighbor], cluster[count] = True, neighbor
                        count += 1
            if gain > 1e-14 * total:
                changed = True
                for node in cluster[:count]:
                    side[node] = not side[node]
    return changed
