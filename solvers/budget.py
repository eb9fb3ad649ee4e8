"""What a search may spend, in seconds or in work."""

from greedyq.problems.kernels.clock import now

_GRACE = 0.02


class Budget:
    """A unit of work is a fixed number of elementary steps, chosen to take about a microsecond.

    With a `work_limit` nothing but `late` and `fits` depends on the clock.
    """

    def __init__(self, deadline: float, work_limit: int | None = None) -> None:
        self.deadline, self._work_limit = deadline, work_limit
        self._started = now()
        self.work = 0.0

    @property
    def seconds(self) -> float:
        """Its whole size, to plan by."""
        return self.deadline - self._started if self._work_limit is None else self._work_limit / 1e6

    @property
    def used(self) -> float:
        """From 0 at the start to 1 when it is spent."""
        if self._work_limit is not None:
            return self.work / self._work_limit
        return (now() - self._started) / max(self.deadline - self._started, 1e-9)

    @property
    def late(self) -> bool:
        return now() >= self.deadline

    def fits(self, seconds: float) -> bool:
        """Whether there is time for a step that cannot be interrupted. A very short one always fits."""
        return now() + seconds < self.deadline + _GRACE
