"""A job in this process, read and run by the same code as on a server."""

import queue
import secrets
import threading
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from greedyq.problems.registry import PROBLEMS
from greedyq.service.api.upload import Upload
from greedyq.service.jobs import execute, prepare
from greedyq.service.jobs.records import Solution
from greedyq.service.jobs.report import job_document, progress_document
from greedyq.service.jobs.state import JobState
from greedyq.service.runtime.settings import RequestLimits
from greedyq.service.schemas.responses import Job, Progress
from greedyq.service.sdk.request import Request
from greedyq.solvers.comparison.plan import BOUND
from greedyq.solvers.registry import QUEUES
from greedyq.solvers.warm import warm_up_problem

_LIMITS = RequestLimits(time_limit=1e9)
_STOP_SECONDS = 2.0


class LocalJob:
    """The solvers run in a thread, so that an interrupt reaches the caller at once."""

    def __init__(self, request: Request) -> None:
        path = request.fields.get("model")
        model = None if path is None or path in PROBLEMS else Path(path).read_bytes()
        submission = prepare.submission(Upload(request.data, "", list(request.fields.items()), model), _LIMITS)
        self._state = JobState(secrets.token_hex(16), submission.spec, held=True)
        self._labels, self._views = request.labels, submission.views
        self._solutions: dict[str, Solution] = {}
        self._notes: queue.SimpleQueue[execute.Note | BaseException | None] = queue.SimpleQueue()
        self.flags = bytearray(1)
        threading.Thread(target=self._run, args=(submission.packed,), daemon=True).start()

    def send(self, note: Any) -> None:
        self._notes.put(note)

    def stream(self) -> Iterator[Job | Progress]:
        while note := self._next():
            if note.final:
                yield self._job()
            else:
                yield self._labels.restore(progress_document(note.outcome, self._solutions[note.outcome.solver]))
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
            pass  # a library that cannot be stopped ends by its own limit
        return self._ended()

    def _run(self, packed: bytes) -> None:
        spec = self._state.spec
        try:
            for step in (*spec.solvers, BOUND):
                _warm(spec.reading.problem, step)
            steps = [step for name in QUEUES for step in self._state.steps_left(name)]
            execute.run(self, [execute.Order(spec, packed, {}, {})], steps)
            self._notes.put(None)
        except BaseException as error:
            self._notes.put(error)

    def _next(self, timeout: float | None = None) -> execute.Note | None:
        if isinstance(note := self._notes.get(timeout=timeout), BaseException):
            raise note
        if note is not None:
            if note.solution:
                self._solutions[note.outcome.solver] = Solution.model_validate_json(note.solution)
            self._state = self._state.with_outcome(note.outcome, note.final)
        return note

    def _ended(self) -> Job:
        status, reason = self._state.natural_ending or ("cancelled", "")
        self._state = replace(self._state, ending=status, reason=reason or None)
        return self._job()

    def _job(self) -> Job:
        views = self._views.model_copy(deep=True) if self._views and self._state.ended else None
        return self._labels.restore(job_document(self._state, self._solutions, views))


@cache
def _warm(problem: str, step: str) -> None:
    """Loading a solver's kernels must not count against its time limit."""
    warm_up_problem(PROBLEMS[problem], [step], "cpu")
