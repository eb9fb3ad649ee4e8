"""Two ways to use several cores: each thread anneals its own replicas, or all threads share each sweep."""

from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Event

from greedyq.models.backends.compiled.replicas import Replicas
from greedyq.models.update_rule import UpdateRule
from greedyq.problems.common.spins import SpinSystem
from greedyq.problems.kernels.rng import RngState, seeded_state
from greedyq.solvers.budget import Budget

_SHARED_SEGMENT_WORK = 6000  # long enough that waking the threads and waiting for the slowest cost little


def side_by_side(search: Callable[[int, Budget], Iterator[bool]], budget: Budget, threads: int) -> Iterator[bool]:
    """Run `search(number, its budget)` once on each thread, as `alongside` does."""
    budgets = budget.split(threads)
    before = budget.work

    def steps(number: int) -> Iterator[bool]:
        yield from search(number, budgets[number])  # a generator, so that each thread makes its own replicas

    with closing(alongside(steps(0), [steps(number) for number in range(1, threads)])) as together:
        for better in together:
            budget.work = before + sum(part.work for part in budgets)
            yield better


def alongside(own: Iterator[bool], others: Sequence[Iterator[bool]]) -> Generator[bool, None, None]:
    """Run `own` on the calling thread and each of the others on a new one, and yield whether any of them improved.

    Closing the iterator stops the others after their current steps.
    """
    improved, stopping = Event(), Event()

    def work(steps: Iterator[bool]) -> None:
        for better in steps:
            if better:
                improved.set()
            if stopping.is_set():
                return

    with ThreadPoolExecutor(len(others), "search") as pool:
        running = [pool.submit(work, steps) for steps in others]
        try:
            for better in own:
                if theirs := improved.is_set():
                    improved.clear()
                yield better or theirs
        except GeneratorExit:
            stopping.set()
        except BaseException:
            stopping.set()
            raise
        for other in running:
            other.result()


class SharedReplicas(Replicas):
    """Replicas of a large graph, where each thread sweeps its own part of every colour."""

    def __init__(
        self, system: SpinSystem, rule: UpdateRule, count: int, pool: ThreadPoolExecutor, threads: int
    ) -> None:
        super().__init__(system, rule, count, threads)
        self._pool, self._threads = pool, threads
        self.segment_work = _SHARED_SEGMENT_WORK * threads

    def sweep(self, first: float, last: float, sweeps: int, rng_state: RngState) -> None:
        others = [
            self._pool.submit(self.sweep_part, first, last, sweeps, seeded_state(int(rng_state[0]) + thread), thread)
            for thread in range(1, self._threads)
        ]
        self.sweep_part(first, last, sweeps, rng_state, 0)
        for other in others:
            other.result()
