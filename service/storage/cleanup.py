"""The API's background maintenance of Redis."""

import asyncio
import contextlib
import time

from greedyq.service.jobs.state import JobState
from greedyq.service.storage import keys, scripts
from greedyq.service.storage.connection import OUTAGE_ERRORS
from greedyq.service.storage.scripts import ScriptCall
from greedyq.service.storage.store import Store

_PERIOD_SECONDS = 5
_MAX_CHECKED = 100  # pending jobs to check in one round
_MAX_UNLISTED = 2000  # expired jobs to remove from the listings in one round


async def clean_up(store: Store) -> None:
    """Repair stranded jobs and unlist expired ones, every 5 seconds. Runs until cancelled."""
    offset = 0
    with contextlib.suppress(*OUTAGE_ERRORS):  # after an upgrade every job is stranded, so begin with all of them
        while offset := await _repair_page(store, offset):
            pass
    while True:
        await asyncio.sleep(_PERIOD_SECONDS)
        with contextlib.suppress(*OUTAGE_ERRORS):
            offset = await _repair_page(store, offset)
            await _unlist_expired(store)


async def _repair_page(store: Store, offset: int) -> int:
    """Repair one page of the pending jobs, newest first, and return the offset of the next page, or 0 after the last.

    Workers end the oldest jobs first, so in this order that does not shift the pages.
    """
    async with store.redis() as redis:
        found = await redis.zrange(keys.PENDING, -offset - _MAX_CHECKED, -offset - 1)
    jobs = await store.jobs([job_id.decode() for job_id in found])
    await store.write([repair for job in jobs if (repair := _repair(job))])
    return offset + _MAX_CHECKED if len(found) == _MAX_CHECKED else 0


def _repair(job: JobState) -> ScriptCall | None:
    """End a job that no worker will, or queue it if it is on no lane, as are those that release 8d37491 queued."""
    if job.lost_reason:
        return scripts.close(job, "failed", job.lost_reason)
    if job.cancelled and not job.held:
        return scripts.close(job, "cancelled")
    return scripts.queue(job) if job.lane else None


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
