"""Supervises one call to a worker's child: stores its results, forwards cancellations, and kills it if it hangs."""

import asyncio
import contextlib
import logging
import math
from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

from greedyq.problems.errors import InputError
from greedyq.service.jobs import execute
from greedyq.service.jobs.predict import PredictionItem
from greedyq.service.jobs.records import Outcome
from greedyq.service.jobs.state import QUEUE_OF, JobState, Lane
from greedyq.service.runtime.child import Child
from greedyq.service.storage import scripts
from greedyq.service.storage.connection import OUTAGE_ERRORS
from greedyq.service.storage.scripts import Record
from greedyq.service.storage.store import Store

Item = execute.WorkItem | PredictionItem

logger = logging.getLogger(__name__)

_POLL_SECONDS = 0.1  # between writes of new results; a job that ends sooner is stored in one write
_STOP_SECONDS = 1.8  # how long a solver gets to stop after a cancellation, before its process is killed
_TIME_LIMIT_FACTOR = 1.1  # a solver may overrun its time limit by 10% before the grace period starts
_BUILD_FACTOR = 20  # building an instance may take this many times its estimate


class JobUpdate(NamedTuple):
    """What the worker has done with a job, and has yet to write to Redis."""

    job: JobState
    records: Collection[Record] = ()
    failure: str | None = None  # why the job cannot run at all
    kept: bool = False  # whether this worker goes on with any steps that are left on its lane


class Supervisor:
    """Runs the steps that some jobs have on a lane, in the child process.

    Jobs run in turn, or `together` as a batch of the policy. Of those that run in turn, one that proves slow or fails
    is kept, and the others go to `let_go` at once. A result is held until it is in Redis, so an outage loses nothing.
    """

    def __init__(
        self,
        store: Store,
        child: Child,
        lane: Lane,
        jobs: Sequence[JobState],
        together: bool,
        let_go: Callable[[Sequence[JobUpdate]], Awaitable[None]],
    ) -> None:
        self._store = store
        self._child = child
        self._lane = lane
        self._together = together and len(jobs) > 1
        self._let_go = let_go
        self._jobs = dict(enumerate(jobs))  # by the index of its item, and updated with each result
        # For each job, keyed by (step, final), so that a newer interim answer replaces an unsaved older one.
        self._records: dict[int, dict[tuple[str, bool], Record]] = {index: {} for index in self._jobs}
        self._announced = False
        self._clock = asyncio.get_running_loop().time
        self._last_step_end = self._clock()
        self._all_cancelled_at = math.inf

    async def run(self, items: Sequence[Item], grace_seconds: float) -> list[JobUpdate]:
        """Run the steps, until all have ended or the child fails. Returns the jobs that did not go to `let_go`.

        If the child raises, dies or hangs, the running job's step is marked as failed. In a batch no step is marked,
        because the job at fault is not known.
        """
        self._child.flags[: len(items)] = bytes(len(items))
        steps = list(map(self._steps_left, self._jobs.values()))
        if self._together:
            running = self._child.call(execute.run, items, steps[0], on_update=self._on_update)
        else:
            in_turn = list(zip(items, steps, strict=True))
            running = self._child.call(execute.run_in_turn, in_turn, on_update=self._on_update)
        call = asyncio.create_task(running)
        try:
            failure = await self._monitor(call, grace_seconds)
        finally:
            if call.cancel():
                await asyncio.wait([call])
        if any(job.lane == self._lane for job in self._jobs.values()):
            await self._keep_only_running()
        if failure and not self._together:
            self._fail(failure, every_step=not call.cancelled() and isinstance(call.exception(), InputError))
        return [JobUpdate(job, self._records[index].values(), kept=True) for index, job in self._jobs.items()]

    def _steps_left(self, job: JobState) -> list[str]:
        return job.steps_left(QUEUE_OF[self._lane])

    async def _keep_only_running(self) -> None:
        """Let go of the jobs that are done here, and hand back those that wait, which another worker may then take."""
        if self._together or len(self._jobs) == 1:
            return
        running = next((index for index, job in self._jobs.items() if job.lane == self._lane), max(self._jobs))
        others = []
        for index in sorted(self._jobs.keys() - {running}):
            self._child.flags[index] = 1
            others.append(JobUpdate(self._jobs.pop(index), self._records.pop(index).values()))
        await self._let_go(others)

    def _fail(self, reason: str, every_step: bool) -> None:
        """End the running step as failed. It keeps its best answer so far, whose solution is recorded already."""
        for index, job in list(self._jobs.items()):
            for step in self._steps_left(job)[: None if every_step else 1]:
                outcome = job.interims.get(step) or Outcome(solver=step, status="failed")
                failed = outcome.model_copy(update={"status": "failed", "reason": reason})
                self._on_update(execute.StepUpdate(index, failed, "", True))

    def _on_update(self, update: execute.StepUpdate) -> None:
        if (job := self._jobs.get(update.item)) is None:
            return
        record = Record(update.outcome, update.solution, update.final)
        self._records[update.item][update.outcome.solver, update.final] = record
        self._jobs[update.item] = job.with_outcome(update.outcome, update.final)
        if update.final:
            self._last_step_end = self._clock()

    async def _monitor(self, call: asyncio.Task[bool], grace_seconds: float) -> str | None:
        """Save results and forward cancellations until the call ends. Returns the reason if it failed, or else None.

        It gives up on the call if a step runs far past its time limit, or `_STOP_SECONDS` after every job was
        cancelled.
        """
        if not (await asyncio.wait([call], timeout=_POLL_SECONDS))[0]:
            await self._keep_only_running()
            self._last_step_end += _BUILD_FACTOR * sum(job.spec.build_seconds for job in self._jobs.values())
        step_timeout = _TIME_LIMIT_FACTOR * max(job.spec.time_limit for job in self._jobs.values()) + grace_seconds
        while not call.done():
            if self._clock() > self._all_cancelled_at + _STOP_SECONDS:
                return None
            if self._clock() > self._last_step_end + step_timeout:
                return "it ran far past its time limit, and was stopped"
            with contextlib.suppress(*OUTAGE_ERRORS):
                await self._save()
                await self._forward_cancellations()
            await asyncio.wait([call], timeout=_POLL_SECONDS)
        if error := call.exception():
            return str(error) or type(error).__name__
        if not call.result():
            logger.error("the GPU failed, so the worker restarts its child process")
            self._child.stop()
        return None

    async def _save(self) -> None:
        saving = {index: records.copy() for index, records in self._records.items() if records or not self._announced}
        await self._store.write([scripts.save(self._jobs[index], saved.values()) for index, saved in saving.items()])
        self._announced = True
        for index, saved in saving.items():
            self._records[index] = {key: one for key, one in self._records[index].items() if saved.get(key) is not one}

    async def _forward_cancellations(self) -> None:
        """Stop the jobs that were cancelled or deleted, and those that another worker has taken over."""
        wanted = await self._store.wanted(list(self._jobs.values()))
        for index, is_wanted in zip(list(self._jobs), wanted, strict=True):
            if not is_wanted:
                self._child.flags[index] = 1
                self._jobs[index] = replace(self._jobs[index], cancelled=True)
        if not any(wanted):
            self._all_cancelled_at = min(self._all_cancelled_at, self._clock())
