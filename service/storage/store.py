"""Jobs in Redis, and the lanes that carry their ids to workers."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextvars import ContextVar
from dataclasses import replace
from datetime import timedelta
from typing import Any

from docket import Docket

from greedyq.service.jobs.records import Solution, Views
from greedyq.service.jobs.state import QUEUE_OF, JobState, Lane
from greedyq.service.storage import keys
from greedyq.service.storage.scripts import ScriptCall, claim, close
from greedyq.solvers.types import Queue

CHUNK_BYTES = 2**23  # of an instance: one Redis value holds at most 512 MB
_SMALL_NODES = 1000
_CONNECTIONS = 50  # in use at once; the client's pool fails a call rather than have it wait
_HEARTBEAT = timedelta(seconds=1)  # a worker that misses five is gone

# Each worker sets its own, since several may share a process and a docket.
job_runner: ContextVar[Callable[[str], Awaitable[None]]] = ContextVar("job_runner")


async def solve(job_id: str) -> None:
    """The one task on every lane. Queued tasks refer to it by name."""
    await job_runner.get()(job_id)


class Store:
    def __init__(self, dockets: dict[Lane, Docket]) -> None:
        self.dockets = dockets
        self._connections = asyncio.Semaphore(_CONNECTIONS)

    @classmethod
    @contextlib.asynccontextmanager
    async def open(cls, url: str) -> AsyncIterator["Store"]:
        async with contextlib.AsyncExitStack() as stack:
            dockets = {
                lane: Docket(f"greedyq:{lane}", url, heartbeat_interval=_HEARTBEAT, execution_ttl=timedelta(0))
                for lane in QUEUE_OF
            }
            for docket in dockets.values():
                docket.register(solve)
                await stack.enter_async_context(docket)
            yield cls(dockets)

    @contextlib.asynccontextmanager
    async def redis(self) -> AsyncIterator[Any]:
        async with self._connections, self.dockets["policy"].redis() as redis:
            yield redis

    async def job(self, job_id: str) -> JobState | None:
        async with self.redis() as redis:
            stored = await redis.hgetall(keys.job(job_id))
        return JobState.read(job_id, stored) if stored else None

    async def reread(self, job: JobState) -> JobState | None:
        """A small job's solutions come with it, which spares a quick request a round trip."""
        if job.spec.reading.instance.nodes > _SMALL_NODES or job.spec.has_views:
            return await self.job(job.id)
        async with self.redis() as redis:
            reads = redis.pipeline()
            reads.hgetall(keys.job(job.id))
            reads.hgetall(keys.solutions(job.id))
            stored, solutions = await reads.execute()
        return replace(JobState.read(job.id, stored), solutions=solutions) if stored else None

    async def jobs(self, job_ids: Sequence[str]) -> list[JobState]:
        """Those that exist."""
        async with self.redis() as redis:
            reads = redis.pipeline()
            for job_id in job_ids:
                reads.hgetall(keys.job(job_id))
            found = await reads.execute()
        return [JobState.read(job_id, stored) for job_id, stored in zip(job_ids, found, strict=True) if stored]

    async def wanted(self, job_ids: Sequence[str]) -> list[bool]:
        """For each job, whether it is neither deleted nor cancelled."""
        async with self.redis() as redis:
            reads = redis.pipeline()
            for job_id in job_ids:
                reads.hexists(keys.job(job_id), "spec")
                reads.hexists(keys.job(job_id), "cancelled")
            found = await reads.execute()
        return [bool(there and not cancelled) for there, cancelled in zip(found[::2], found[1::2], strict=True)]

    async def solution(self, job: JobState, step: str) -> Solution | None:
        """The step's last, whether interim or final."""
        if (stored := job.solutions.get(step.encode())) is None:
            async with self.redis() as redis:
                stored = await redis.hget(keys.solutions(job.id), step)
        return Solution.model_validate_json(stored) if stored else None

    async def views(self, job_id: str) -> Views | None:
        async with self.redis() as redis:
            stored = await redis.hget(keys.solutions(job_id), keys.VIEWS)
        return Views.model_validate_json(stored) if stored else None

    async def enqueue(self, job: JobState) -> None:
        """Safe to repeat: a lane holds a job's id once."""
        if job.lane is not None:
            async with self._connections:
                await self.dockets[job.lane].add(solve, key=job.id)(job.id)

    async def claim(self, job_id: str, lane: Lane, holder: str) -> tuple[JobState, bytes] | None:
        """The job and its packed instance, or None if it is no longer open."""
        async with self.redis() as redis:
            calls = redis.pipeline()
            calls.eval(*claim(job_id, lane, holder))
            calls.hgetall(keys.job(job_id))
            calls.hget(keys.instance(job_id), "0")
            lost, stored, *chunks = await calls.execute()
            while len(chunks[-1] or b"") == CHUNK_BYTES:
                chunks.append(await redis.hget(keys.instance(job_id), str(len(chunks))))
        return None if lost < 0 else (JobState.read(job_id, stored), b"".join(filter(None, chunks)))

    async def write(self, changes: Sequence[ScriptCall]) -> list[bool]:
        """Make the changes at once. For each, whether its job was still open."""
        if not changes:
            return []
        async with self.redis() as redis:
            calls = redis.pipeline()
            for change in changes:
                calls.eval(*change)
            return [answer >= 0 for answer in await calls.execute()]

    async def cancel(self, job: JobState) -> None:
        """End it as it stands. If no worker has it, its place on the lane goes too."""
        await self.write([close(job, "cancelled")])
        if not job.held and (lane := replace(job, cancelled=False).lane):
            async with self._connections:
                await self.dockets[lane].cancel(job.id)

    async def delete(self, job: JobState) -> None:
        await self.cancel(job)
        async with self.redis() as redis:
            writes = redis.pipeline()
            writes.delete(keys.job(job.id), keys.solutions(job.id), keys.instance(job.id))
            writes.zrem(keys.listed(job.spec.owner), job.id)
            writes.zrem(keys.EXPIRING, f"{job.spec.owner}:{job.id}")
            if job.spec.companions and job.spec.name is None:  # otherwise they are its batch's
                writes.delete(*job.spec.companions)
            writes.publish(keys.CHANGES, f"!{job.id}")
            await writes.execute()

    async def workers(self, lane: Lane) -> int:
        async with self._connections:
            return len(await self.dockets[lane].workers())

    async def unserved_queues(self) -> list[Queue]:
        return list(dict.fromkeys([queue for lane, queue in QUEUE_OF.items() if not await self.workers(lane)]))
