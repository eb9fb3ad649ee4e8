"""Serves one lane: claims its jobs, runs their steps in a child process, and then ends them or hands them on."""

import asyncio
import contextlib
import logging
from collections.abc import Awaitable, Callable, Collection, Sequence
from functools import partial
from typing import NamedTuple, TypeVar

from greedyq.models.device import Device
from greedyq.service.jobs import execute
from greedyq.service.jobs.predict import PredictionItem
from greedyq.service.jobs.records import PredictionSpec
from greedyq.service.jobs.state import QUEUE_OF, JobState, Lane
from greedyq.service.runtime.child import Child
from greedyq.service.runtime.settings import WorkerSettings
from greedyq.service.schemas.responses import JobStatus
from greedyq.service.storage import scripts
from greedyq.service.storage.connection import OUTAGE_ERRORS
from greedyq.service.storage.queues import HEARTBEAT_SECONDS, Claim
from greedyq.service.storage.scripts import Record
from greedyq.service.storage.store import Store
from greedyq.service.worker.batching import batched_with
from greedyq.service.worker.supervisor import Item, Supervisor

T = TypeVar("T")

logger = logging.getLogger(__name__)

_RETRY_SECONDS = 1
_MAX_REFUSALS = 10  # a call that fails this often while Redis takes heartbeats will never succeed


class _Progress(NamedTuple):
    """What the worker has done with a job, and has yet to write to Redis."""

    job: JobState
    records: Collection[Record] = ()
    failure: str | None = None  # why the job cannot run at all


