"""Jobs in Redis, and the two queues that carry their ids to workers.

A job is a hash, and its status follows from the fields present, so that no two writers can disagree about it:

    spec                  what was asked for
    starts:<solver>       how often that solver was begun
    outcome:<solver>      how it did, always written together with solution:<solver>
    cancelled             set by a cancel that came before the end
"""

import asyncio
import contextlib
import secrets
from collections.abc import AsyncIterator, Awaitable, Callable
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, get_args

from docket import Docket

from greedyq.service.schemas import JobStatus
from greedyq.service.stored import Outcome, Solution, Spec
from greedyq.solvers.registry import Queue, solvers_for

QUEUES: tuple[Queue, ...] = get_args(Queue)
ENDED_CHANNEL = "greedyq:ended"

_KEEP_SECONDS = 7 * 24 * 3600  # from a job's end
_CHUNK_BYTES = 2**23  # of an instance: one Redis value holds at most 512 MB
_CONNECTIONS = 50  # in use at once; the client's pool fails a call rather than have it wait

# Each worker sets its own, since several may share a process and a docket.
job_runner: ContextVar[Callable[[str], Awaitable[None]]] = ContextVar("job_runner")


async def solve(job_id: str) -> None:
    """The one task on both queues. Queued tasks refer to it by name."""
    await job_runner.get()(job_id)


@dataclass(frozen=True)
class JobState:
    id: str
    spec: Spec
    outcomes: dict[str, Outcome]
    started: bool
    cancelled: bool

    @property
    def status(self) -> JobStatus:
        if self.cancelled:
            return "cancelled"
        if len(self.outcomes) < len(self.spec.solvers):
            return "running" if self.started else "queued"
        statuses = {outcome.status for outcome in self.outcomes.values()}
        return "failed" if statuses - {"skipped"} == {"failed"} else "done"

    @property
    def ended(self) -> bool:
        return self.status not in ("queued", "running")

    def waiting_on(self, queue: Queue) -> list[str]:
        known = solvers_for(self.spec.reading.problem)
        return [name for name in self.spec.solvers if name not in self.outcomes and known[name].queue == queue]


class Store:
    def __init__(self, dockets: dict[Queue, Docket]) -> None:
        self.dockets = dockets
        self._connections = asyncio.Semaphore(_CONNECTIONS)

    @classmethod
    @contextlib.asynccontextmanager
    async def open(cls, url: str) -> AsyncIterator["Store"]:
        async with contextlib.AsyncExitStack() as stack:
            dockets = {queue: Docket(f"greedyq:{queue}", url, execution_ttl=timedelta(0)) for queue in QUEUES}
            for docket in dockets.values():
                docket.register(solve)
                await stack.enter_async_context(docket)
            yield cls(dockets)

    @contextlib.asynccontextmanager
    async def redis(self) -> AsyncIterator[Any]:
        async with self._connections, self.dockets[QUEUES[0]].redis() as redis:
            yield redis

    async def submit(self, spec: Spec, instance: bytes) -> JobState:
        """The job is stored and queued by the time this returns."""
        job = JobState(secrets.token_hex(16), spec, {}, started=False, cancelled=False)
        async with self.redis() as redis:
            for chunk, start in enumerate(range(0, len(instance), _CHUNK_BYTES)):
                await redis.hset(_instance_key(job.id), str(chunk), instance[start : start + _CHUNK_BYTES])
            await redis.hset(_job_key(job.id), "spec", spec.model_dump_json())
            for queue in filter(job.waiting_on, QUEUES):
                await self.dockets[queue].add(solve, key=job.id)(job.id)
        return job

    async def job(self, job_id: str) -> JobState | None:
        async with self.redis() as redis:
            if (stored := await redis.hget(_job_key(job_id), "spec")) is None:
                return None
            spec = Spec.model_validate_json(stored)
            names = [f"{kind}:{solver}" for kind in ("outcome", "starts") for solver in spec.solvers]
            reads = redis.pipeline()  # the in-memory stand-in has no HMGET
            for name in ("cancelled", *names):
                reads.hget(_job_key(job_id), name)
            cancelled, *values = await reads.execute()
        outcomes = [Outcome.model_validate_json(value) for value in values[: len(spec.solvers)] if value]
        return JobState(job_id, spec, {outcome.solver: outcome for outcome in outcomes}, any(values), bool(cancelled))

    async def instance(self, job_id: str) -> bytes:
        chunks: list[bytes] = []
        async with self.redis() as redis:
            while not chunks or len(chunks[-1]) == _CHUNK_BYTES:
                chunks.append(await redis.hget(_instance_key(job_id), str(len(chunks))) or b"")
        return b"".join(chunks)

    async def solution(self, job_id: str, solver: str) -> Solution:
        async with self.redis() as redis:
            return Solution.model_validate_json(await redis.hget(_job_key(job_id), f"solution:{solver}"))

    async def count_start(self, job_id: str, solver: str) -> int:
        async with self.redis() as redis:
            return await redis.hincrby(_job_key(job_id), f"starts:{solver}", 1)

    async def record(self, job_id: str, outcome: Outcome, solution: str) -> None:
        fields = {f"outcome:{outcome.solver}": outcome.model_dump_json(), f"solution:{outcome.solver}": solution}
        async with self.redis() as redis:
            await redis.hset(_job_key(job_id), mapping=fields)

    async def cancel(self, job_id: str) -> None:
        if (job := await self.job(job_id)) and not job.ended:
            async with self.redis() as redis:
                await redis.hset(_job_key(job_id), "cancelled", 1)
            await self.close_if_ended(job_id)

    async def close_if_ended(self, job_id: str) -> None:
        """Start the job's expiry and wake whoever waits for it. Safe to repeat."""
        if (job := await self.job(job_id)) and job.ended:
            async with self.redis() as redis:
                await redis.expire(_job_key(job_id), _KEEP_SECONDS)
                await redis.delete(_instance_key(job_id))
                await redis.publish(ENDED_CHANNEL, job_id)

    async def unserved_queues(self) -> list[Queue]:
        async with self._connections:
            return [queue for queue, docket in self.dockets.items() if not await docket.workers()]


def _job_key(job_id: str) -> str:
    return f"greedyq:job:{job_id}"


def _instance_key(job_id: str) -> str:
    return f"greedyq:instance:{job_id}"
