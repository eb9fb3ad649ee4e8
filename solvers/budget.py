"""What a search may spend, in seconds or in work."""

from greedyq.problems.kernels.clock import now

_GRACE_SECONDS = 0.02  # how far past the deadline an uninterruptible step may end
WORK_PER_SECOND = 1e6


class Budget:
    """A deadline on the clock of `now`, and an optional limit on the work that the search adds to `work`.

    A work unit is a fixed number of elementary steps, chosen to take about a microsecond. With a `work_limit`,
    only `late` and `fits` depend on the clock, so a seeded search is repeatable unless it reaches the deadline.
    `threads` is the most threads that the search may run at once.
    """

    def __init__(self, deadline: float, work_limit: int | None = None, threads: int = 1) -> None:
        self.deadline, self._work_limit = deadline, work_limit
        self.threads = threads
        self._started = now()
        self.work = 0.0

    @property
    def seconds(self) -> float:
        """The size of the whole budget in seconds, for planning. A work unit counts as a microsecond."""
        return self.deadline - self._started if self._work_limit is None else self._work_limit / WORK_PER_SECOND

    @property
    def expected_work(self) -> float:
        """The size of the whole budget in work units, for planning. It is at least 1."""
        return max(self.seconds * WORK_PER_SECOND, 1.0)

    def split(self, threads: int) -> list["Budget"]:
        """Return a budget for each thread. They have the same deadline, and share what is left of the work limit."""
        limit = None if self._work_limit is None else max(1, int(self._work_limit - self.work) // threads)
        return [Budget(self.deadline, limit) for _ in range(threads)]

    def part(self, share: float) -> "Budget":
        """Return a budget for this fraction of what is left. The caller adds the work that it uses to this one's."""
        if self._work_limit is None:
            return Budget(self.deadline - (1 - share) * (self.deadline - now()), None, self.threads)
        return Budget(self.deadline, max(1, round(share * (self._work_limit - self.work))), self.threads)

    @property
    def used(self) -> float:
        """The fraction of the budget that is spent: of the work limit if there is one, and otherwise of the time."""
        if self._work_limit is not None:
            return self.work / self._work_limit
        return (now() - self._started) / max(self.deadline - self._started, 1e-9)

    def pace(self, threads: int) -> float:
        """The fraction of the budget that a work unit is expected to take, if this many threads share the work."""
        return 1 / (self.expected_work * (threads if self._work_limit is None else 1))

    @property
    def late(self) -> bool:
        return now() >= self.deadline

    def deadline_of(self, share: float) -> float:
        """The deadline for a first step that should take only this fraction of the time. A work limit lifts it."""
        return self._started + share * self.seconds if self._work_limit is None else self.deadline

    def fits(self, seconds: float) -> bool:
        """Whether an uninterruptible step of `seconds`, begun now, would end before the deadline plus 0.02 s."""
        return now() + seconds < self.deadline + _GRACE_SECONDS
