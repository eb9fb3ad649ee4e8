"""Two ways to use several cores: each thread anneals its own replicas, or all threads share each sweep."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from threading import Event

from greedyq.models.backends.compiled.replicas import Replicas
from greedyq.models.update_rule import UpdateRule
from greedyq.problems.common.spins import SpinSystem
from greedyq.problems.kernels.rng import RngState, seeded_state
from greedyq.solvers.budget import Budget

_SHARED_SEGMENT_WORK = 6000  # long enough that waking the threads and waiting for the slowest cost little


def side_by_side(search: Callable[[int, Budget], Iterator[bool]], budget: Budget, threads: int) -> Iterator[bool]:
    """Run `search(number, its budget)` once on each thread, and yield whether any of them improved.

    The first runs on the calling thread. Closing the iterator stops the others after their current steps.
    """
    budgets, improved, stopping = budget.split(threads), Event(), Event()

    def work(number: int) -> None:
        for better in search(number, budgets[number]):
            if better:
                improved.set()
            if stopping.is_set():
                return

    with ThreadPoolExecutor(threads - 1, "search") as pool:
        others, before = [pool.submit(work, number) for number in range(1, threads)], budget.work
        try:
            for better in search(0, budgets[0]):
                budget.work = before + sum(part.work for part in budgets)
                if theirs := improved.is_set():
                    improved.clear()
                yield better or theirs
        except GeneratorExit:
            stopping.set()
        except BaseException:
            stopping.set()
            raise
        for other in others:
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
