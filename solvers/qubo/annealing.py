"""Simulated annealing by single flips, between temperatures that are taken from a local optimum's barriers."""

from collections.abc import Iterator

import numpy as np

from greedyq.problems.answers import membership
from greedyq.problems.graph import Adjacency, Graph
from greedyq.problems.kernels.arrays import Indices, Reals, indices, reals, wide
from greedyq.problems.kernels.jit import kernel
from greedyq.problems.kernels.rng import RngState, exponential, next_state, seeded_state
from greedyq.solvers.base import Search
from greedyq.solvers.budget import Budget

_WORK_PER_NODE, _WORK_PER_ARC = 0.004, 0.002  # to try a flip, and to update a neighbour after one
_STEP_WORK = 500  # between two yields
_TYPICAL_FLIPS = 0.1  # the fraction of the nodes that a sweep flips, for planning
_MIN_RUN_SWEEPS, _RUN_SWEEPS_PER_NODE, _MIN_STEPS_PER_RUN = 300, 3, 20
_DESCENT_SWEEPS = 5
# A run cools from half the median loss of a flip, to a fifteenth of the loss that only 2% of the flips stay under.
_HOT, _COLD, _LOW_QUANTILE = 1 / 2, 1 / 15, 0.02
_QUENCH_FROM = 0.95  # the fraction of a run after which only gains are accepted


class Annealing(Search[Graph]):
    """Maximizes a cut. The last node is the anchor, and never moves."""

    method = "single-flip annealing"

    def __init__(self, graph: Graph, start: Indices, seed: int, budget: Budget) -> None:
        self._graph, self._budget, self._rng_state = graph, budget, seeded_state(seed)
        self._spins = np.where(membership(graph.size, start), 1.0, -1.0)
        self._best, self._arc_weights = self._spins.copy(), graph.weights[graph.adjacency.edge_ids]
        pulls = graph.weights[:, None] * self._spins[graph.edges[:, ::-1]]
        self._fields = reals(np.bincount(graph.edges.ravel(), pulls.ravel(), graph.size))
        self._behind = 0.0  # by how much the best cut outweighs the current one

    def best(self) -> Indices:
        return indices(np.flatnonzero(self._best > 0))

    def steps(self) -> Iterator[bool]:
        graph, budget = self._graph, self._budget
        yield self._sweep(0.0, _DESCENT_SWEEPS)
        losses = np.abs(self._fields[:-1])
        if not len(losses := losses[losses > 0]):
            return
        hot, cold = _HOT * np.median(losses), _COLD * np.quantile(losses, _LOW_QUANTILE)
        sweep_work = _WORK_PER_NODE * graph.size + _WORK_PER_ARC * _TYPICAL_FLIPS * 2 * graph.edge_count
        length = max(_MIN_RUN_SWEEPS, _RUN_SWEEPS_PER_NODE * graph.size)
        runs = max(1, round(budget.expected_work / (sweep_work * length)))
        sweeps = max(1, int(min(_STEP_WORK, budget.expected_work / runs / _MIN_STEPS_PER_RUN) / sweep_work))
        while True:
            progress = budget.used * runs % 1
            yield self._sweep(float(hot * (cold / hot) ** progress) if progress < _QUENCH_FROM else 0.0, sweeps)

    def _sweep(self, temperature: float, sweeps: int) -> bool:
        state = self._spins, self._fields, self._best, self._behind
        self._behind, improved, arcs = _sweep(
            self._graph.adjacency, self._arc_weights, *state, temperature, sweeps, self._rng_state
        )
        self._budget.work += _WORK_PER_NODE * sweeps * self._graph.size + _WORK_PER_ARC * arcs + 10
        return improved


@kernel
def _sweep(
    adjacency: Adjacency,
    arc_weights: Reals,
    spins: Reals,
    fields: Reals,
    best: Reals,
    behind: float,
    temperature: float,
    sweeps: int,
    rng_state: RngState,
) -> tuple[float, bool, int]:
    """Make Metropolis sweeps. Returns the new `behind`, whether `best` changed, and the number of arcs visited.

    A node's field is the weighted sum of its neighbours' spins. Flipping it adds spin times field to the cut.
    """
    offsets, neighbors = adjacency.offsets.view(np.uint32), adjacency.neighbors.view(np.uint32)
    state, improved, arcs = rng_state[0], False, 0
    for _ in range(sweeps):
        for node in range(len(spins) - 1):
            state, gain = next_state(state), spins[node] * fields[node]
            if gain > -temperature * exponential(state):
                behind, spins[node], change = behind - gain, -spins[node], -2 * spins[node]
                arcs += wide(offsets[node + 1] - offsets[node])
                for arc in range(offsets[node], offsets[node + 1]):
                    fields[neighbors[arc]] += change * arc_weights[arc]
        if behind < 0:
            behind, improved = 0.0, True
            for node in range(len(spins)):
                best[node] = spins[node]
    rng_state[0] = state
    return behind, improved, arcs
