"""What the API does in the background to keep Redis whole."""

import asyncio
import contextlib
import time

from greedyq.service.storage import keys
from greedyq.service.storage.connection import OUTAGE_ERRORS
from greedyq.service.storage.store import Store

_PERIOD_SECONDS = 5
_MOST_CHECKED, _MOST_FORGOTTEN = 100, 2000  # in one round


async def clean_up(store: Store) -> None:
    """Runs until cancelled."""
    place = 0
    while True:
        await asyncio.sleep(_PERIOD_SECONDS)
        with contextlib.suppress(*OUTAGE_ERRORS):
            place = await _requeue(store, place)
            await _forget_expired(store)


async def _requeue(store: Store, place: int) -> int:
    """A job is stored before it is queued, so a crash can leave one on no lane. Returns where to look next."""
    async with store.redis() as redis:
        found = await redis.zrange(keys.PENDING, place, place + _MOST_CHECKED - 1)
    for job in await store.jobs([job_id.decode() for job_id in found]):
        if job.cancelled and not job.held:
            await store.cancel(job)
        elif time.time() - job.spec.created > _PERIOD_SECONDS:
            await store.enqueue(job)
    return place + _MOST_CHECKED if len(found) == _MOST_CHECKED else 0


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
