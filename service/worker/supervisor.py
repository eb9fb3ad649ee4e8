"""Supervises one call to a worker's child: stores its results, forwards cancellations, and kills it if it hangs."""

import asyncio
import contextlib
import math
from collections.abc import Sequence
from dataclasses import replace

from greedyq.service.jobs import execute
from greedyq.service.jobs.records import Outcome
from greedyq.service.jobs.state import JobState
from greedyq.service.runtime.child import Child
from greedyq.service.storage import scripts
from greedyq.service.storage.connection import OUTAGE_ERRORS
from greedyq.service.storage.scripts import ScriptCall
from greedyq.service.storage.store import Store

_POLL_SECONDS = 0.1  # between writes of new results; a job that ends sooner is stored in one write
_STOP_SECONDS = 1.8  # how long a solver gets to stop after a cancellation, before its process is killed
_TIME_LIMIT_FACTOR = 1.1  # a solver may overrun its time limit by 10% before the grace period starts


class Supervisor:
    """Runs the same steps for a batch of jobs in the child process.

    `jobs` holds their states, updated with each result. A result stays in `unsaved` until it has been written to Redis,
    so an outage loses nothing.
    """

    def __init__(self, store: Store, child: Child, jobs: Sequence[JobState], steps: Sequence[str]) -> None:
        self._store, self._child, self.jobs, self._steps = store, child, list(jobs), steps
        self._clock = asyncio.get_running_loop().time
        # Keyed by (work item, step, final), so that a newer interim answer replaces an unsaved older one.
        self._updates: dict[tuple[int, str, bool], ScriptCall] = {}
        self._announced = False
        self._ended_steps, self._last_step_end, self._all_cancelled_at = 0, self._clock(), math.inf

    @property
    def unsaved(self) -> list[ScriptCall]:
        return list(self._updates.values())

    async def run(self, items: Sequence[execute.WorkItem], grace_seconds: float) -> bool:
        """Run the steps. Returns False if the child raised, died or hung.

        In that case a single job's current step is marked as failed. In a batch no step is marked, because the job at
        fault is not known.
        """
        self._child.flags[: len(items)] = bytes(len(items))
        call = asyncio.create_task(self._child.call(execute.run, items, self._steps, on_update=self._on_update))
        try:
            time_limit = max(job.spec.time_limit for job in self.jobs)
            failure = await self._monitor(call, _TIME_LIMIT_FACTOR * time_limit + grace_seconds)
        finally:
            call.cancel()
            await asyncio.wait([call])
        if failure and len(items) == 1 and self._ended_steps < len(self._steps):
            outcome = Outcome(solver=self._steps[self._ended_steps], status="failed", reason=failure)
            self._on_update(execute.StepUpdate(0, outcome, "", True))
        return failure is None

    def _on_update(self, update: execute.StepUpdate) -> None:
        job, step = self.jobs[update.item], update.outcome.solver
        self._updates[update.item, step, update.final] = scripts.record(
            job.id, update.outcome, update.solution, update.final
        )
        self.jobs[update.item] = job.with_outcome(update.outcome, update.final)
        if update.final:
            self._ended_steps, self._last_step_end = self._ended_steps + 1, self._clock()

    async def _monitor(self, call: asyncio.Task[None], step_timeout: float) -> str | None:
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
                saving = self._updates.copy()
                if saving or not self._announced:
                    await self._store.write([*saving.values(), *(scripts.announce(job.id) for job in self.jobs)])
                self._announced = True
                self._updates = {
                    key: script_call for key, script_call in self._updates.items() if saving.get(key) is not script_call
                }
                await self._forward_cancellations()
        return str(error) if (error := call.exception()) else None

    async def _forward_cancellations(self) -> None:
        wanted = await self._store.wanted([job.id for job in self.jobs])
        self._child.flags[: len(wanted)] = bytes(not one for one in wanted)
        self.jobs = [job if one else replace(job, cancelled=True) for job, one in zip(self.jobs, wanted, strict=True)]
        if not any(wanted):
            self._all_cancelled_at = min(self._all_cancelled_at, self._clock())
