"""Serves one lane: claims its jobs, runs their steps in a child process, and then ends them or hands them on."""

import asyncio
import contextlib
import logging
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from itertools import chain
from typing import TypeVar

from greedyq.models.device import Device
from greedyq.service.jobs import execute
from greedyq.service.jobs.predict import PredictionItem
from greedyq.service.jobs.records import Outcome, PredictionSpec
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
from greedyq.service.worker.prefetch import Prefetch
from greedyq.service.worker.supervisor import Item, JobUpdate, Supervisor
from greedyq.solvers.comparison.run import WITHOUT_GPU
from greedyq.solvers.types import START

T = TypeVar("T")

logger = logging.getLogger(__name__)

_RETRY_SECONDS = 1
_MAX_REFUSALS = 10  # a call that fails this often while Redis takes heartbeats will never succeed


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
        """Claim the next jobs as soon as the child is free, while the last ones' results are still being stored."""
        prefetch = Prefetch()
        async with asyncio.TaskGroup() as handlers:
            while not self._draining:
                if self.child.stays:  # a slow restart must not keep a job from the other workers
                    await self.child.start()
                self._wake.clear()
                if claims := await self._claim(prefetch.count if batch_size == 1 else 1):
                    child_is_free = asyncio.Event()
                    with prefetch.timing(len(claims)):
                        handlers.create_task(self._handle(claims, batch_size, child_is_free))
                        await child_is_free.wait()
                elif not self._draining:
                    await self._wake.wait()

    async def _claim(self, most: int = 1, job: JobState | None = None) -> list[Claim]:
        try:
            return await self._store.queues.claim(self._lane, self._name, most, job)
        except OUTAGE_ERRORS as error:
            logger.warning("the worker is waiting for Redis: %s", error)
        except Exception:
            logger.exception("the worker cannot read a job")
        return []

    async def _handle(self, claims: list[Claim], batch_size: int, child_is_free: asyncio.Event) -> None:
        """A job that this gives up on keeps its lease until that runs out, and then counts as having lost a worker."""
        first = claims[0].job
        self._held[child_is_free] = claims
        try:
            with contextlib.suppress(*OUTAGE_ERRORS):
                if others := await batched_with(self._store, self._lane, first, batch_size, self._on_gpu):
                    claims += chain(*await asyncio.gather(*(self._claim(job=job) for job in others)))
            results = await self._run(claims, together=batch_size > 1)
            child_is_free.set()
            await asyncio.sleep(0)  # so that the next jobs reach the child first
            await self._let_go(results)
        except Exception:
            logger.exception("the worker gave up on job %s", first.id, extra={"job_id": first.id})
        finally:
            del self._held[child_is_free]
            child_is_free.set()

    async def _run(self, claims: Sequence[Claim], together: bool = False) -> list[JobUpdate]:
        """Run the jobs' steps on this lane. A repeated delivery is safe: a step with an outcome is not run again."""
        settled, runnable, items = [], {}, []
        for claim in claims:
            if claim.job.obstacle or claim.job.lane != self._lane:
                settled.append(JobUpdate(claim.job, failure=claim.job.obstacle))
            elif not self._on_gpu and claim.job.steps_left("policy") == [START]:  # so its instance is not needed here
                skipped = Outcome.model_validate(WITHOUT_GPU, from_attributes=True)
                settled.append(
                    JobUpdate(claim.job.with_outcome(skipped, final=True), [Record(skipped, "", final=True)])
                )
            elif item := await self._despite_outages(claim.job, partial(self._work_item, claim)):
                runnable[claim.job.id] = claim
                items.append(item)
            else:
                settled.append(JobUpdate(claim.job, failure="its input is gone from Redis"))
        await self._let_go(settled)
        if not runnable:
            return []
        await self.child.start()
        jobs = [claim.job for claim in runnable.values()]
        supervisor = Supervisor(self._store, self.child, self._lane, jobs, together, self._let_go)
        updates = await supervisor.run(items, self._settings.grace_seconds)
        if all(one.job.lane != self._lane for one in updates):
            return updates
        del items, item
        await self._let_go(updates)
        for job, *_ in updates:
            if job.lane == self._lane:  # after a failure, each job continues alone, so that only the culprit fails
                await self._let_go(await self._run([runnable[job.id]._replace(job=job)]))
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

    async def _let_go(self, jobs: Sequence[JobUpdate]) -> None:
        """Store each job's records, and with them end it or queue it, unless this worker goes on with it."""
        if not jobs:
            return
        calls, endings = [], []
        for job, records, failure, kept in jobs:
            ending: tuple[JobStatus, str] | None = ("failed", failure) if failure else job.implied_final_status
            endings.append(ending)
            if ending:
                calls.append(scripts.close(job, *ending, records))
            elif kept and job.lane == self._lane:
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
