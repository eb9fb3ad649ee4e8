"""Takes job ids from one queue, and has a warm child run that queue's solvers."""

import asyncio
import contextlib
import logging
import os
import secrets
import socket
from datetime import timedelta

from docket import Worker
from redis.exceptions import RedisError

from greedyq.models.device import Device
from greedyq.service import compute
from greedyq.service.child import Child
from greedyq.service.store import JobState, Store, job_runner
from greedyq.service.stored import Outcome
from greedyq.solvers.registry import Queue

logger = logging.getLogger(__name__)

_MOST_STARTS = 3
_LEASE = timedelta(seconds=10)
_POLL_SECONDS = 0.5
_GRACE_SECONDS = 120  # past twice its time limit, before a solver counts as hung


async def work(store: Store, queue: Queue, device: Device) -> None:
    """Runs until cancelled. The worker shows on the queue only once it is warm."""
    lane = _Lane(store, queue, Child(compute.warm_up, queue, device))
    job_runner.set(lane.run)
    worker = Worker(
        store.dockets[queue],
        name=f"{socket.gethostname()}#{os.getpid()}#{secrets.token_hex(4)}",
        concurrency=1,
        redelivery_timeout=_LEASE,
        reconnection_delay=timedelta(seconds=1),
        schedule_automatic_tasks=False,
    )
    try:
        await lane.child.start()
        logger.info("a %s worker is ready", queue)
        async with worker:
            await worker.run_forever()
    finally:
        await lane.child.stop()


class _Lane:
    def __init__(self, store: Store, queue: Queue, child: Child) -> None:
        self._store, self._queue, self.child = store, queue, child
        self._owner = asyncio.current_task()

    async def run(self, job_id: str) -> None:
        """Safe to repeat: solvers that have an outcome are not run again.

        The queue would drop a task that raised, so one that loses Redis waits for it and carries on.
        """
        while True:
            try:
                return await self._run(job_id)
            except (RedisError, OSError) as error:
                logger.warning("job %s waits for Redis: %s", job_id, error)
                await self._pause()

    async def _pause(self) -> None:
        """A worker that was told to stop does not wait for Redis: a cancelled task stays on the queue."""
        if self._owner is not None and self._owner.cancelling():
            raise asyncio.CancelledError
        await asyncio.sleep(1)

    async def _run(self, job_id: str) -> None:
        held = False
        while True:
            # The instance comes first: a cancel deletes it, but only after it has marked the job.
            packed = None if held else await self._store.instance(job_id)
            job = await self._store.job(job_id)
            if job is None or job.cancelled or not job.waiting_on(self._queue):
                break
            solver, held = job.waiting_on(self._queue)[0], False
            if await self._store.count_start(job_id, solver) > _MOST_STARTS:
                answer = _failure(solver, f"its worker was lost {_MOST_STARTS} times")
            else:
                try:
                    answer, held = await self._solve(job, solver, packed), True
                except _CancelledError:
                    break
                except TimeoutError:
                    answer = _failure(solver, "it ran far past its time limit, and was stopped")
                except RuntimeError as error:
                    answer = _failure(solver, str(error))
            await self._record(job_id, *answer)
        await self._store.close_if_ended(job_id)
        await self.child.start()

    async def _solve(self, job: JobState, solver: str, packed: bytes | None) -> tuple[Outcome, str]:
        await self.child.start()
        call = asyncio.create_task(self.child.call(compute.solve, job.spec, solver, packed))
        try:
            async with asyncio.timeout(2 * job.spec.time_limit + _GRACE_SECONDS):
                while not (await asyncio.wait([call], timeout=_POLL_SECONDS))[0]:
                    with contextlib.suppress(RedisError, OSError):
                        if (latest := await self._store.job(job.id)) is None or latest.cancelled:
                            raise _CancelledError
            return call.result()
        finally:
            call.cancel()
            await asyncio.wait([call])

    async def _record(self, job_id: str, outcome: Outcome, solution: str) -> None:
        """An answer in hand outlasts an outage."""
        while True:
            with contextlib.suppress(RedisError, OSError):
                return await self._store.record(job_id, outcome, solution)
            await self._pause()


class _CancelledError(Exception):
    """The user cancelled the job."""


def _failure(solver: str, reason: str) -> tuple[Outcome, str]:
    return Outcome(solver=solver, status="failed", reason=reason), ""
