"""One call to a worker's child: it stores what the child finds, passes cancels on, and ends a child that hangs."""

import asyncio
import contextlib
import math
from collections.abc import Sequence

from redis.exceptions import RedisError

from greedyq.service import compute
from greedyq.service.child import Child
from greedyq.service.state import JobState
from greedyq.service.store import Store
from greedyq.service.stored import Outcome

_POLL_SECONDS = 0.2
_STOP_SECONDS = 1.8  # for a solver to heed a cancel


class Shift:
    def __init__(self, store: Store, child: Child, jobs: Sequence[JobState], steps: Sequence[str]) -> None:
        self._store, self._child, self._jobs, self._steps = store, child, jobs, steps
        self._clock = asyncio.get_running_loop().time
        self._unsaved: list[compute.Note] = []
        self._news = asyncio.Event()
        self._ended_steps, self._last_end, self._all_stopped = 0, self._clock(), math.inf

    async def run(self, orders: Sequence[compute.Order], grace_seconds: float) -> bool:
        """Whether the child got to the end. If it did not, a lone job's step is marked as failed."""
        self._child.flags[: len(orders)] = bytes(len(orders))
        call = asyncio.create_task(self._child.call(compute.run, orders, self._steps, on_note=self._heard))
        call.add_done_callback(lambda _: self._news.set())
        try:
            failure = await self._attend(call, 1.1 * max(job.spec.time_limit for job in self._jobs) + grace_seconds)
        finally:
            call.cancel()
            await asyncio.wait([call])
        if failure and len(orders) == 1 and self._ended_steps < len(self._steps):
            outcome = Outcome(solver=self._steps[self._ended_steps], status="failed", reason=failure)
            self._unsaved.append(compute.Note(0, outcome, "", True))
        return failure is None

    async def save(self) -> None:
        """What is not stored stays for the next call, so an answer in hand outlasts an outage."""
        while self._unsaved:
            note = self._unsaved[0]
            await self._store.record(self._jobs[note.order].id, note.outcome, note.solution, note.final)
            del self._unsaved[0]

    def _heard(self, note: compute.Note) -> None:
        if note.final:
            self._ended_steps, self._last_end = self._ended_steps + 1, self._clock()
        latest = self._unsaved[-1] if len(self._unsaved) > 1 else None
        if latest and not latest.final and (latest.order, latest.outcome.solver) == (note.order, note.outcome.solver):
            self._unsaved.pop()
        self._unsaved.append(note)
        self._news.set()

    async def _attend(self, call: asyncio.Task[None], patience: float) -> str | None:
        polled = self._clock()
        while not call.done():
            if self._clock() > self._all_stopped + _STOP_SECONDS:
                return None
            if self._clock() > self._last_end + patience:
                return "it ran far past its time limit, and was stopped"
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(_POLL_SECONDS):
                    await self._news.wait()
            self._news.clear()
            with contextlib.suppress(RedisError, OSError):
                await self.save()
                if self._clock() >= polled + _POLL_SECONDS:
                    polled = self._clock()
                    await self._pass_on_cancels()
        return str(error) if (error := call.exception()) else None

    async def _pass_on_cancels(self) -> None:
        wanted = {job.id for job in await self._store.jobs([job.id for job in self._jobs]) if not job.cancelled}
        self._child.flags[: len(self._jobs)] = bytes(job.id not in wanted for job in self._jobs)
        if not wanted:
            self._all_stopped = min(self._all_stopped, self._clock())
