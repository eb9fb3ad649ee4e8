"""The search, the `greedy` solver and the proof of tiny instances, for any problem that has a `Model`."""

from abc import abstractmethod
from collections.abc import Callable, Generator, Iterator
from typing import Any, ClassVar, TypeVar

from greedyq.problems.common.grouping import Grouping
from greedyq.problems.kernels.arrays import Indices
from greedyq.problems.kernels.clock import now
from greedyq.problems.registry import PROBLEMS
from greedyq.solvers.base import Answer, Bounds, Search, SolverContext, load
from greedyq.solvers.budget import Budget
from greedyq.solvers.common.groups import exact
from greedyq.solvers.common.groups.model import Model
from greedyq.solvers.common.groups.population import Breeder, Population
from greedyq.solvers.common.local_search import name_of_start, search_from
from greedyq.solvers.common.replicas.threads import side_by_side
from greedyq.solvers.registry import TOOLKITS

T = TypeVar("T")

_MAX_ENUMERATED_NODES = 12  # branch and bound settles this many in a few milliseconds
_MIN_THREADED_WORK = 20_000


class GroupSearch(Search[Grouping]):
    """Each thread breeds divisions, and all share one population."""

    problem: ClassVar[str]
    overhead = 3.0, 1.0

    def __init__(self, instance: Grouping, start: Indices, seed: int, budget: Budget) -> None:
        self._instance = instance
        self._seed = seed
        self._budget = budget
        self.model = self.model_of(instance)
        self._population = Population(self.model.network, self.model.goal)
        self._population.add(self.model.project(start), checked=True)

    @staticmethod
    @abstractmethod
    def model_of(instance: Grouping) -> Model: ...

    @staticmethod
    @abstractmethod
    def plain_breeder(model: Model, seed: int, budget: Budget) -> Breeder:
        """One that needs no trained weights."""

    def breeder(self, seed: int, budget: Budget) -> Breeder:
        return self.plain_breeder(self.model, seed, budget)

    def best(self) -> Indices:
        return self.model.lift(self._population.members[0].labels)

    def candidates(self) -> Iterator[Indices]:
        return (self.model.lift(member.labels) for member in self._population.members)

    def steps(self) -> Iterator[bool]:
        network, goal, _ = self.model
        budget = self._budget
        if len(network.sizes) <= _MAX_ENUMERATED_NODES:
            labels = yield from exact.cheapest(network, goal, self._population.members[0].labels, budget)
            assert labels is not None
            self._population.add(labels)
            self.bound = PROBLEMS[self.problem].objective(self._instance, self.best())
            yield True
        elif budget.threads == 1 or budget.expected_work < _MIN_THREADED_WORK:
            yield from self._evolve(0, budget)
        else:
            self.threads = budget.threads
            yield from side_by_side(self._evolve, budget, self.threads)

    def _evolve(self, thread: int, budget: Budget) -> Iterator[bool]:
        breeder = self.breeder(self._seed + (thread << 64), budget)
        for improved in breeder.evolve(self._population):
            self.learned = self.learned or breeder.learned
            yield improved
            if budget.used >= 1 or budget.late:
                return


def finished(steps: Generator[bool, None, T], must_stop: Callable[[], bool]) -> T | None:
    """Run the steps to their end and return their result, or return None if they must stop first."""
    try:
        while not must_stop():
            next(steps)
    except StopIteration as end:
        return end.value
    return None


def _search_type(context: SolverContext[Grouping]) -> type[GroupSearch]:
    return load(TOOLKITS[context.problem.name].search)


def greedy(context: SolverContext[Grouping]) -> Answer:
    instance = context.instance
    setup = context.problem.time_estimate(instance).setup

    def must_stop() -> bool:
        return now() + 2 * setup > context.cutoff or context.callback.stopped()

    if not must_stop():
        search = _search_type(context)
        model = search.model_of(instance)
        breeder = search.plain_breeder(model, 0, Budget(context.cutoff))
        labels = finished(breeder.greedy(model.project(context.problem.fallback(instance))), must_stop)
        if labels is not None:
            return Answer(model.lift(labels))
    return Answer(context.problem.fallback(instance), cut_short=True)


def searched(
    context: SolverContext[Grouping], build: Callable[[SolverContext[Grouping]], Answer] = greedy, **arguments: Any
) -> Answer:
    """Search from an earlier step's answer, or else from that of `build`. The rest goes to `search_from`."""
    earlier = context.start
    if earlier is not None and earlier.solution is not None:
        return search_from(context, Answer(earlier.solution), name_of_start(earlier), **arguments)
    return search_from(context, build(context), "greedy", **arguments)


def proof(context: SolverContext[Grouping], budget: Budget) -> Bounds:
    """The optimum, if the instance is small and the budget is enough."""
    instance = context.instance
    if len(instance.unit_weights) > exact.MAX_NODES:
        return
    model = _search_type(context).model_of(instance)
    known = context.start.solution if context.start else None
    start = model.project(greedy(context).solution if known is None else known)
    steps = exact.cheapest(model.network, model.goal, start, budget)
    if (labels := finished(steps, lambda: budget.late or context.callback.stopped())) is not None:
        yield context.score(model.lift(labels)), "branch and bound"
