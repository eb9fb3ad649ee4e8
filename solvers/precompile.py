"""On a first run, has other cores compile the kernels of a job's later steps while its earlier ones run.

numba compiles one function at a time in a process, so the others are helper processes, which run this module as a
program. They save their kernels in numba's cache, from which the job then loads them.
"""

import contextlib
import os
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence

from numba.core import event

from greedyq.problems.kernels.jit import cache_of
from greedyq.problems.registry import PROBLEMS
from greedyq.solvers.cores import usable_cores

_MAX_HELPERS = 3  # the policy and the search take most of the time, so more would not finish sooner


@contextlib.contextmanager
def precompiling(problem: str, steps: Sequence[str], on_compile: Callable[[], None]) -> Iterator[None]:
    """If a kernel must be compiled within this block, call `on_compile` once, and start helpers on these steps."""
    team = _Team(problem, steps, on_compile)
    try:
        with event.install_listener("numba:compile", team):
            yield
    finally:
        for helper in team.helpers or ():
            helper.kill()
            helper.wait()


class _Team(event.Listener):
    def __init__(self, problem: str, steps: Sequence[str], on_compile: Callable[[], None]) -> None:
        self._problem = problem
        self._steps = steps
        self._on_compile = on_compile
        self.helpers: list[subprocess.Popen[bytes]] | None = None  # None until a kernel must be compiled

    def on_start(self, compiling: event.Event) -> None:
        if self.helpers is not None or (cache := cache_of(compiling.data["dispatcher"])) is None:
            return
        self.helpers = []
        self._on_compile()
        cores = usable_cores()  # one helper process for each, since they often wait for one another's kernels
        count = min(cores, len(self._steps), _MAX_HELPERS) if cache.cache_path and cores > 1 else 0
        for first in range(count):
            command = [sys.executable, "-P", "-m", __name__, self._problem, *self._steps[first::count]]
            quiet = subprocess.DEVNULL
            with contextlib.suppress(OSError):
                self.helpers.append(subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet))

    def on_end(self, compiling: event.Event) -> None:
        pass


if __name__ == "__main__":
    from greedyq.solvers.warm import warm_up_problem

    warm_up_problem(PROBLEMS[sys.argv[1]], sys.argv[2:], "cpu", any_model=False)
    os._exit(0)  # a normal exit would take a second to free the compiler's objects
