"""The worker. It takes job ids from a queue's lanes, and runs that queue's steps in one child process per lane."""

import asyncio
import contextlib
import logging
import os
import secrets
import socket
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from greedyq.service.jobs import execute
from greedyq.service.jobs.state import QUEUE_OF, JobState, Lane
from greedyq.service.runtime.child import Child
from greedyq.service.runtime.settings import WorkerSettings
from greedyq.service.schemas.responses import JobStatus
from greedyq.service.storage import scripts
from greedyq.service.storage.connection import OUTAGE_ERRORS
from greedyq.service.storage.scripts import ScriptCall
from greedyq.service.storage.store import Store
from greedyq.service.worker.supervisor import Supervisor
from greedyq.solvers.common.replicas import gpu
from greedyq.solvers.registry import TOOLKITS
from greedyq.solvers.types import START, Queue

logger = logging.getLogger("greedyq.service.worker")  # a public name: operators filter logs by it

_MAX_LOST_WORKERS = 3  # a job fails once it has lost this many workers, since it may be what kills them
_GPU_BATCH_SIZE = 64  # the default number of jobs in a batch on a GPU
_MAX_BATCH_NODES = 50_000  # summed over a batch; with more, each job would wait too long for the others


async def work(store: Store, queue: Queue, settings: WorkerSettings) -> None:
    """Serve a queue until cancelled, and then finish the running jobs.

    The worker registers in Redis only after its child processes have warmed up.
    """
    async with contextlib.AsyncExitStack() as stack:
        runners = []
        for lane in (lane for lane, lane_queue in QUEUE_OF.items() if lane_queue == queue):
            runners.append(runner := _Runner(store, lane, settings))
            stack.push_async_callback(runner.child.stop)
            # Start the children in sequence, so that the next reuses the compiled kernels and the resolved device.
            settings = replace(settings, device=await runner.child.start())
            runner.device = settings.device
        default_size = _GPU_BATCH_SIZE if settings.device == "cuda" else 1
        batch_size = settings.batch_size or default_size if queue == "policy" else 1
        details = {"device": settings.device, "batch_size": batch_size, "threads": settings.threads}
        logger.info("a %s worker is ready", queue, extra=details)
        async with asyncio.TaskGroup() as group:
            for runner in runners:
                group.create_task(runner.serve(batch_size))


