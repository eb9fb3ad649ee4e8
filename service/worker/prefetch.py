"""Chooses how many jobs a worker claims at once. For a tiny job, the calls to Redis cost more than the solving."""

import contextlib
import time
from collections.abc import Iterator

_CLAIM_SECONDS = 0.02  # how long the jobs of one claim should take in all
_MAX_COUNT = 32
_STALE_SECONDS = 0.1  # after a pause this long, the last jobs say nothing about the next ones


class Prefetch:
    def __init__(self) -> None:
        self._count = 1
        self._timed_at = 0.0

    @property
    def count(self) -> int:
        """How many jobs to claim now."""
        return self._count if time.monotonic() < self._timed_at + _STALE_SECONDS else 1

    @contextlib.contextmanager
    def timing(self, jobs: int) -> Iterator[None]:
        """Time the running of this many jobs."""
        began = time.monotonic()
        yield
        self._timed_at = time.monotonic()
        seconds_each = max((self._timed_at - began) / jobs, _CLAIM_SECONDS / _MAX_COUNT)
        self._count = max(1, round(_CLAIM_SECONDS / seconds_each))
