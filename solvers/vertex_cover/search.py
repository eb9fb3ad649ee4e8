"""Local search for vertex cover: reductions, then edge weighting and annealing by turns on the core."""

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
_STEPS_PER_CALL = 200_000
_HOT, _COLD, _COLD_WITH_WEIGHTS = 0.16, 0.08, 0.03  # of the mean weight
_WEIGHTING_WORK = 2  # for each unit of annealing
_LARGE = 15_000  # nodes, past which edge weighting gets less of the work


class VertexCoverSearch(Search[Graph]):
    """Edge weighting is mostly the stronger on cores of up to some thousand nodes, and annealing on larger ones."""

    method = "reductions, edge weighting and annealing"

    def __init__(self, graph: Graph, start: Indices, seed: int, budget: Budget) -> None:
        self._rng_state, self._budget = seeded_state(seed), budget
        self._core = core = Reduction(graph, budget.deadline)
        self._cover = core.project(membership(graph.size, start))
        self._adjacency = Adjacency(*adjacency_of(len(core.weight), core.edges))
        if not len(core.edges):
            self.bound = core.scale.real(core.paid)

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
            if (yield from self._cool(anneal_run, hot)) or walk is None:
                walk = weighting.walk_from(core.edges, core.weight, self._cover)
            elif sweeps == 2 * size:  # the best cover held against a full cooling, so the next melts more of it
                hot = hot * 1.3 if hot < 2 * _HOT else _HOT
            yield from self._weigh(walk, (budget.work - before) * _WEIGHTING_WORK * min(1.0, _LARGE / size))

    def _cool(self, anneal_run: Iterator[Segment], hot: float) -> Generator[bool, None, bool]:
        """Returns whether it improved the best cover."""
        adjacency, weight, cover = self._adjacency, self._core.weight / self._core.weight.mean(), self._cover.copy()
        gain, cursor, cold = (
            annealing.gains(adjacency, weight, cover),
            0,
            _COLD_WITH_WEIGHTS if np.ptp(weight) else _COLD,
        )
        for visits, first, last in anneal_run:
            heat = hot + (cold - hot) * first, hot + (cold - hot) * last
            cursor, steps = annealing.anneal(adjacency, weight, cover, gain, self._rng_state, cursor, visits, *heat)
            self._budget.work += steps / _STEPS_PER_WORK
            yield False
        annealing.anneal(adjacency, weight, cover, gain, self._rng_state, 0, 3 * len(cover), 1e-9, 1e-9)
        self._budget.work += 20 + 8 * (len(cover) + len(adjacency.neighbors)) / _STEPS_PER_WORK
        yield (improved := annealing.cross(adjacency, self._core.weight, self._cover, cover))
        return improved

    def _weigh(self, walk: weighting.Walk, work: float) -> Iterator[bool]:
        core, adjacency, budget = self._core, self._adjacency, self._budget
        lightness, until = 1.0 / np.maximum(core.weight, 1), budget.work + work
        steps = max(_STEPS_PER_CALL, min(3 * len(adjacency.neighbors), 20 * _STEPS_PER_CALL))
        while budget.work < until and (record := int(core.weight @ self._cover)):
            weighting.swap(adjacency, core.edges, core.weight, lightness, walk, self._rng_state, record, steps)
            budget.work += steps / _STEPS_PER_WORK
            yield annealing.cross(adjacency, core.weight, self._cover, weighting.repaired(walk, core.edges))
