"""The API's background maintenance of Redis."""

import asyncio
import contextlib
import time
from collections.abc import Collection

from greedyq.service.jobs.state import JobState
from greedyq.service.storage import keys, scripts
from greedyq.service.storage.connection import OUTAGE_ERRORS
from greedyq.service.storage.scripts import ScriptCall
from greedyq.service.storage.store import Store

_PERIOD_SECONDS = 5
_MAX_CHECKED = 100  # pending jobs, and ended ones, to check in one round
_MAX_EXPIRED = 2000  # expired jobs to forget in one round
_UNADMITTED_SECONDS = 3600  # an instance whose job was not admitted within this time is deleted


async def clean_up(store: Store, owners: Collection[str]) -> None:
    """Every 5 seconds, repair stranded jobs and forget those that are gone. Runs until cancelled.

    `owners` are those of this server's API keys.
    """
    pending_offset = 0
    ended_offset = 0
    with contextlib.suppress(*OUTAGE_ERRORS):  # after an upgrade every job is stranded, so begin with all of them
        while pending_offset := await _repair_page(store, pending_offset, owners):
            pass
    while True:
        await asyncio.sleep(_PERIOD_SECONDS)
        with contextlib.suppress(*OUTAGE_ERRORS):
            await store.require_writable()  # so that even an idle server follows a failover
            pending_offset = await _repair_page(store, pending_offset, owners)
            ended_offset = await _forget_ended(store, ended_offset)
            await _forget_unadmitted(store)


async def _repair_page(store: Store, offset: int, owners: Collection[str]) -> int:
    """Repair one page of the pending jobs, newest first, and return the offset of the next page, or 0 after the last.

    Workers end the oldest jobs first, so in this order that does not shift the pages.
    """
    async with store.redis() as redis:
        ids = [job_id.decode() for job_id in await redis.zrange(keys.PENDING, -offset - _MAX_CHECKED, -offset - 1)]
    jobs = await store.jobs(ids)
    vanished = set(ids) - {job.id for job in jobs}
    repairs = [repair for job in jobs if (repair := _repair(job))]
    await store.write(repairs + [scripts.forget(job_id, owners) for job_id in vanished])
    return offset + _MAX_CHECKED if len(ids) == _MAX_CHECKED else 0


def _repair(job: JobState) -> ScriptCall | None:
    """End a job that no worker will, or queue it if it is on no lane, as are those that release 8d37491 queued."""
    if job.obstacle:
        return scripts.close(job, "failed", job.obstacle)
    if job.cancelled and not job.held:
        return scripts.close(job, "cancelled")
    return scripts.queue(job) if job.lane else None


async def _forget_ended(store: Store, offset: int) -> int:
    """Forget the jobs that have expired, and those on one page of the rest that were evicted.

    Redis expires whole keys, but not members of a sorted set. Returns the offset of the next page, or 0 after the last.
    """
    async with store.redis() as redis:
        due = min(await redis.zcount(keys.EXPIRING, 0, time.time()), _MAX_EXPIRED)
        expired = await redis.zrange(keys.EXPIRING, 0, due - 1) if due else []
        page = await redis.zrange(keys.EXPIRING, due + offset, due + offset + _MAX_CHECKED - 1)
    entries = (entry.decode().split(":") for entry in expired + page)
    await store.write([scripts.forget(job_id, [owner]) for owner, job_id in entries])
    return offset + _MAX_CHECKED if len(page) == _MAX_CHECKED else 0


async def _forget_unadmitted(store: Store) -> None:
    async with store.redis() as redis:
        ids = await redis.zrangebyscore(keys.UNADMITTED, 0, time.time() - _UNADMITTED_SECONDS)
    await store.write([scripts.forget(job_id.decode(), ()) for job_id in ids])
