"""Warms up a job's steps. If their kernels must be compiled first, other cores share that work.

numba compiles one function at a time in a process, so the others are helper processes, which run this module as a
program. They save their kernels in numba's cache, from which this process then loads them.
"""

import contextlib
import os
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Sequence

from numba.core import event

from greedyq.problems.kernels.jit import cache_of
from greedyq.problems.registry import PROBLEMS
from greedyq.solvers.cores import usable_cores
from greedyq.solvers.warm import warm_up_problem

# Receives the step that has just become ready, the number that are ready, and the number of all steps.
OnProgress = Callable[[str | None, int, int], None]

_MAX_HELPERS = 3  # the policy and the search take most of the time, so more would not finish sooner

_warm_steps: set[tuple[str, str]] = set()


def precompile(problem: str, steps: Sequence[str], on_progress: OnProgress) -> None:
    """Warm up each step that this process has not warmed up before. They begin in order, the first in this thread.

    `on_progress` is called only if a kernel must be compiled: at once with None and 0, and then after each step.
    """
    steps = [step for step in steps if (problem, step) not in _warm_steps]
    team = _Team(problem, steps, on_progress)
    with event.install_listener("numba:compile", team):
        while step := team.take():
            _warm_up(problem, step)
            team.finished(step)
    for helper in team.helpers:
        helper.join()
    for step in steps:  # this loads the helpers' kernels, and compiles any that they failed to save
        _warm_up(problem, step)


def _warm_up(problem: str, step: str) -> None:
    if (problem, step) not in _warm_steps:
        with contextlib.suppress(RuntimeError):  # the step then fails in the job, and the others run
            warm_up_problem(PROBLEMS[problem], [step], "cpu", any_model=False)
        _warm_steps.add((problem, step))


class _Team(event.Listener):
    """Hands out the steps, and starts the helpers when this process begins to compile."""

    def __init__(self, problem: str, steps: Sequence[str], on_progress: OnProgress) -> None:
        self._problem, self._pending, self._on_progress = problem, deque(steps), on_progress
        self._ready, self._total, self._compiling = 0, len(steps), False
        self.helpers: list[threading.Thread] = []

    def take(self) -> str | None:
        with contextlib.suppress(IndexError):
            return self._pending.popleft()
        return None

    def finished(self, step: str) -> None:
        self._ready += 1
        if self._compiling:
            self._on_progress(step, self._ready, self._total)

    def on_start(self, compiling: event.Event) -> None:
        if self._compiling or (cache := cache_of(compiling.data["dispatcher"])) is None:
            return
        self._compiling = True
        self._on_progress(None, 0, self._total)
        for _ in range(min(usable_cores() - 1, len(self._pending), _MAX_HELPERS) if cache.cache_path else 0):
            self.helpers.append(threading.Thread(target=self._feed_helper, daemon=True))
            self.helpers[-1].start()

    def on_end(self, compiling: event.Event) -> None:
        pass

    def _feed_helper(self) -> None:
        """Start a helper, and send it a step each time that it writes a line."""
        command, pipe = [sys.executable, "-P", "-m", __name__, self._problem], subprocess.PIPE
        with (
            contextlib.suppress(OSError),
            subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, text=True) as helper,
        ):
            assert helper.stdin is not None and helper.stdout is not None  # noqa: PT018
            helper.stdout.readline()
            while step := self.take():
                print(step, file=helper.stdin, flush=True)
                if helper.stdout.readline():
                    self.finished(step)


if __name__ == "__main__":
    print(flush=True)
    for line in sys.stdin:
        _warm_up(sys.argv[1], line.strip())
        print(flush=True)
    os._exit(0)  # the parent is waiting, and a normal exit would take a second to free the compiler's objects
