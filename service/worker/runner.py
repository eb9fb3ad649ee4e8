"""Serves one lane: claims its jobs, runs their steps in a child process, and then ends them or hands them on."""

import asyncio
import contextlib
import logging
from collections.abc import Awaitable, Callable, Collection, Sequence
from functools import partial
from typing import TypeVar

from greedyq.models.device import Device
from greedyq.service.jobs import execute
from greedyq.service.jobs.state import QUEUE_OF, JobState, Lane
from greedyq.service.runtime.child import Child
from greedyq.service.runtime.settings import WorkerSettings
from greedyq.service.schemas.responses import JobStatus
from greedyq.service.storage import scripts
from greedyq.service.storage.connection import OUTAGE_ERRORS
from greedyq.service.storage.queues import HEARTBEAT_SECONDS, Claim
from greedyq.service.storage.scripts import Record
from greedyq.service.storage.store import Store
from greedyq.service.worker.batching import companions
from greedyq.service.worker.supervisor import Supervisor

T = TypeVar("T")

logger = logging.getLogger("greedyq.service.worker")  # a public name: operators filter logs by it

_RETRY_SECONDS = 1


class Runner:
    def __init__(self, store: Store, lane: Lane, name: str, settings: WorkerSettings) -> None:
        self._store, self._lane, self._name, self._settings = store, lane, name, settings
        self.child = Child(partial(execute.warm_up, QUEUE_OF[lane], settings.device))
        self._on_gpu = self._draining = False
        self._held: list[Claim] = []  # the jobs whose leases the heartbeat renews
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
                held = [claim.job.id for claim in self._held]
                await self._store.queues.heartbeat(self._lane, self._name, held, takes_jobs=not self._draining)
                self._wake.set()  # no message announces that another worker's lease has run out
            await asyncio.sleep(HEARTBEAT_SECONDS)

    async def _take_jobs(self, batch_size: int) -> None:
        """A job that this gives up on keeps its lease until that runs out, and then counts as having lost a worker."""
        claim = None
        while not self._draining:
            if self.child.stays:  # a slow restart must not keep a job from the other workers
                await self.child.start()
            self._wake.clear()
            try:
                if claim := await self._store.queues.claim(self._lane, self._name):
                    self._held = [claim]
                    await self._claim_companions(claim.job, batch_size)
                    await self._run(self._held)
                    continue
            except OUTAGE_ERRORS as error:
                logger.warning("the worker is waiting for Redis: %s", error)
            except Exception:
                logger.exception("the worker gave up on a job", extra={"job_id": claim.job.id if claim else None})
            finally:
                self._held, claim = [], None
            await self._wake.wait()

    async def _claim_companions(self, first: JobState, batch_size: int) -> None:
        with contextlib.suppress(*OUTAGE_ERRORS):
            jobs = await companions(self._store, self._lane, first, batch_size, self._on_gpu)
            claims = await asyncio.gather(*(self._store.queues.claim(self._lane, self._name, job) for job in jobs))
            self._held += filter(None, claims)

    async def _run(self, claims: Sequence[Claim]) -> None:
        """Run the jobs' steps on this lane. A repeated delivery is safe: a step with an outcome is not run again."""
        jobs, items = [], []
        for claim in claims:
            if reason := claim.job.lost_reason:
                await self._let_go([(claim.job, ())], reason)
            elif claim.job.lane != self._lane:
                await self._let_go([(claim.job, ())])
            elif item := await self._despite_outages(partial(self._work_item, claim)):
                jobs.append(claim.job)
                items.append(item)
            else:
                await self._let_go([(claim.job, ())], "its input is gone from Redis")
        if not jobs:
            return
        await self.child.start()
        supervisor = Supervisor(self._store, self.child, jobs, jobs[0].steps_left(QUEUE_OF[self._lane]))
        await supervisor.run(items, self._settings.grace_seconds)
        del items
        await self._let_go(list(zip(supervisor.jobs, supervisor.unsaved, strict=True)))
        # After a failure, each job continues alone, so that only the culprit fails.
        first_chunks = {claim.job.id: claim.first_chunk for claim in claims}
        for job in supervisor.jobs:
            if job.lane == self._lane:
                await self._run([Claim(job, first_chunks[job.id])])

    async def _work_item(self, claim: Claim) -> execute.WorkItem | None:
        """Fetch what the job's steps need. Returns None if its instance is gone."""
        job = claim.job
        if not (packed := await self._store.instance(claim)):
            return None
        steps = execute.needed_solutions(job.spec, job.outcomes)
        found = {step: solution for step in steps if (solution := await self._store.solution(job, step))}
        return execute.WorkItem(job.spec, packed, job.outcomes, found, self._settings.threads)

    async def _let_go(self, jobs: Sequence[tuple[JobState, Collection[Record]]], failure: str | None = None) -> None:
        """Store each job's records, and with them end it or hand it on, unless it has steps left on this lane."""
        calls, endings = [], []
        for job, records in jobs:
            ending: tuple[JobStatus, str] | None = ("failed", failure) if failure else job.implied_final_status
            endings.append(ending)
            if ending:
                calls.append(scripts.close(job, *ending, self._lane, records))
            elif job.lane == self._lane:
                calls.append(scripts.save(job, records))
            else:
                calls.append(scripts.queue(job, self._lane, records))
        written = await self._despite_outages(partial(self._store.write, calls))
        for (job, _), ending, was_open in zip(jobs, endings, written, strict=True):
            if ending and was_open:
                logger.info("job %s is %s", job.id, ending[0], extra={"job_id": job.id, "reason": ending[1] or None})

    async def _despite_outages(self, action: Callable[[], Awaitable[T]]) -> T:
        """Retry the action while Redis is down. A worker that is shutting down leaves its jobs to another instead."""
        while True:
            try:
                return await action()
            except OUTAGE_ERRORS as error:
                if self._draining:
                    raise
                job_id = self._held[0].job.id
                logger.warning("job %s is waiting for Redis: %s", job_id, error, extra={"job_id": job_id})
                await asyncio.sleep(_RETRY_SECONDS)
