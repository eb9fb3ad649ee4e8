"""Reads and writes jobs and batches in Redis."""

import contextlib
import math
from collections.abc import AsyncIterator, Sequence
from dataclasses import replace

from greedyq.service.jobs.records import BatchSpec, Solution, Views
from greedyq.service.jobs.state import JobState, Lane
from greedyq.service.storage import keys
from greedyq.service.storage.queues import Queues
from greedyq.service.storage.scripts import ScriptCall, ask_to_stop, claim, close

CHUNK_BYTES = 2**23  # an instance is stored in chunks of this size, because a Redis value holds at most 512 MB
_MAX_PREFETCH_NODES = 1000  # up to this size, `reread` fetches a job's solutions with it
_FAR_FUTURE = 1e13  # a Unix time later than any job's creation


class Store:
    def __init__(self, queues: Queues) -> None:
        self.queues, self.redis = queues, queues.redis

    @classmethod
    @contextlib.asynccontextmanager
    async def open(cls, url: str) -> AsyncIterator["Store"]:
        async with Queues.open(url) as queues:
            yield cls(queues)

    async def job(self, job_id: str) -> JobState | None:
        async with self.redis() as redis:
            stored = await redis.hgetall(keys.job(job_id))
        return JobState.read(job_id, stored) if stored else None

    async def reread(self, job: JobState) -> JobState | None:
        """Fetch the job's current state. A small job's solutions are fetched with it, which saves a round trip."""
        if job.spec.reading.instance.nodes > _MAX_PREFETCH_NODES or job.spec.has_views:
            return await self.job(job.id)
        async with self.redis() as redis:
            reads = redis.pipeline()
            reads.hgetall(keys.job(job.id))
            reads.hgetall(keys.solutions(job.id))
            stored, solutions = await reads.execute()
        return replace(JobState.read(job.id, stored), solutions=solutions) if stored else None

    async def jobs(self, job_ids: Sequence[str]) -> list[JobState]:
        """Fetch the jobs in the given order, leaving out any that have expired or been deleted."""
        async with self.redis() as redis:
            reads = redis.pipeline()
            for job_id in job_ids:
                reads.hgetall(keys.job(job_id))
            found = await reads.execute()
        return [JobState.read(job_id, stored) for job_id, stored in zip(job_ids, found, strict=True) if stored]

    async def page(self, owner: str, limit: int, before: float | None) -> tuple[list[JobState], float | None]:
        """Up to `limit` of the owner's jobs that were created before that Unix time, newest first.

        Also returns the `before` of the next page, or None if this page is the last.
        """
        index, before = keys.listed(owner), _FAR_FUTURE if before is None else before
        async with self.redis() as redis:
            older = await redis.zcount(index, 0, math.nextafter(before, 0))
            found = await redis.zrange(index, max(0, older - limit), older - 1, withscores=True) if older else []
        found = [(job_id.decode(), created) for job_id, created in reversed(found) if created < before]
        return await self.jobs([job_id for job_id, _ in found]), found[-1][1] if found and older > limit else None

    async def batch(self, batch_id: str) -> BatchSpec | None:
        async with self.redis() as redis:
            stored = await redis.get(keys.batch(batch_id))
        return BatchSpec.model_validate_json(stored) if stored else None

    async def wanted(self, job_ids: Sequence[str]) -> list[bool]:
        """For each job, whether it is neither deleted nor cancelled."""
        async with self.redis() as redis:
            reads = redis.pipeline()
            for job_id in job_ids:
                reads.hexists(keys.job(job_id), "spec")
                reads.hexists(keys.job(job_id), "cancelled")
            found = await reads.execute()
        return [bool(exists and not cancelled) for exists, cancelled in zip(found[::2], found[1::2], strict=True)]

    async def solution(self, job: JobState, step: str) -> Solution | None:
        """Fetch the step's latest solution, whether interim or final."""
        if (stored := job.solutions.get(step.encode())) is None:
            async with self.redis() as redis:
                stored = await redis.hget(keys.solutions(job.id), step)
        return Solution.model_validate_json(stored) if stored else None

    async def views(self, job_id: str) -> Views | None:
        async with self.redis() as redis:
            stored = await redis.hget(keys.solutions(job_id), keys.VIEWS)
        return Views.model_validate_json(stored) if stored else None

    async def enqueue(self, job: JobState) -> None:
        """Queue the job on its next lane, if it has one. This is safe to repeat."""
        if job.lane is not None:
            await self.queues.add(job.lane, job.id)

    async def claim(self, job_id: str, lane: Lane, holder: str) -> tuple[JobState, bytes] | None:
        """Make a worker the job's holder. Returns the job and its packed instance, or None if it ended or is gone."""
        async with self.redis() as redis:
            calls = redis.pipeline()
            calls.eval(*claim(job_id, lane, holder))
            calls.hgetall(keys.job(job_id))
            calls.hget(keys.instance(job_id), "0")
            lost, stored, *chunks = await calls.execute()
            while len(chunks[-1] or b"") == CHUNK_BYTES:
                chunks.append(await redis.hget(keys.instance(job_id), str(len(chunks))))
        return None if lost < 0 else (JobState.read(job_id, stored), b"".join(filter(None, chunks)))

    async def write(self, script_calls: Sequence[ScriptCall]) -> list[bool]:
        """Run the scripts in one transaction. Returns False for each one whose job had already ended or was deleted."""
        if not script_calls:
            return []
        async with self.redis() as redis:
            calls = redis.pipeline()
            for script_call in script_calls:
                calls.eval(*script_call)
            return [answer >= 0 for answer in await calls.execute()]

    async def ask_to_stop(self, job_id: str) -> None:
        """Mark the job as cancelled. A worker that holds it sees the mark and stops."""
        await self.write([ask_to_stop(job_id)])

    async def cancel(self, job: JobState) -> None:
        """End the job as cancelled, with its answers so far. If no worker holds it, also take it off its lane."""
        await self.write([close(job, "cancelled")])
        if not job.held and (lane := replace(job, cancelled=False).lane):
            await self.queues.remove(lane, job.id)

    async def delete(self, job: JobState) -> None:
        await self.cancel(job)
        async with self.redis() as redis:
            writes = redis.pipeline()
            writes.delete(keys.job(job.id), keys.solutions(job.id), keys.instance(job.id))
            writes.zrem(keys.listed(job.spec.owner), job.id)
            writes.zrem(keys.EXPIRING, f"{job.spec.owner}:{job.id}")
            if job.spec.companions and job.spec.name is None:  # in a batch, the batch owns them
                writes.delete(*job.spec.companions)
            writes.publish(keys.CHANGES, f"!{job.id}")
            await writes.execute()

    async def delete_batch(self, batch_id: str, jobs: Sequence[JobState]) -> None:
        for job in jobs:
            await self.delete(job)
        async with self.redis() as redis:
            await redis.delete(keys.batch(batch_id), *(jobs[0].spec.companions if jobs else ()))
