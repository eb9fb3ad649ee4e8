"""Reads and writes jobs and batches in Redis."""

import contextlib
from collections.abc import AsyncIterator, Sequence
from dataclasses import replace

from greedyq.service.jobs.records import PREDICT, BatchSpec, Predictions, Solution, Views
from greedyq.service.jobs.state import JobState
from greedyq.service.storage import keys
from greedyq.service.storage.connection import Connection
from greedyq.service.storage.queues import Claim, Queues
from greedyq.service.storage.scripts import ScriptCall, ask_to_stop, close

CHUNK_BYTES = 2**23  # an instance is stored in chunks of this size, because a Redis value holds at most 512 MB
_MAX_PREFETCH_NODES = 1000  # up to this size, `reread` fetches a job's solutions with it


class Store:
    def __init__(self, connection: Connection) -> None:
        self.queues, self.redis, self.subscribe = Queues(connection), connection.redis, connection.subscribe

    @classmethod
    @contextlib.asynccontextmanager
    async def open(cls, url: str) -> AsyncIterator["Store"]:
        async with Connection.open(url) as connection:
            yield cls(connection)

    async def job(self, job_id: str) -> JobState | None:
        async with self.redis() as redis:
            stored = await redis.hgetall(keys.job(job_id))
        return JobState.read(job_id, stored) if stored else None

    async def reread(self, job: JobState) -> JobState | None:
        """Fetch the job's current state. A small job's solutions are fetched with it, which saves a round trip."""
        if job.spec.reading.instance.nodes > _MAX_PREFETCH_NODES or job.spec.has_views or job.spec.predicts:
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

    async def predictions(self, job_id: str) -> Predictions | None:
        async with self.redis() as redis:
            stored = await redis.hget(keys.solutions(job_id), PREDICT)
        return Predictions.model_validate_json(stored) if stored else None

    async def views(self, job_id: str) -> Views | None:
        async with self.redis() as redis:
            stored = await redis.hget(keys.solutions(job_id), keys.VIEWS)
        return Views.model_validate_json(stored) if stored else None

    async def instance(self, claim: Claim) -> bytes:
        """The claimed job's packed instance. It is empty if it is gone from Redis."""
        chunks = [claim.first_chunk]
        while len(chunks[-1]) == CHUNK_BYTES:
            async with self.redis() as redis:
                chunks.append(await redis.hget(keys.instance(claim.job.id), str(len(chunks))) or b"")
        return b"".join(chunks)

    async def write(self, script_calls: Sequence[ScriptCall]) -> list[bool]:
        """Run the scripts in order. Returns False for each one whose job had already ended or was deleted."""
        if not script_calls:
            return []
        async with self.redis() as redis:
            calls = redis.pipeline()
            for script_call in script_calls:
                calls.eval(*script_call)
            return [answer >= 0 for answer in await calls.execute()]

    async def ask_to_stop(self, job: JobState) -> None:
        """Mark the job as cancelled. A worker that holds it sees the mark and stops."""
        await self.write([ask_to_stop(job)])

    async def cancel(self, job: JobState) -> None:
        """End the job as cancelled, with its answers so far."""
        await self.write([close(job, "cancelled")])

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