class _Runner:
    """Serves one lane with one child process."""

    def __init__(self, store: Store, lane: Lane, settings: WorkerSettings) -> None:
        self._store, self._lane, self._grace_seconds = store, lane, settings.grace_seconds
        self._threads, self.device = settings.threads, settings.device
        self.child = Child(execute.warm_up, QUEUE_OF[lane], settings.device)
        self._name = _process_name() + secrets.token_hex(4)
        self._child_lock = asyncio.Lock()  # the child runs one call at a time
        self._waiting: list[str] = []  # ids of the delivered jobs that wait for the lock or hold it
        self._serving: asyncio.Task[None] | None = None

    async def serve(self, batch_size: int) -> None:
        self._serving = asyncio.current_task()
        await self._store.queues.serve(self._lane, self._name, batch_size, self._handle_delivery)

    async def _handle_delivery(self, job_id: str) -> None:
        """Run a delivered job. A repeated delivery is safe, because steps with an outcome are not run again."""
        self._waiting.append(job_id)
        try:
            async with self._child_lock:
                await self._retry_on_outage(job_id, partial(self._advance, job_id))
        finally:
            self._waiting.remove(job_id)

    async def _retry_on_outage(self, job_id: str, action: Callable[[], Awaitable[None]]) -> None:
        """Retry the action every second while Redis is down, because pydocket would drop a task that raised.

        If the worker is shutting down, cancel the task instead. That leaves the job queued for another worker.
        """
        while True:
            try:
                return await action()
            except OUTAGE_ERRORS as error:
                if self._serving is not None and self._serving.cancelling():
                    raise asyncio.CancelledError from error
                logger.warning("job %s is waiting for Redis: %s", job_id, error, extra={"job_id": job_id})
                await asyncio.sleep(1)

    async def _advance(self, job_id: str) -> None:
        """Claim the job and run its steps on this lane, batched with compatible jobs that are waiting."""
        alone, again = False, True
        while again:
            await self.child.start()
            if (claimed := await self._store.claim(job_id, self._lane, self._name)) is None:
                return
            job, packed = claimed
            if job.lane != self._lane or job.lost >= _MAX_LOST_WORKERS or not packed:
                await self._commit([job], [], None if packed else "its input is gone from Redis")
                return
            batch = [claimed] if alone or job.lost else [claimed, *await self._claim_compatible(job)]
            supervisor = Supervisor(
                self._store, self.child, [job for job, _ in batch], job.steps_left(QUEUE_OF[self._lane])
            )
            # A batch that fails is run again one job at a time, so that only the culprit fails.
            alone = not await supervisor.run([await self._work_item(*one) for one in batch], self._grace_seconds)
            await self._retry_on_outage(job_id, partial(self._commit, supervisor.jobs, supervisor.unsaved))
            again = supervisor.jobs[0].lane == self._lane

    async def _claim_compatible(self, first: JobState) -> list[tuple[JobState, bytes]]:
        """Claim the jobs already waiting here that need the same steps and model as `first`. Never waits for more."""
        if self._runs_alone(first):
            return []
        others = [job_id for job_id in self._waiting if job_id != first.id]
        batch, nodes, queue = [], first.spec.reading.instance.nodes, QUEUE_OF[self._lane]
        for job in await self._store.jobs(others) if others else ():
            compatible = (job.spec.reading.problem, job.spec.model) == (first.spec.reading.problem, first.spec.model)
            compatible &= job.lane == self._lane and job.steps_left(queue) == first.steps_left(queue)
            if (
                compatible
                and not (job.held or job.lost or self._runs_alone(job))
                and nodes + job.spec.reading.instance.nodes <= _MAX_BATCH_NODES
            ):
                batch.append(job.id)
                nodes += job.spec.reading.instance.nodes
        claims = await asyncio.gather(*(self._store.claim(job_id, self._lane, self._name) for job_id in batch))
        return [claimed for claimed in claims if claimed and claimed[1]]

    def _runs_alone(self, job: JobState) -> bool:
        return self.device == "cuda" and may_search_on_gpu(job)

    async def _work_item(self, job: JobState, packed: bytes) -> execute.WorkItem:
        steps = execute.needed_solutions(job.spec, job.outcomes)
        found = {step: solution for step in steps if (solution := await self._store.solution(job, step))}
        return execute.WorkItem(job.spec, packed, job.outcomes, found, self._threads)

    async def _commit(
        self, jobs: Sequence[JobState], unsaved: Sequence[ScriptCall], failure: str | None = None
    ) -> None:
        """Write the unsaved results, and in the same transaction end each job or release it for its next lane."""
        endings = [(job, ending) for job in jobs if (ending := _ending(job, failure))]
        continuing = [job for job in jobs if job.lane not in (None, self._lane) and not _ending(job, failure)]
        closes = [scripts.close(job, *ending) for job, ending in endings]
        written = await self._store.write(
            [*unsaved, *closes, *(scripts.release(job.id, self._lane) for job in continuing)]
        )
        for (job, (status, reason)), closed in zip(endings, written[len(unsaved) :], strict=False):
            if closed:
                logger.info("job %s is %s", job.id, status, extra={"job_id": job.id, "reason": reason or None})
        for job in continuing:
            await self._store.enqueue(job)


def may_search_on_gpu(job: JobState) -> bool:
    """Such a job may keep a GPU for its whole time limit. A batch of them would look like a hang."""
    reading = job.spec.reading
    searches = START in job.steps_left("policy") and TOOLKITS[reading.problem].replicas
    return searches and gpu.obstacle(reading.instance.nodes, job.spec.options) is None


def _ending(job: JobState, failure: str | None) -> tuple[JobStatus, str] | None:
    """Return the status and reason to end the job with, or None if it continues."""
    if job.lane is None:
        return job.implied_final_status
    if job.lost >= _MAX_LOST_WORKERS:
        return "failed", f"its worker was lost {job.lost} times"
    return ("failed", failure) if failure else None


async def touch_while_ready(store: Store, queues: Sequence[Queue], file: Path) -> None:
    """Touch the file every 2 seconds while Redis has this process's heartbeat on each queue. Runs until cancelled."""
    while True:
        with contextlib.suppress(*OUTAGE_ERRORS):
            seen = [await store.queues.worker_names(queue) for queue in queues]
            if all(any(name.startswith(_process_name()) for name in names) for names in seen):
                file.touch()
        await asyncio.sleep(2)


def _process_name() -> str:
    return f"{socket.gethostname()}#{os.getpid()}#"
