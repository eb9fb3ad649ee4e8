"""Reads and writes jobs and batches in Redis."""

import contextlib
from collections.abc import AsyncIterator, Sequence
from dataclasses import replace

from greedyq.service.jobs.records import PREDICT, BatchSpec, Predictions, Solution, Views
from greedyq.service.jobs.state import JobState, readable
from greedyq.service.storage import keys, scripts
from greedyq.service.storage.connection import Connection
from greedyq.service.storage.lua import EVEN_IF_FULL
from greedyq.service.storage.queues import Claim, Queues
from greedyq.service.storage.scripts import ScriptCall

CHUNK_BYTES = 2**23  # an instance is stored in chunks of this size, because a Redis value holds at most 512 MB
_MAX_PREFETCH_NODES = 1000  # up to this size, `reread` fetches a job's solutions with it


class Store:
    def __init__(self, connection: Connection) -> None:
        self.queues, self.redis, self.subscribe = Queues(connection), connection.redis, connection.subscribe
        self.pipelined = connection.pipelined

    @classmethod
    @contextlib.asynccontextmanager
    async def open(cls, url: str) -> AsyncIterator["Store"]:
        async with Connection.open(url) as connection:
            yield cls(connection)

    async def require_writable(self) -> None:
        """Raise StorageError if Redis is a replica, or refuses writes for any reason other than being full."""
        async with self.redis() as redis:
            await redis.eval(EVEN_IF_FULL, 0)

    async def job(self, job_id: str) -> JobState | None:
        if not keys.is_id(job_id):
            return None
        async with self.redis() as redis:
            stored = await redis.hgetall(keys.job(job_id))
        return JobState.read(job_id, stored) if stored else None

    async def reread(self, job: JobState) -> JobState | None:
        """Fetch the job's current state. A small job's solutions are fetched with it, which saves a round trip."""
        if job.spec.reading.instance.nodes > _MAX_PREFETCH_NODES or job.spec.has_views:
            return await self.job(job.id)
        # In this order, no solution is older than its outcome.
        stored, solutions = await self.pipelined(("hgetall", keys.job(job.id)), ("hgetall", keys.solutions(job.id)))
        return replace(JobState.read(job.id, stored), solutions=solutions) if stored else None

    async def jobs(self, job_ids: Sequence[str]) -> list[JobState]:
        """Fetch the jobs in the given order, leaving out any that are gone or that this release cannot read."""
        async with self.redis() as redis:
            reads = redis.pipeline()
            for job_id in job_ids:
                reads.hgetall(keys.job(job_id))
            found = await reads.execute()
        jobs = (readable(job_id, stored) for job_id, stored in zip(job_ids, found, strict=True) if stored)
        return list(filter(None, jobs))

    async def batch(self, batch_id: str) -> BatchSpec | None:
        if not keys.is_id(batch_id):
            return None
        async with self.redis() as redis:
            stored = await redis.get(keys.batch(batch_id))
        return BatchSpec.model_validate_json(stored) if stored else None

    async def wanted(self, jobs: Sequence[JobState]) -> list[bool]:
        """For each claimed job, whether its worker should go on: it still holds the job, which is not cancelled."""
        leases = {job.id: job.lease for job in jobs if job.lease}
        async with self.redis() as redis:
            reads = redis.pipeline()
            for job_id, lease in leases.items():
                reads.hget(keys.job(job_id), f"holder:{lease.lane}")
                reads.hexists(keys.job(job_id), "cancelled")
            found = await reads.execute()
        return [
            holder == lease.holder.encode() and not cancelled
            for lease, holder, cancelled in zip(leases.values(), found[::2], found[1::2], strict=True)
        ]

    async def solution(self, job: JobState, step: str) -> Solution | None:
        """Fetch the step's latest solution, whether interim or final."""
        stored = await self._answer(job, step)
        return Solution.parse(stored) if stored else None

    async def _answer(self, job: JobState, step: str) -> bytes | None:
        if (prefetched := job.solutions.get(step.encode())) is not None:
            return prefetched
        async with self.redis() as redis:
            return await redis.hget(keys.solutions(job.id), step)

    async def predictions(self, job: JobState) -> Predictions | None:
        stored = await self._answer(job, PREDICT)
        return Predictions.model_validate_json(stored) if stored else None

    async def views(self, job_id: str) -> Views | None:
        async with self.redis() as redis:
            stored = await redis.hget(keys.solutions(job_id), keys.VIEWS)
        return Views.model_validate_json(stored) if stored else None

    async def instance(self, claim: Claim) -> bytes:
        """The claimed job's packed instance. It is empty if it is gone from Redis."""
        chunks = [claim.packed] if claim.packed else []
        while not chunks or len(chunks[-1]) == CHUNK_BYTES:
            async with self.redis() as redis:
                chunks.append(await redis.hget(keys.instance(claim.job.id), str(len(chunks))) or b"")
        return b"".join(chunks)

    async def write(self, script_calls: Sequence[ScriptCall]) -> list[bool]:
        """Run the scripts in order. Returns False for each one whose job had ended, was deleted or was lost."""
        if not script_calls:
            return []
        async with self.redis() as redis:
            calls = redis.pipeline()
            for script_call in script_calls:
                calls.eval(*script_call)
            return [answer >= 0 for answer in await calls.execute()]

    async def ask_to_stop(self, job: JobState) -> None:
        """Mark the job as cancelled. A worker that holds it sees the mark and stops."""
        await self.write([scripts.ask_to_stop(job)])

    async def cancel(self, job: JobState) -> None:
        """End the job as cancelled, with its answers so far."""
        await self.write([scripts.close(job, "cancelled")])

    async def delete(self, job: JobState) -> None:
        await self.write([scripts.close(job, "cancelled"), scripts.delete(job)])

    async def delete_batch(self, batch_id: str, jobs: Sequence[JobState]) -> None:
        for job in jobs:
            await self.delete(job)
        await self.write([scripts.delete_keys(keys.batch(batch_id), *(jobs[0].spec.linked_keys if jobs else ()))])
