"""The `Search` that anneals replicas: it reduces the graph, and chooses how to use the lanes and the threads."""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import ClassVar

import numpy as np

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
from greedyq.solvers.common.replicas.population import Population, evolve
from greedyq.solvers.common.replicas.runs import Annealer
from greedyq.solvers.common.replicas.threads import SharedReplicas, side_by_side
from greedyq.solvers.common.rule_search import RuleSearch

_REDUCTION_SHARE = 0.2  # of the time, at most
_MIN_SHARED_NODES = 4000  # on a smaller core, passing the spins between threads takes longer than sweeping them
_MIN_THREADED_WORK = 5000  # a smaller budget is over before threads would pay

# Makes replicas, given the seconds that they will have.
AnnealerFactory = Callable[[SpinSystem, UpdateRule, float], Annealer]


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
        if self._make_annealer:
            yield from self._evolve(self._make_annealer(system, rule, budget.seconds * (1 - budget.used)), 0, budget)
            return
        affordable = budget.expected_work * (1 - budget.used) / sweep_work(system)
        plan = self.plan(system, rule.learned)
        count = LANES if affordable >= plan.lanes_from else 1
        self.threads = budget.threads if budget.expected_work >= _MIN_THREADED_WORK else 1
        if self.threads == 1:
            yield from self._evolve(Replicas(system, rule, count), 0, budget)
        elif system.size >= _MIN_SHARED_NODES and plan.is_one_run(affordable):
            with ThreadPoolExecutor(self.threads - 1, "search") as pool:
                yield from self._evolve(SharedReplicas(system, rule, count, pool, self.threads), 0, budget)
        else:
            yield from side_by_side(
                lambda number, part: self._evolve(Replicas(system, rule, count), number, part), budget, self.threads
            )

    def _evolve(self, replicas: Annealer, thread: int, budget: Budget) -> Iterator[bool]:
        self.learned = self._rule.learned
        plan = self.plan(replicas.system, self._rule.learned)
        rng_state = seeded_state(self._seed + (thread << 64))
        return evolve(self._population, replicas, self._rule, plan, budget, rng_state)
