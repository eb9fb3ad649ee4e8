"""A job in this process, read and run by the same code as on a server."""

import queue
import secrets
import threading
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from greedyq.service.jobs import execute, prepare
from greedyq.service.jobs.checkpoints import SHIPPED_NAMES
from greedyq.service.jobs.inputs import File, FileRequest
from greedyq.service.jobs.records import Solution, Spec
from greedyq.service.jobs.report import job_document, progress_document
from greedyq.service.jobs.state import SolveState
from greedyq.service.runtime.settings import RequestLimits
from greedyq.service.schemas.job import Job
from greedyq.service.schemas.responses import Progress
from greedyq.service.sdk.request import Request
from greedyq.solvers.comparison.plan import anytime_solvers
from greedyq.solvers.cores import usable_cores
from greedyq.solvers.precompile import precompiling
from greedyq.solvers.types import BOUND, QUEUES

_QUICKEST = "greedy"  # the solver that compiles soonest, whose kernels most others need too
_LIMITS = RequestLimits(build_seconds=1e9, time_limit=1e9)  # a local caller may take practically any time
_STOP_SECONDS = 2.0  # how long a cancellation waits for each further update from the solvers


class LocalJob:
    """A running job with the `wait`, `stream` and `cancel` of a `JobHandle`.

    The solvers run in a thread, so that Ctrl-C reaches the caller at once. The object is also that thread's
    `execute.Channel`, through `flags` and `send`.
    """

    def __init__(self, request: Request, on_compile: Callable[[], None] | None = None) -> None:
        """`on_compile` is called if the job must compile a kernel, as it does on a first run."""
        path = request.fields.get("model")
        model = None if path is None or path in SHIPPED_NAMES else Path(path).read_bytes()
        # With a work limit the default stays at one thread, so that the answer does not depend on the machine.
        fields = request.fields if "work_limit" in request.fields else {"threads": str(usable_cores())} | request.fields
        submission = prepare.submission(FileRequest([File("", request.data)], fields, model), _LIMITS)
        self._state = SolveState(secrets.token_hex(16), cast(Spec, submission.spec), held=True)
        self._labels, self._views = request.labels, submission.views
        self._solutions: dict[str, Solution] = {}
        self._updates: queue.SimpleQueue[execute.StepUpdate | BaseException | None] = queue.SimpleQueue()
        self.flags = bytearray(1)
        threading.Thread(target=self._run, args=(submission.packed, on_compile), daemon=True).start()

    def send(self, update: Any) -> None:
        self._updates.put(update)

    def stream(self) -> Iterator[Job | Progress]:
        while update := self._next():
            if update.final:
                yield self._job()
            else:
                yield self._labels.restore(progress_document(update.outcome, self._solutions[update.outcome.solver]))
        yield self._ended()

    def wait(self) -> Job:
        while self._next():
            pass
        return self._ended()

    def cancel(self) -> Job:
        self.flags[0], self._state = 1, replace(self._state, cancelled=True)
        try:
            while self._next(_STOP_SECONDS):
                pass
        except queue.Empty:
            pass  # a library that cannot be interrupted runs on until its own time limit
        return self._ended()

    def _run(self, packed: bytes, on_compile: Callable[[], None] | None) -> None:
        spec = self._state.spec
        item = execute.WorkItem(spec, packed, {}, {}, usable_cores())
        steps = [step for name in QUEUES for step in self._state.steps_left(name)]
        if _QUICKEST in steps and spec.deadline is None and spec.stop_at is None and spec.stop_gap is None:
            steps.sort(key=lambda step: step != _QUICKEST)  # so that a first run soon has an answer to show
        try:
            searches = anytime_solvers(spec.reading.problem, spec.solvers)[:1]
            with precompiling(spec.reading.problem, [*searches, BOUND], on_compile or (lambda: None)):
                execute.run(self, [item], steps)
            self._updates.put(None)
        except BaseException as error:
            self._updates.put(error)

    def _next(self, timeout: float | None = None) -> execute.StepUpdate | None:
        """Wait for the next update and apply it to the job's state. Returns None once every step has ended."""
        if isinstance(update := self._updates.get(timeout=timeout), BaseException):
            raise update
        if update is not None:
            if update.solution:
                self._solutions[update.outcome.solver] = Solution.parse(update.solution)
            self._state = self._state.with_outcome(update.outcome, update.final)
        return update

    def _ended(self) -> Job:
        status, reason = self._state.implied_final_status or ("cancelled", "")
        self._state = replace(self._state, ending=status, reason=reason or None)
        return self._job()

    def _job(self) -> Job:
        views = self._views.model_copy(deep=True) if self._views and self._state.ended else None
        return self._labels.restore(job_document(self._state, self._solutions, views))
