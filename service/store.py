"""Jobs in Redis, and the lanes that carry their ids to workers. Each change to a job is one atomic script."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextvars import ContextVar
from datetime import timedelta
from typing import Any

from docket import Docket

from greedyq.service import keys
from greedyq.service.metrics import increments
from greedyq.service.schemas import JobStatus
from greedyq.service.state import LANES, JobState, Lane
from greedyq.service.stored import Outcome, Solution
from greedyq.solvers.registry import Queue

CHUNK_BYTES = 2**23  # of an instance: one Redis value holds at most 512 MB
_CONNECTIONS = 50  # in use at once; the client's pool fails a call rather than have it wait
_HEARTBEAT = timedelta(seconds=1)  # a worker that misses five is gone

# Each worker sets its own, since several may share a process and a docket.
job_runner: ContextVar[Callable[[str], Awaitable[None]]] = ContextVar("job_runner")

# Nothing is written to a job that has ended or was deleted. KEYS[1] is the job, and ARGV[1] its id.
_IF_OPEN = """
if redis.call('EXISTS', KEYS[1]) == 0 or redis.call('HEXISTS', KEYS[1], 'status') == 1 then return -1 end
"""
_CLAIM = f"""{_IF_OPEN}
local holder = redis.call('HGET', KEYS[1], 'holder')
redis.call('HSET', KEYS[1], 'holder', ARGV[2])
redis.call('PUBLISH', '{keys.CHANGES}', ARGV[1])
return redis.call('HINCRBY', KEYS[1], 'lost', (holder and holder ~= ARGV[2]) and 1 or 0)
"""
_RECORD = f"""{_IF_OPEN}
if redis.call('HEXISTS', KEYS[1], 'outcome:' .. ARGV[2]) == 1 then return 0 end
redis.call('HSET', KEYS[1], ARGV[3] .. ARGV[2], ARGV[4])
if ARGV[5] ~= '' then redis.call('HSET', KEYS[2], ARGV[2], ARGV[5]) end
return redis.call('PUBLISH', '{keys.CHANGES}', ARGV[1])
"""
_CANCEL = f"""{_IF_OPEN}
return redis.call('HSET', KEYS[1], 'cancelled', 1)
"""
_CLOSE = f"""{_IF_OPEN}
redis.call('HSET', KEYS[1], 'status', ARGV[2], 'reason', ARGV[3])
redis.call('DEL', KEYS[2])
redis.call('ZREM', KEYS[3], ARGV[1])
redis.call('ZREM', '{keys.PENDING}', ARGV[1])
redis.call('ZADD', '{keys.EXPIRING}', ARGV[5], ARGV[6])
redis.call('EXPIRE', KEYS[1], ARGV[4])
for i = 4, #KEYS do redis.call('EXPIRE', KEYS[i], ARGV[4]) end
for i = 7, #ARGV, 2 do redis.call('HINCRBY', '{keys.COUNTERS}', ARGV[i], ARGV[i + 1]) end
return redis.call('PUBLISH', '{keys.CHANGES}', '!' .. ARGV[1])
"""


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
                for lane in LANES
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

    async def jobs(self, job_ids: Sequence[str]) -> list[JobState]:
        """Those that exist."""
        async with self.redis() as redis:
            reads = redis.pipeline()
            for job_id in job_ids:
                reads.hgetall(keys.job(job_id))
            found = await reads.execute()
        return [JobState.read(job_id, stored) for job_id, stored in zip(job_ids, found, strict=True) if stored]

    async def instance(self, job_id: str) -> bytes:
        chunks: list[bytes] = []
        async with self.redis() as redis:
            while not chunks or len(chunks[-1]) == CHUNK_BYTES:
                chunks.append(await redis.hget(keys.instance(job_id), str(len(chunks))) or b"")
        return b"".join(chunks)

    async def solution(self, job_id: str, step: str) -> Solution | None:
        """The step's last, whether interim or final."""
        async with self.redis() as redis:
            stored = await redis.hget(keys.solutions(job_id), step)
        return Solution.model_validate_json(stored) if stored else None

    async def enqueue(self, job: JobState) -> None:
        """Safe to repeat: a lane holds a job's id once."""
        if job.lane is not None:
            async with self._connections:
                await self.dockets[job.lane].add(solve, key=job.id)(job.id)

    async def claim(self, job_id: str, holder: str) -> int | None:
        """How many workers the job has lost, or None if it is no longer open."""
        lost = await self._script(_CLAIM, job_id, [], holder)
        return None if lost < 0 else lost

    async def record(self, job_id: str, outcome: Outcome, solution: str, final: bool) -> None:
        values = outcome.solver, "outcome:" if final else "interim:", outcome.model_dump_json(), solution
        await self._script(_RECORD, job_id, [keys.solutions(job_id)], *values)

    async def hand_on(self, job: JobState) -> None:
        async with self.redis() as redis:
            await redis.hdel(keys.job(job.id), "holder")
        await self.enqueue(job)

    async def ask_to_stop(self, job_id: str) -> None:
        await self._script(_CANCEL, job_id, [])

    async def close(self, job: JobState, status: JobStatus, reason: str = "") -> bool:
        """End the job, start its expiry and wake whoever waits for it. False if it was no longer open."""
        spec, counts = job.spec, [word for pair in increments(job, status).items() for word in pair]
        others = [keys.instance(job.id), keys.pending(spec.owner), keys.solutions(job.id), *spec.companions]
        expiry = spec.keep_seconds, time.time() + spec.keep_seconds, f"{spec.owner}:{job.id}"
        return await self._script(_CLOSE, job.id, others, status, reason, *expiry, *counts) >= 0

    async def delete(self, job: JobState) -> None:
        async with self.redis() as redis:
            writes = redis.pipeline()
            writes.delete(keys.job(job.id), keys.solutions(job.id), keys.instance(job.id))
            for index in (keys.PENDING, keys.pending(job.spec.owner), keys.listed(job.spec.owner)):
                writes.zrem(index, job.id)
            writes.zrem(keys.EXPIRING, f"{job.spec.owner}:{job.id}")
            for companion in job.spec.companions:
                if job.spec.name is None:
                    writes.delete(companion)
                else:  # its batch's, whose other jobs renew it as they end
                    writes.expire(companion, job.spec.keep_seconds)
            writes.publish(keys.CHANGES, f"!{job.id}")
            await writes.execute()

    async def workers(self, lane: Lane) -> int:
        async with self._connections:
            return len(await self.dockets[lane].workers())

    async def unserved_queues(self) -> list[Queue]:
        return list(dict.fromkeys([queue for lane, queue in LANES.items() if not await self.workers(lane)]))

    async def _script(self, script: str, job_id: str, others: list[str], *values: object) -> int:
        async with self.redis() as redis:
            return await redis.eval(script, 1 + len(others), keys.job(job_id), *others, job_id, *map(str, values))
