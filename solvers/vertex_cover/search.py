"""Local search for vertex cover: reductions, then alternating annealing and edge weighting on the core."""

from collections.abc import Generator, Iterator

import numpy as np

from greedyq.problems.base import membership
from greedyq.problems.graph import Adjacency, Graph, adjacency_of
from greedyq.problems.kernels.arrays import Indices, indices
from greedyq.problems.kernels.rng import seeded_state
from greedyq.solvers.base import Search
from greedyq.solvers.budget import Budget
from greedyq.solvers.common.annealing import Segment, anneal_runs
from greedyq.solvers.vertex_cover import annealing, weighting
from greedyq.solvers.vertex_cover.reductions import Reduction

_STEPS_PER_WORK = 300
_STEPS_PER_CALL = 200_000  # the minimum for a call of `weighting.swap`; large cores get up to 20 times as many
_HOT = 0.16  # a run's initial temperature, in units of the mean node weight
_COLD = 0.08  # its final temperature if all the node weights are equal
_COLD_WITH_WEIGHTS = 0.03  # its final temperature if they differ
_WEIGHTING_WORK_RATIO = 2  # work units for edge weighting per unit spent on annealing
_LARGE_CORE_NODES = 15_000  # above this size, that ratio falls in inverse proportion to the size


class VertexCoverSearch(Search[Graph]):
    """Alternates two searches: edge weighting usually wins on cores of up to a few thousand nodes, annealing above."""

    method = "reductions, edge weighting and annealing"

    def __init__(self, graph: Graph, start: Indices, seed: int, budget: Budget) -> None:
        self._rng_state, self._budget = seeded_state(seed), budget
        self._core = core = Reduction(graph, budget.deadline)
        self._cover = core.project(membership(graph.size, start))
        self._adjacency = Adjacency(*adjacency_of(len(core.weight), core.edges))
        if not len(core.edges):
            self.bound = core.scale.real(core.offset)

    def best(self) -> Indices:
        return indices(np.flatnonzero(self._core.lift(self._cover)))

    def steps(self) -> Iterator[bool]:
        yield True
        core, budget, size = self._core, self._budget, len(self._cover)
        if not core.weight.any():
            return
        walk, hot = None, _HOT
        for sweeps, anneal_run in anneal_runs(budget, size, 2 * len(core.edges) / size, longest=2 * size):
            before = budget.work
            if (yield from self._anneal(anneal_run, hot)) or walk is None:
                walk = weighting.walk_from(core.edges, core.weight, self._cover)
            elif sweeps == 2 * size:  # a run of full length found no improvement, so vary the initial temperature
                hot = hot * 1.3 if hot < 2 * _HOT else _HOT
            yield from self._run_edge_weighting(
                walk, (budget.work - before) * _WEIGHTING_WORK_RATIO * min(1.0, _LARGE_CORE_NODES / size)
            )

    def _anneal(self, anneal_run: Iterator[Segment], hot: float) -> Generator[bool, None, bool]:
        """Anneal a copy of the best cover, and merge the result into it. Returns whether the best cover improved."""
        adjacency, weight, cover = self._adjacency, self._core.weight / self._core.weight.mean(), self._cover.copy()
        gain, cursor = annealing.gains(adjacency, weight, cover), 0
        cold = _COLD_WITH_WEIGHTS if np.ptp(weight) else _COLD
        for visits, first, last in anneal_run:
            temperatures = hot + (cold - hot) * first, hot + (cold - hot) * last
            cursor, steps = annealing.anneal(
                adjacency, weight, cover, gain, self._rng_state, cursor, visits, *temperatures
            )
            self._budget.work += steps / _STEPS_PER_WORK
            yield False
        # Finish with three sweeps at almost zero temperature.
        annealing.anneal(adjacency, weight, cover, gain, self._rng_state, 0, 3 * len(cover), 1e-9, 1e-9)
        self._budget.work += 20 + 8 * (len(cover) + len(adjacency.neighbors)) / _STEPS_PER_WORK
        yield (improved := annealing.crossover(adjacency, self._core.weight, self._cover, cover))
        return improved

    def _run_edge_weighting(self, walk: weighting.Walk, work: float) -> Iterator[bool]:
        core, adjacency, budget = self._core, self._adjacency, self._budget
        inverse_weight, until = 1.0 / np.maximum(core.weight, 1), budget.work + work
        steps = max(_STEPS_PER_CALL, min(3 * len(adjacency.neighbors), 20 * _STEPS_PER_CALL))
        while budget.work < until and (best_weight := int(core.weight @ self._cover)):
            weighting.swap(
                adjacency, core.edges, core.weight, inverse_weight, walk, self._rng_state, best_weight, steps
            )
            budget.work += steps / _STEPS_PER_WORK
            yield annealing.crossover(adjacency, core.weight, self._cover, weighting.repaired(walk, core.edges))
