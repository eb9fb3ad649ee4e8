"""Supervises one call to a worker's child: stores its results, forwards cancellations, and kills it if it hangs."""

import asyncio
import contextlib
import logging
import math
from collections.abc import Sequence
from dataclasses import replace

from greedyq.problems.errors import InputError
from greedyq.service.jobs import execute
from greedyq.service.jobs.predict import PredictionItem
from greedyq.service.jobs.records import Outcome
from greedyq.service.jobs.state import JobState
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


class Supervisor:
    """Runs the same steps for a batch of jobs in the child process.

    `jobs` holds their states, updated with each result. A result stays in `unsaved` until it has been written to Redis,
    so an outage loses nothing.
    """

    def __init__(self, store: Store, child: Child, jobs: Sequence[JobState], steps: Sequence[str]) -> None:
        self._store, self._child, self.jobs, self._steps = store, child, list(jobs), steps
        self._clock = asyncio.get_running_loop().time
        # For each job, keyed by (step, final), so that a newer interim answer replaces an unsaved older one.
        self._records: list[dict[tuple[str, bool], Record]] = [{} for _ in jobs]
        self._announced = False
        self._ended_steps, self._last_step_end, self._all_cancelled_at = 0, self._clock(), math.inf

    @property
    def unsaved(self) -> list[list[Record]]:
        """For each job, the records that are not in Redis yet."""
        return [list(records.values()) for records in self._records]

    async def run(self, items: Sequence[Item], grace_seconds: float) -> None:
        """Run the steps, until all have ended or the child fails.

        If it raises, dies or hangs, a single job's current step is marked as failed. In a batch no step is marked,
        because the job at fault is not known.
        """
        self._child.flags[: len(items)] = bytes(len(items))
        self._last_step_end += _BUILD_FACTOR * sum(job.spec.build_seconds for job in self.jobs)
        if isinstance(items[0], PredictionItem):  # such a job is never in a batch
            running = self._child.call(execute.run_prediction, items[0], on_update=self._on_update)
        else:
            running = self._child.call(execute.run, items, self._steps, on_update=self._on_update)
        call = asyncio.create_task(running)
        try:
            time_limit = max(job.spec.time_limit for job in self.jobs)
            failure = await self._monitor(call, _TIME_LIMIT_FACTOR * time_limit + grace_seconds)
        finally:
            if call.cancel():
                await asyncio.wait([call])
        if failure and len(items) == 1:
            left = self._steps[self._ended_steps :]
            input_at_fault = not call.cancelled() and isinstance(call.exception(), InputError)
            for step in left if input_at_fault else left[:1]:
                self._fail(step, failure)

    def _fail(self, step: str, reason: str) -> None:
        """End a single job's step as failed. It keeps its best answer so far, whose solution is recorded already."""
        outcome = self.jobs[0].interims.get(step) or Outcome(solver=step, status="failed")
        failed = outcome.model_copy(update={"status": "failed", "reason": reason})
        self._on_update(execute.StepUpdate(0, failed, "", True))

    def _on_update(self, update: execute.StepUpdate) -> None:
        job, step = self.jobs[update.item], update.outcome.solver
        self._records[update.item][step, update.final] = Record(update.outcome, update.solution, update.final)
        self.jobs[update.item] = job.with_outcome(update.outcome, update.final)
        if update.final:
            self._ended_steps, self._last_step_end = self._ended_steps + 1, self._clock()

    async def _monitor(self, call: asyncio.Task[bool], step_timeout: float) -> str | None:
        """Save results and forward cancellations until the call ends. Returns the reason if it failed, or else None.

        It gives up on the call if no step ends for `step_timeout` seconds, or `_STOP_SECONDS` after every job was
        cancelled.
        """
        while not (await asyncio.wait([call], timeout=_POLL_SECONDS))[0]:
            if self._clock() > self._all_cancelled_at + _STOP_SECONDS:
                return None
            if self._clock() > self._last_step_end + step_timeout:
                return "it ran far past its time limit, and was stopped"
            with contextlib.suppress(*OUTAGE_ERRORS):
                await self._save()
                await self._forward_cancellations()
        if error := call.exception():
            return str(error) or type(error).__name__
        if not call.result():
            logger.error("the GPU failed, so the worker restarts its child process")
            self._child.stop()
        return None

    async def _save(self) -> None:
        saving = [records.copy() for records in self._records]
        changed = [
            (job, records) for job, records in zip(self.jobs, saving, strict=True) if records or not self._announced
        ]
        await self._store.write([scripts.save(job, records.values()) for job, records in changed])
        self._announced = True
        self._records = [
            {key: record for key, record in records.items() if saved.get(key) is not record}
            for records, saved in zip(self._records, saving, strict=True)
        ]

    async def _forward_cancellations(self) -> None:
        """Stop the jobs that were cancelled or deleted, and those that another worker has taken over."""
        wanted = await self._store.wanted(self.jobs)
        self._child.flags[: len(wanted)] = bytes(not one for one in wanted)
        self.jobs = [job if one else replace(job, cancelled=True) for job, one in zip(self.jobs, wanted, strict=True)]
        if not any(wanted):
            self._all_cancelled_at = min(self._all_cancelled_at, self._clock())
