"""What the API does in the background to keep Redis whole."""

import asyncio
import contextlib
import time

from redis.exceptions import RedisError

from greedyq.service import changes, keys
from greedyq.service.store import Store

_PERIOD_SECONDS = 5
_OLDEST = 20
_MOST_FORGOTTEN = 2000  # in one round


async def keep_up(store: Store) -> None:
    """Runs until cancelled."""
    while True:
        await asyncio.sleep(_PERIOD_SECONDS)
        with contextlib.suppress(RedisError, OSError):
            await _requeue(store)
            await _forget_expired(store)


async def _requeue(store: Store) -> None:
    """A job is stored before it is queued, so a crash can leave one on no lane. In time it is among the oldest."""
    async with store.redis() as redis:
        oldest = await redis.zrange(keys.PENDING, 0, _OLDEST - 1)
    for job in await store.jobs([job_id.decode() for job_id in oldest]):
        if job.cancelled and not job.held:
            await store.write([changes.close(job, "cancelled")])
        elif time.time() - job.spec.created > _PERIOD_SECONDS:
            await store.enqueue(job)


async def _forget_expired(store: Store) -> None:
    async with store.redis() as redis:
        due = await redis.zcount(keys.EXPIRING, 0, time.time())
        entries = await redis.zrange(keys.EXPIRING, 0, min(due, _MOST_FORGOTTEN) - 1) if due else []
        writes = redis.pipeline()
        for entry in entries:
            owner, job_id = entry.decode().split(":")
            writes.zrem(keys.listed(owner), job_id)
            writes.zrem(keys.EXPIRING, entry)
        await writes.execute()
