"""A job in this process, read and run by the same code as on a server."""

import queue
import secrets
import threading
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from typing import Any, cast

from greedyq.problems.registry import PROBLEMS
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
from greedyq.solvers.cores import usable_cores
from greedyq.solvers.precompile import precompile
from greedyq.solvers.types import BOUND, QUEUES
from greedyq.solvers.warm import warm_up_problem

OnCompile = Callable[[int, int], None]  # receives the number of steps that are compiled, and the number of all steps

_QUICKEST = "greedy"  # the solver that compiles soonest, whose kernels most others need too
_LIMITS = RequestLimits(build_seconds=1e9, time_limit=1e9)  # a local caller may take practically any time
_STOP_SECONDS = 2.0  # how long a cancellation waits for each further update from the solvers


class LocalJob:
    """A running job with the `wait`, `stream` and `cancel` of a `JobHandle`.

    The solvers run in a thread, so that Ctrl-C reaches the caller at once. The object is also that thread's
    `execute.Channel`, through `flags` and `send`.
    """

    def __init__(self, request: Request, on_compile: OnCompile | None = None) -> None:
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

    def _run(self, packed: bytes, on_compile: OnCompile | None) -> None:
        try:
            item = execute.WorkItem(self._state.spec, packed, {}, {}, usable_cores())
            self._warm_up(item, on_compile)
            execute.run(self, [item], [step for name in QUEUES for step in self._state.steps_left(name)])
            self._updates.put(None)
        except BaseException as error:
            self._updates.put(error)

    def _warm_up(self, item: execute.WorkItem, on_compile: OnCompile | None) -> None:
        """Load the kernels outside any time limit. If they must be compiled, `greedy` gives an interim answer first."""

        def send_as_interim(update: execute.StepUpdate) -> None:
            if update.solution and update.outcome.solver == _QUICKEST:
                self.send(update._replace(final=False))

        def compiled(step: str | None, ready: int, total: int) -> None:
            if on_compile:
                on_compile(ready, total)
            if step == _QUICKEST:
                execute.run(SimpleNamespace(flags=self.flags, send=send_as_interim), [item], [step])

        spec = item.spec
        precompile(spec.reading.problem, sorted((*spec.solvers, BOUND), key=lambda step: step != _QUICKEST), compiled)
        if spec.model and "learned" in spec.solvers:  # a user's network may have another form
            warm_up_problem(PROBLEMS[spec.reading.problem], ["learned"], "cpu")

    def _next(self, timeout: float | None = None) -> execute.StepUpdate | None:
        """Wait for the next update and apply it to the job's state. Returns None once every step has ended."""
        if isinstance(update := self._updates.get(timeout=timeout), BaseException):
            raise update
        if update is not None:
            if update.solution:
                self._solutions[update.outcome.solver] = Solution.model_validate_json(update.solution)
            self._state = self._state.with_outcome(update.outcome, update.final)
        return update

    def _ended(self) -> Job:
        status, reason = self._state.implied_final_status or ("cancelled", "")
        self._state = replace(self._state, ending=status, reason=reason or None)
        return self._job()

    def _job(self) -> Job:
        views = self._views.model_copy(deep=True) if self._views and self._state.ended else None
        return self._labels.restore(job_document(self._state, self._solutions, views))
