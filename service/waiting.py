"""Long polls. All of a server's waiting clients share one subscription."""

import asyncio
import contextlib
from collections import defaultdict

from redis.exceptions import RedisError

from greedyq.service.store import ENDED_CHANNEL, JobState, Store

_RECHECK_SECONDS = 1.0  # a message is lost if it comes while the subscription is down


class Waiters:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._events: dict[str, set[asyncio.Event]] = defaultdict(set)

    async def listen(self) -> None:
        """Runs until cancelled."""
        while True:
            with contextlib.suppress(RedisError, OSError):
                await self._relay()
            await asyncio.sleep(_RECHECK_SECONDS)

    async def _relay(self) -> None:
        async with self._store.redis() as redis, contextlib.aclosing(redis.pubsub()) as subscription:
            await subscription.subscribe(ENDED_CHANNEL)
            while True:
                if message := await subscription.get_message(ignore_subscribe_messages=True, timeout=1.0):
                    for event in self._events.get(message["data"].decode(), ()):
                        event.set()

    async def wait(self, job_id: str, seconds: float) -> JobState | None:
        """The job once it has ended, or as it stands when the time is up."""
        clock, event = asyncio.get_running_loop().time, asyncio.Event()
        deadline = clock() + seconds
        self._events[job_id].add(event)
        try:
            while (job := await self._store.job(job_id)) and not job.ended and clock() < deadline:
                with contextlib.suppress(TimeoutError):
                    await asyncio.wait_for(event.wait(), min(_RECHECK_SECONDS, deadline - clock()))
                event.clear()
            return job
        finally:
            self._events[job_id].discard(event)
            if not self._events[job_id]:
                del self._events[job_id]
