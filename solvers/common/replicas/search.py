"""The `Search` that anneals replicas: it reduces the graph, and chooses how to use the lanes and the threads."""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import ClassVar

import numpy as np

from greedyq.models.backends.compiled.matrix import matrix_replicas, matrix_sweep_work
from greedyq.models.backends.compiled.replicas import Replicas, sweep_work
from greedyq.models.update_rule import UpdateRule
from greedyq.problems.answers import membership
from greedyq.problems.common.spins import SpinSystem
from greedyq.problems.graph import Graph
from greedyq.problems.kernels.arrays import Indices, indices
from greedyq.problems.kernels.rng import seeded_state
from greedyq.problems.kernels.simd16 import LANES
from greedyq.solvers.budget import Budget
from greedyq.solvers.common.replicas.core import Core
from greedyq.solvers.common.replicas.plan import Plan
from greedyq.solvers.common.replicas.population import Evolution, Population
from greedyq.solvers.common.replicas.runs import Annealer
from greedyq.solvers.common.replicas.threads import SharedReplicas, side_by_side
from greedyq.solvers.common.rule_search import RuleSearch

_REDUCTION_SHARE = 0.2  # of the time, at most
_MIN_SHARED_NODES = 4000  # on a smaller core, passing the spins between threads takes longer than sweeping them
_MIN_THREADED_WORK = 5000  # a smaller budget is over before threads would pay
_MIN_MATRIX_NODES = 500
_MIN_MATRIX_DENSITY = 0.25
_MIN_MATRIX_GAIN = 1.4  # in sweeps
_MATRIX_SWEEPS_PER_NODE = 0.3  # with time for longer runs on a matrix, more replicas do better

# Makes replicas on a GPU, and their plan, given the CPU's plan and the seconds that they will have.
AnnealerFactory = Callable[[SpinSystem, UpdateRule, Plan, float], tuple[Annealer, Plan]]


class ReplicaSearch(RuleSearch[Graph]):
    """`learned_search` passes a learned `rule`. `greedy_search` is the same code with the subclass's `annealing`."""

    overhead = 1.0, 0.03
    core_type: ClassVar[type[Core]]

    def __init__(
        self,
        graph: Graph,
        start: Indices,
        seed: int,
        budget: Budget,
        rule: UpdateRule | None = None,
        make_annealer: AnnealerFactory | None = None,
    ) -> None:
        self._start, self._seed, self._budget = start, seed, budget
        self._rule = rule or self.annealing
        self._make_annealer = make_annealer
        self._core = self.core_type(graph, budget.deadline_of(_REDUCTION_SHARE))
        self.bound = self._core.optimum
        self._population = Population(self._core, self._core.project(membership(graph.size, start)))

    @staticmethod
    @abstractmethod
    def plan(system: SpinSystem, learned: bool) -> Plan:
        """The runs to make on this system, with a learned rule or with annealing."""

    @classmethod
    def system_of(cls, graph: Graph) -> SpinSystem | None:
        core = cls.core_type(graph, math.inf)
        return core.spin_system() if core.graph.edge_count else None

    def best(self) -> Indices:
        return indices(np.flatnonzero(self._core.lift(self._population.best)))

    def candidates(self) -> Iterator[Indices]:
        population = self._population
        latest = () if population.latest is None else population.latest
        for solution in (*(solution for _, solution in population.elite), *latest):
            yield indices(np.flatnonzero(self._core.lift(solution)))

    def steps(self) -> Iterator[bool]:
        yield True
        if not self._core.graph.edge_count:
            return
        system, budget, rule = self._core.spin_system(), self._budget, self._rule
        yield False
        plan = self.plan(system, rule.learned)
        if self._make_annealer:
            on_gpu = self._make_annealer(system, rule, plan, budget.seconds * (1 - budget.used))
            yield from self._evolution(*on_gpu, 0, budget).overlapped()
            return
        work = budget.expected_work * (1 - budget.used)
        affordable = work / sweep_work(system)
        self.threads = budget.threads if budget.expected_work >= _MIN_THREADED_WORK else 1
        make: Callable[[], Annealer]
        count = self._matrix_count(system, work)
        if count:
            make = partial(matrix_replicas, system, rule, count)
        else:
            count = LANES if affordable >= plan.lanes_from else 1
            if self.threads > 1 and system.size >= _MIN_SHARED_NODES and plan.is_one_run(affordable):
                with ThreadPoolExecutor(self.threads - 1, "search") as pool:
                    shared = SharedReplicas(system, rule, count, pool, self.threads)
                    yield from self._evolution(shared, plan, 0, budget).in_turn()
                return
            make = partial(Replicas, system, rule, count)

        def search(thread: int, part: Budget) -> Iterator[bool]:
            return self._evolution(make(), plan, thread, part).in_turn()

        yield from search(0, budget) if self.threads == 1 else side_by_side(search, budget, self.threads)

    def _matrix_count(self, system: SpinSystem, work: float) -> int:
        """How many replicas to run on a matrix, or 0 if sixteen lanes would make about as many sweeps."""
        if self._rule.version == 1:  # a stored rule keeps giving the answers that it gave
            return 0
        if system.size < _MIN_MATRIX_NODES or system.density < _MIN_MATRIX_DENSITY:
            return 0
        one_sweep = matrix_sweep_work(system)
        count = int(np.clip(work / (one_sweep * _MATRIX_SWEEPS_PER_NODE * system.size), 1, LANES))
        return count if _MIN_MATRIX_GAIN * count * one_sweep <= sweep_work(system) else 0

    def _evolution(self, replicas: Annealer, plan: Plan, thread: int, budget: Budget) -> Evolution:
        self.learned = self._rule.learned
        rng_state = seeded_state(self._seed + (thread << 64))
        return Evolution(self._population, replicas, self._rule, plan, budget, rng_state)