class Runner:
    def __init__(self, store: Store, lane: Lane, name: str, settings: WorkerSettings) -> None:
        self._store, self._lane, self._name, self._settings = store, lane, name, settings
        self.child = Child(partial(execute.warm_up, QUEUE_OF[lane], settings.device))
        self._on_gpu = self._draining = False
        self._held: dict[asyncio.Event, list[Claim]] = {}  # the batches whose leases the heartbeat renews
        self._beats = 0  # heartbeats that Redis has taken
        self._wake = asyncio.Event()

    async def warm_up(self) -> Device:
        """Wait until the solvers are loaded, and return the device that they will use."""
        device: Device = await self.child.start()
        self._on_gpu = device == "cuda"
        if self._on_gpu:
            self.child.stays = True
        else:
            self.child.warm_up = partial(execute.warm_up, QUEUE_OF[self._lane], "cpu")
        if not self.child.stays:
            self.child.stop()
        return device

    async def serve(self, batch_size: int) -> None:
        """Take jobs until cancelled, and then finish those that are running."""
        taking = asyncio.create_task(self._take_jobs(batch_size))
        signals = self._beat(), self._store.queues.listen(self._lane, self._wake.set)
        tasks = [taking, *map(asyncio.create_task, signals)]
        try:
            for ended in (await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED))[0]:
                ended.result()
        except asyncio.CancelledError:
            self._draining = True
            self._wake.set()
            await taking
            with contextlib.suppress(*OUTAGE_ERRORS):
                await self._store.queues.heartbeat(self._lane, self._name, (), takes_jobs=False)
            raise
        finally:
            for task in tasks:
                task.cancel()

    async def _beat(self) -> None:
        while True:
            with contextlib.suppress(*OUTAGE_ERRORS):
                held = [claim.job for batch in self._held.values() for claim in batch]
                await self._store.queues.heartbeat(self._lane, self._name, held, takes_jobs=not self._draining)
                self._beats += 1
                self._wake.set()  # no message announces that another worker's lease has run out
            await asyncio.sleep(HEARTBEAT_SECONDS)

    async def _take_jobs(self, batch_size: int) -> None:
        """Claim the next job as soon as the child is free, while the last job's results are still being stored."""
        async with asyncio.TaskGroup() as handlers:
            while not self._draining:
                if self.child.stays:  # a slow restart must not keep a job from the other workers
                    await self.child.start()
                self._wake.clear()
                if claim := await self._claim():
                    child_is_free = asyncio.Event()
                    handlers.create_task(self._handle([claim], batch_size, child_is_free))
                    await child_is_free.wait()
                elif not self._draining:
                    await self._wake.wait()

    async def _claim(self, job: JobState | None = None) -> Claim | None:
        try:
            return await self._store.queues.claim(self._lane, self._name, job)
        except OUTAGE_ERRORS as error:
            logger.warning("the worker is waiting for Redis: %s", error)
        except Exception:
            logger.exception("the worker cannot read a job")
        return None

    async def _handle(self, batch: list[Claim], batch_size: int, child_is_free: asyncio.Event) -> None:
        """A job that this gives up on keeps its lease until that runs out, and then counts as having lost a worker."""
        first = batch[0].job
        self._held[child_is_free] = batch
        try:
            with contextlib.suppress(*OUTAGE_ERRORS):
                if others := await batched_with(self._store, self._lane, first, batch_size, self._on_gpu):
                    batch += filter(None, await asyncio.gather(*map(self._claim, others)))
            results = await self._run(batch)
            child_is_free.set()
            await asyncio.sleep(0)  # so that the next job reaches the child first
            await self._let_go(results)
        except Exception:
            logger.exception("the worker gave up on job %s", first.id, extra={"job_id": first.id})
        finally:
            del self._held[child_is_free]
            child_is_free.set()

    async def _run(self, claims: Sequence[Claim]) -> list[_Progress]:
        """Run the jobs' steps on this lane. A repeated delivery is safe: a step with an outcome is not run again."""
        results, runnable, items = [], [], []
        for claim in claims:
            if claim.job.obstacle or claim.job.lane != self._lane:
                results.append(_Progress(claim.job, failure=claim.job.obstacle))
            elif item := await self._despite_outages(claim.job, partial(self._work_item, claim)):
                runnable.append(claim)
                items.append(item)
            else:
                results.append(_Progress(claim.job, failure="its input is gone from Redis"))
        if not runnable:
            return results
        await self.child.start()
        jobs = [claim.job for claim in runnable]
        supervisor = Supervisor(self._store, self.child, jobs, jobs[0].steps_left(QUEUE_OF[self._lane]))
        await supervisor.run(items, self._settings.grace_seconds)
        progress = list(map(_Progress, supervisor.jobs, supervisor.unsaved))
        if all(job.lane != self._lane for job in supervisor.jobs):
            return results + progress
        del items, item
        await self._let_go(results + progress)
        for claim, job in zip(runnable, supervisor.jobs, strict=True):
            if job.lane == self._lane:  # after a failure, each job continues alone, so that only the culprit fails
                await self._let_go(await self._run([claim._replace(job=job)]))
        return []

    async def _work_item(self, claim: Claim) -> Item | None:
        """Fetch what the job's steps need. Returns None if its instance is gone."""
        job = claim.job
        if not (packed := await self._store.instance(claim)):
            return None
        if isinstance(job.spec, PredictionSpec):
            return PredictionItem(job.spec, packed, self._settings.threads)
        steps = [*execute.needed_solutions(job.spec, job.outcomes), *job.interims]
        found = {step: solution for step in steps if (solution := await self._store.solution(job, step))}
        interims = {solver: outcome for solver, outcome in job.interims.items() if solver in found}
        return execute.WorkItem(job.spec, packed, job.outcomes, found, self._settings.threads, interims)

    async def _let_go(self, jobs: Sequence[_Progress]) -> None:
        """Store each job's records, and with them end it or hand it on, unless it has steps left on this lane."""
        if not jobs:
            return
        calls, endings = [], []
        for job, records, failure in jobs:
            ending: tuple[JobStatus, str] | None = ("failed", failure) if failure else job.implied_final_status
            endings.append(ending)
            if ending:
                calls.append(scripts.close(job, *ending, records))
            elif job.lane == self._lane:
                calls.append(scripts.save(job, records))
            else:
                calls.append(scripts.queue(job, records))
        written = await self._despite_outages(jobs[0].job, partial(self._store.write, calls))
        for (job, *_), ending, was_open in zip(jobs, endings, written, strict=True):
            if ending and was_open:
                logger.info("job %s is %s", job.id, ending[0], extra={"job_id": job.id, "reason": ending[1] or None})

    async def _despite_outages(self, job: JobState, action: Callable[[], Awaitable[T]]) -> T:
        """Retry the action while Redis is down. A worker that is shutting down leaves its jobs to another instead."""
        refusals, beats = 0, self._beats
        while True:
            try:
                return await action()
            except OUTAGE_ERRORS as error:
                refusals, beats = refusals + (self._beats > beats), self._beats
                if self._draining or refusals >= _MAX_REFUSALS:
                    raise
                logger.warning("job %s is waiting for Redis: %s", job.id, error, extra={"job_id": job.id})
                await asyncio.sleep(_RETRY_SECONDS)
