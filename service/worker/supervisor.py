"""One call to a worker's child: it stores what the child finds, passes cancels on, and ends a child that hangs."""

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

_POLL_SECONDS = 0.1  # a job that takes less is stored in one write
_STOP_SECONDS = 1.8  # for a solver to heed a cancel


class Supervisor:
    """`jobs` follows what the child has found. What is not yet in Redis stays in `unsaved`, through any outage."""

    def __init__(self, store: Store, child: Child, jobs: Sequence[JobState], steps: Sequence[str]) -> None:
        self._store, self._child, self.jobs, self._steps = store, child, list(jobs), steps
        self._clock = asyncio.get_running_loop().time
        self._updates: dict[tuple[int, str, bool], ScriptCall] = {}  # a newer answer so far replaces the one before
        self._announced = False
        self._ended_steps, self._last_end, self._all_stopped = 0, self._clock(), math.inf

    @property
    def unsaved(self) -> list[ScriptCall]:
        return list(self._updates.values())

    async def run(self, items: Sequence[execute.WorkItem], grace_seconds: float) -> bool:
        """Whether the child got to the end. If it did not, a lone job's step is marked as failed."""
        self._child.flags[: len(items)] = bytes(len(items))
        call = asyncio.create_task(self._child.call(execute.run, items, self._steps, on_update=self._heard))
        try:
            failure = await self._attend(call, 1.1 * max(job.spec.time_limit for job in self.jobs) + grace_seconds)
        finally:
            call.cancel()
            await asyncio.wait([call])
        if failure and len(items) == 1 and self._ended_steps < len(self._steps):
            outcome = Outcome(solver=self._steps[self._ended_steps], status="failed", reason=failure)
            self._heard(execute.StepUpdate(0, outcome, "", True))
        return failure is None

    def _heard(self, update: execute.StepUpdate) -> None:
        job, step = self.jobs[update.item], update.outcome.solver
        self._updates[update.item, step, update.final] = scripts.record(
            job.id, update.outcome, update.solution, update.final
        )
        self.jobs[update.item] = job.with_outcome(update.outcome, update.final)
        if update.final:
            self._ended_steps, self._last_end = self._ended_steps + 1, self._clock()

    async def _attend(self, call: asyncio.Task[None], patience: float) -> str | None:
        while not (await asyncio.wait([call], timeout=_POLL_SECONDS))[0]:
            if self._clock() > self._all_stopped + _STOP_SECONDS:
                return None
            if self._clock() > self._last_end + patience:
                return "it ran far past its time limit, and was stopped"
            with contextlib.suppress(*OUTAGE_ERRORS):
                saving = self._updates.copy()
                if saving or not self._announced:
                    await self._store.write([*saving.values(), *(scripts.announce(job.id) for job in self.jobs)])
                self._announced = True
                self._updates = {
                    key: script_call for key, script_call in self._updates.items() if saving.get(key) is not script_call
                }
                await self._pass_on_cancels()
        return str(error) if (error := call.exception()) else None

    async def _pass_on_cancels(self) -> None:
        wanted = await self._store.wanted([job.id for job in self.jobs])
        self._child.flags[: len(wanted)] = bytes(not one for one in wanted)
        self.jobs = [job if one else replace(job, cancelled=True) for job, one in zip(self.jobs, wanted, strict=True)]
        if not any(wanted):
            self._all_stopped = min(self._all_stopped, self._clock())
