"""Lists an owner's jobs, a page at a time."""

import math
import time
from collections.abc import Sequence
from typing import NamedTuple

from greedyq.service.jobs.records import JobSpec
from greedyq.service.jobs.state import JobState
from greedyq.service.schemas.responses import JobStatus
from greedyq.service.storage import keys
from greedyq.service.storage.store import Store

_FAR_FUTURE = 1e13  # a Unix time later than any job's creation
_SCANNED_AT_ONCE = 500  # jobs that a filter looks at in one round trip
_MAX_SCAN_SECONDS = 2.0  # a filter then returns what it has found, with a cursor
_UNFINISHED = "queued", "running"


class Filter(NamedTuple):
    """Which jobs to list. None allows any."""

    status: JobStatus | None = None
    problem: str | None = None


async def page(
    store: Store, owner: str, wanted: Filter, limit: int, before: float | None
) -> tuple[list[JobState], float | None]:
    """Up to `limit` of the owner's wanted jobs that were created before that Unix time, newest first.

    Also returns the `before` of the next page, or None if this page is the last.
    """
    index = keys.pending(owner) if wanted.status in _UNFINISHED else keys.listed(owner)
    jobs: list[JobState] = []
    before, give_up = _FAR_FUTURE if before is None else before, time.monotonic() + _MAX_SCAN_SECONDS
    while before is not None and len(jobs) < limit:
        ids, before = await _older(store, index, before, _SCANNED_AT_ONCE if any(wanted) else limit)
        if any(wanted):
            ids = await _candidates(store, ids, wanted)
        jobs += [job for job in await store.jobs(ids) if wanted.status in (None, job.status)]
        if time.monotonic() >= give_up:
            break
    return jobs[:limit], jobs[limit - 1].spec.created if len(jobs) > limit else before


async def _older(store: Store, index: str, before: float, count: int) -> tuple[list[str], float | None]:
    """The newest `count` ids before that time, and the time of the last if there are still older ones."""
    async with store.redis() as redis:
        older = await redis.zcount(index, 0, math.nextafter(before, 0))
        found = await redis.zrange(index, max(0, older - count), older - 1, withscores=True) if older else []
    found = [(job_id.decode(), created) for job_id, created in reversed(found) if created < before]
    return [job_id for job_id, _ in found], found[-1][1] if found and older > count else None


async def _candidates(store: Store, ids: Sequence[str], wanted: Filter) -> list[str]:
    """Drop the jobs that have another final status or another problem, without fetching their results."""
    if wanted.status and wanted.status not in _UNFINISHED:
        ids = [job_id for job_id, status in await _field(store, ids, "status") if status.decode() == wanted.status]
    if wanted.problem:
        specs = await _field(store, ids, "spec")
        ids = [job_id for job_id, spec in specs if JobSpec.model_validate_json(spec).reading.problem == wanted.problem]
    return list(ids)


async def _field(store: Store, ids: Sequence[str], name: str) -> list[tuple[str, bytes]]:
    """The id of each job whose hash has this field, with the field's value."""
    async with store.redis() as redis:
        reads = redis.pipeline()
        for job_id in ids:
            reads.hget(keys.job(job_id), name)
        return [(job_id, value) for job_id, value in zip(ids, await reads.execute(), strict=True) if value]
