"""Wakes long polls and event streams when a job changes. All of a server's clients share one Redis subscription."""

import asyncio
import contextlib
from collections import defaultdict, deque
from collections.abc import Iterator

from greedyq.service.jobs.state import JobState
from greedyq.service.storage import keys
from greedyq.service.storage.connection import OUTAGE_ERRORS
from greedyq.service.storage.store import Store

_REMEMBERED_CHANGES = 1000  # far more than can arrive between the admission of a job and the wait for it
_RECHECK_SECONDS = 10.0  # check at least this often, in case a pub/sub message was lost


class Waiters:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._events: dict[str, set[asyncio.Event]] = defaultdict(set)
        self._recent: deque[str] = deque(maxlen=_REMEMBERED_CHANGES)
        self.released = False

    def release(self) -> None:
        """End every current and future wait and stream, so that clients get a response before the server stops."""
        self.released = True
        for event in (event for events in self._events.values() for event in events):
            event.set()

    async def listen(self) -> None:
        """Relay job changes from Redis to the waiters, and resubscribe after an outage. Runs until cancelled."""
        await self._store.subscribe(keys.CHANGES, self._relay)

    def _relay(self, message: str | None) -> None:
        if message is not None:
            self._recent.append(message)
        for topic in self._events if message is None else [message]:
            for event in self._events.get(topic, ()):
                event.set()

    @contextlib.contextmanager
    def watching(self, job_id: str, every_change: bool = False) -> Iterator[asyncio.Event]:
        """Yield an event that is set when the job ends or, with `every_change`, whenever the job changes."""
        event, topics = asyncio.Event(), [f"!{job_id}", *[job_id] * every_change]
        for topic in topics:
            self._events[topic].add(event)
        try:
            yield event
        finally:
            for topic in topics:
                self._events[topic].discard(event)
                if not self._events[topic]:
                    del self._events[topic]

    async def wait(self, job: JobState, seconds: float, is_new: bool = False) -> JobState | None:
        """Wait up to `seconds` for the job to end, and return its latest state, or None if it no longer exists.

        An outage of Redis does not end the wait. `is_new` says that the job was admitted just now, which saves reading
        it before it has ended.
        """
        clock, latest = asyncio.get_running_loop().time, job
        deadline = clock() + seconds
        if job.ended or seconds <= 0:
            return job
        with self.watching(job.id) as event:
            if is_new and not self.released and f"!{job.id}" not in self._recent:
                await wait_for_event(event, seconds)
            while True:
                with contextlib.suppress(*OUTAGE_ERRORS):
                    if (found := await self._store.reread(job)) is None:
                        return None
                    latest = found
                if latest.ended or self.released or clock() >= deadline:
                    return latest
                await wait_for_event(event, deadline - clock())


async def wait_for_event(event: asyncio.Event, seconds: float = _RECHECK_SECONDS) -> None:
    """Wait until the event is set, for at most `seconds` or `_RECHECK_SECONDS`, and then clear it."""
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(min(seconds, _RECHECK_SECONDS)):
            await event.wait()
    event.clear()
