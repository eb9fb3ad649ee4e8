"""The API's background maintenance of Redis."""

import asyncio
import contextlib
import time

from greedyq.service.storage import keys
from greedyq.service.storage.connection import OUTAGE_ERRORS
from greedyq.service.storage.store import Store

_PERIOD_SECONDS = 5
_MAX_CHECKED = 100  # pending jobs to check in one round
_MAX_UNLISTED = 2000  # expired jobs to remove from the listings in one round


async def clean_up(store: Store) -> None:
    """Requeue stranded jobs and unlist expired ones, every 5 seconds. Runs until cancelled."""
    offset = 0
    while True:
        await asyncio.sleep(_PERIOD_SECONDS)
        with contextlib.suppress(*OUTAGE_ERRORS):
            offset = await _requeue(store, offset)
            await _unlist_expired(store)


async def _requeue(store: Store, offset: int) -> int:
    """Queue one page of the pending jobs again, and return the offset of the next page.

    A job is stored before it is queued, so a crash can leave it on no lane. Queueing a job twice is harmless. A job
    that was asked to stop, and that no worker holds, is ended instead.
    """
    async with store.redis() as redis:
        found = await redis.zrange(keys.PENDING, offset, offset + _MAX_CHECKED - 1)
    for job in await store.jobs([job_id.decode() for job_id in found]):
        if job.cancelled and not job.held:
            await store.cancel(job)
        elif time.time() - job.spec.created > _PERIOD_SECONDS:
            await store.enqueue(job)
    return offset + _MAX_CHECKED if len(found) == _MAX_CHECKED else 0


async def _unlist_expired(store: Store) -> None:
    """Remove expired jobs from their owners' listings. Redis expires whole keys, but not members of a sorted set."""
    async with store.redis() as redis:
        due = await redis.zcount(keys.EXPIRING, 0, time.time())
        entries = await redis.zrange(keys.EXPIRING, 0, min(due, _MAX_UNLISTED) - 1) if due else []
        writes = redis.pipeline()
        for entry in entries:
            owner, job_id = entry.decode().split(":")
            writes.zrem(keys.listed(owner), job_id)
            writes.zrem(keys.EXPIRING, entry)
        await writes.execute()
