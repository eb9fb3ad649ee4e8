"""The pydocket queues that carry job ids to workers: one for each lane of `jobs/state.py`."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable
from contextvars import ContextVar
from datetime import timedelta
from typing import Any

from docket import Docket, Worker

from greedyq.service.jobs.state import QUEUE_OF, Lane
from greedyq.solvers.types import Queue

JobRunner = Callable[[str], Awaitable[None]]  # takes a job's id

_MAX_CONNECTIONS = 50  # beyond this, the Redis client's pool would raise an error instead of making the call wait
_HEARTBEAT = timedelta(seconds=1)  # a worker that misses five heartbeats counts as gone
_LEASE = timedelta(seconds=10)  # a job goes to another worker if its lease is not renewed within this time

# Each worker sets its own runner, since several workers may share a process and a docket.
_job_runner: ContextVar[JobRunner] = ContextVar("job_runner")


async def solve(job_id: str) -> None:
    """The only pydocket task. Queued tasks are stored under this function's name, so it cannot be renamed."""
    await _job_runner.get()(job_id)


class Queues:
    """The three lanes, and the Redis connection pool that the rest of this folder borrows through `redis`."""

    def __init__(self, dockets: dict[Lane, Docket]) -> None:
        self._dockets = dockets
        self._connections = asyncio.Semaphore(_MAX_CONNECTIONS)

    @classmethod
    @contextlib.asynccontextmanager
    async def open(cls, url: str) -> AsyncIterator["Queues"]:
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
        async with self._connections, self._dockets["policy"].redis() as redis:
            yield redis

    async def add(self, lane: Lane, job_id: str) -> None:
        """Queue a job. This is safe to repeat, because a lane holds a job's id at most once."""
        async with self._connections:
            await self._dockets[lane].add(solve, key=job_id)(job_id)

    async def remove(self, lane: Lane, job_id: str) -> None:
        async with self._connections:
            await self._dockets[lane].cancel(job_id)

    async def serve(self, lane: Lane, worker_name: str, concurrency: int, run_job: JobRunner) -> None:
        """Call `run_job` for each id on the lane, up to `concurrency` at a time. Runs until cancelled."""
        _job_runner.set(run_job)
        async with Worker(
            self._dockets[lane],
            name=worker_name,
            concurrency=concurrency,
            redelivery_timeout=_LEASE,
            reconnection_delay=timedelta(seconds=1),
            schedule_automatic_tasks=False,
        ) as worker:
            await worker.run_forever()

    async def depths(self) -> dict[Lane, int]:
        """How many jobs are waiting or running on each lane."""
        async with self.redis() as redis:
            return {lane: await redis.xlen(docket.stream_key) for lane, docket in self._dockets.items()}

    async def worker_names(self, lane: Lane) -> list[str]:
        """The workers on the lane whose heartbeats are current."""
        async with self._connections:
            return [worker.name for worker in await self._dockets[lane].workers()]

    async def worker_count(self, lane: Lane) -> int:
        return len(await self.worker_names(lane))

    async def unserved(self) -> list[Queue]:
        """The queues that have a lane without a worker."""
        return list(dict.fromkeys([queue for lane, queue in QUEUE_OF.items() if not await self.worker_count(lane)]))
