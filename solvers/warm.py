"""Compiles and loads everything that a queue's steps use, so that no request pays for it.

Run as a program, it does so for both queues.
"""

from collections.abc import Iterable
from typing import Any, get_args

import numpy as np

from greedyq.models.architecture import Form
from greedyq.models.backends.compiled.q_network import CompiledScorer
from greedyq.models.checkpoint import shipped
from greedyq.models.device import Device
from greedyq.problems.base import Problem
from greedyq.problems.registry import PROBLEMS
from greedyq.solvers.base import Options
from greedyq.solvers.comparison.run import ComparisonRun, run_step
from greedyq.solvers.registry import solvers_for
from greedyq.solvers.types import BOUND, QUEUES, Queue

PATIENT = 600.0  # compiling must not use up a limit, or the kernels after it would not be reached
# The optional peer takes seconds to import, which happens before its clock starts.
_NOT_BASELINES = "learned", "learned_search", "dwave"


def warm_up(queue: Queue, device: Device) -> None:
    """Raises RuntimeError if a step does not work."""
    for problem in PROBLEMS.values():
        known = solvers_for(problem.name)
        names = ["learned"] if queue == "policy" else [name for name in known if name not in _NOT_BASELINES]
        warm_up_problem(problem, [*names, BOUND], device)


def warm_up_problem(problem: Problem[Any], steps: Iterable[str], device: Device) -> None:
    known = solvers_for(problem.name)
    halves = {"learned_search": ("learned", "greedy_search")}
    for step in dict.fromkeys(half for name in steps for half in halves.get(name, (name,))):
        library = step in known and known[step].kind == "library"
        options = (
            Options(0.03) if library else Options(PATIENT, device=device, work_limit=None if step == BOUND else 4000)
        )
        for instance in problem.samples(np.random.default_rng(0)):
            for _ in range(1 + library):
                result = run_step(ComparisonRun(problem, instance, ["greedy_search"], options), step)
                if result.status == "failed":
                    raise RuntimeError(f"{step} cannot solve {problem.name}: {result.reason}")
        if step == "learned":
            _warm_up_forms(problem)


def _warm_up_forms(problem: Problem[Any]) -> None:
    """A user's checkpoint may be of a form that no shipped one has."""
    model, environment = shipped(problem.name), problem.environment(problem.classic(np.random.default_rng(0), 20))
    environment.version = model.architecture.observation_spec.version
    for form in get_args(Form):
        CompiledScorer(model.weights, form)([environment.observe()])


if __name__ == "__main__":
    for name in QUEUES:
        warm_up(name, "cpu")
