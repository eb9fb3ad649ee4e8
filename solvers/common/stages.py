"""A search that runs other searches one after another, each on a part of the budget."""

from abc import abstractmethod
from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from typing import Any

from greedyq.problems.base import InstanceT
from greedyq.problems.kernels.arrays import Indices, indices
from greedyq.solvers.base import Search
from greedyq.solvers.budget import Budget
from greedyq.solvers.common.local_search import closable_steps


class StagedSearch(Search[InstanceT]):
    def __init__(self, instance: InstanceT, start: Indices, seed: int, budget: Budget) -> None:
        self.instance, self.seed, self.budget = instance, seed, budget
        self._best, self._current = start, lambda: start
        self._others: list[Indices] = []

    @abstractmethod
    def value(self, solution: Indices) -> float:
        """How good a solution is. Higher is better."""

    def best(self) -> Indices:
        self._best = max(self._best, self._current(), key=self.value)
        return self._best

    def candidates(self) -> Iterable[Indices]:
        return self._others

    def take(self, solution: Indices) -> bool:
        """Take in a solution that was found between the stages. Returns whether it is the best so far."""
        self._current = lambda: solution
        return self.best() is solution

    def stage(
        self, make: Callable[[Budget], Search[Any]], share: float, lift: Callable[[Indices], object] = indices
    ) -> Generator[bool, None, float]:
        """Run a search on this share of what is left of the budget, and return the value of its best solution."""
        part, before = self.budget.part(share), self.budget.work
        search = make(part)
        self._current = lambda: indices(lift(search.best()))
        with closing(closable_steps(search)) as steps:
            for improved in steps:
                self.budget.work, self.threads = before + part.work, max(self.threads, search.threads)
                self.learned = self.learned or search.learned
                yield improved
                if part.used >= 1 or part.late:
                    break
        found = self._current()
        self._current = lambda: found
        self._others.append(found)
        self.best()
        return self.value(found)
