"""Compiles and loads everything that a queue's steps use, so that no request pays for it.

Running this module as a program warms up both queues.
"""

import sys
from collections.abc import Iterable
from functools import cache
from typing import Any, get_args

import numpy as np

from greedyq.models.architecture import Form
from greedyq.models.backends.compiled import matrix
from greedyq.models.backends.compiled.q_network import CompiledScorer
from greedyq.models.checkpoint import shipped
from greedyq.models.device import Device, resolve_device
from greedyq.problems.base import Instance, Problem
from greedyq.problems.kernels.clock import now
from greedyq.problems.registry import PROBLEMS
from greedyq.problems.trainable import TrainableProblem
from greedyq.solvers.base import Options, load
from greedyq.solvers.budget import Budget
from greedyq.solvers.common.replicas import gpu
from greedyq.solvers.comparison.run import ComparisonRun, run_step
from greedyq.solvers.registry import TOOLKITS, solvers_for
from greedyq.solvers.types import BOUND, QUEUES, Queue

# In seconds. If compiling used up the time limit, a solver would stop before it reached its later kernels.
LONG_TIME_LIMIT = 600.0
_WORK_LIMITS = 4000, 10  # a search also runs with the second, since it uses other kernels when time is very short
_LIBRARY_TIME_LIMIT = 0.03  # seconds; a third-party solver may run until its limit, so it gets a short one
# `learned` runs on the other queue, and `greedy_search` compiles the same search as `learned_search`. The optional
# `dwave` and `tabu` take seconds to import, and a job that asks for one imports it before the time limit starts.
_SKIPPED_ON_BASELINES = "learned", "learned_search", "dwave", "tabu"
_PRIOR_GREEDY = "common.prior_greedy:solve"  # it needs only kernels that `learned` needs too

_warm_steps: set[tuple[str, str, Device]] = set()  # (problem, step, device), for a process that serves both queues


def warm_up(queue: Queue, device: Device) -> list[str]:
    """Warm up one queue's steps for every problem. A step that fails does not stop the others. Returns the failures."""
    failures = []
    for problem in PROBLEMS.values():
        known = solvers_for(problem.name)
        names = ["learned"] if queue == "policy" else [name for name in known if name not in _SKIPPED_ON_BASELINES]
        if queue == "policy" and _searches_on_gpu(problem, device):
            names.append("learned_search")  # between its runs on the GPU, it uses the CPU's kernels
        if problem.target is not None:  # the target's own turn loads whatever this problem inherits
            inherited = {solver.function for solver in solvers_for(problem.target).values()}
            steps = [name for name in names if known[name].function not in inherited]
        else:
            steps = [*names, BOUND] if names[0] in known else []
        for step in steps:
            covered_by = "learned" if step in known and known[step].function == _PRIOR_GREEDY else step
            if (problem.name, covered_by, device) in _warm_steps:
                continue
            try:
                _warm_up_steps(problem, [step], device)
                _warm_steps.add((problem.name, step, device))
            except RuntimeError as error:
                failures.append(str(error))
    return failures


def warm_up_problem(problem: Problem[Any], steps: Iterable[str], device: Device, any_model: bool = True) -> None:
    """Warm up these steps of one problem, and of each problem whose solvers it calls.

    Without `any_model`, the policy is warmed up only for the shipped checkpoint.
    """
    steps = list(steps)
    for name in TOOLKITS[problem.name].borrows:
        added = solvers_for(problem.name).keys() - solvers_for(name).keys()
        _warm_up_steps(PROBLEMS[name], [step for step in steps if step not in added], device, any_model)
    _warm_up_steps(problem, steps, device, any_model)


def _warm_up_steps(problem: Problem[Any], steps: Iterable[str], device: Device, any_model: bool = True) -> None:
    """Run each step on the problem's sample instances, which between them reach every kernel."""
    known = solvers_for(problem.name)
    for step in steps:
        kind = known[step].kind if step in known else None
        if kind == "library":
            runs = [Options(_LIBRARY_TIME_LIMIT)]
        else:
            limits = (None,) if step == BOUND else _WORK_LIMITS[: 1 + (kind == "search")]
            runs = [Options(LONG_TIME_LIMIT, device=device, work_limit=limit) for limit in limits]
        for instance in _samples(problem):
            for options in runs:
                run = ComparisonRun(problem, instance, ["greedy_search"], options)
                result = run_step(run, step)
                if result.status == "failed":
                    raise RuntimeError(f"{step} cannot solve {problem.name}: {result.reason}")
        if kind == "search" and problem.target is None and TOOLKITS[problem.name].proof:
            _warm_up_proof(problem)
        if not isinstance(problem, TrainableProblem):
            continue
        if kind == "search" and TOOLKITS[problem.name].takes_rule:
            matrix.warm_up()  # a sample that is large enough for a matrix would slow the other solvers' turns
        if step == "learned" and any_model:
            _warm_up_forms(problem)
        if step == "learned_search" and _searches_on_gpu(problem, device):
            gpu.fault("cuda")  # which is only logged, since the CPU can run every search


@cache
def _samples(problem: Problem[Any]) -> list[Instance]:
    return problem.samples(np.random.default_rng(0))


@cache
def _warm_up_proof(problem: Problem[Any]) -> None:
    """Run the proof on the first sample that it takes, which loads all that it uses."""
    proof_type = load(TOOLKITS[problem.name].proof)
    sample = next(sample for sample in _samples(problem) if proof_type.effort(sample))
    for _ in proof_type(sample, problem.fallback(sample), 0, Budget(now() + LONG_TIME_LIMIT)).steps():
        pass


def _searches_on_gpu(problem: Problem[Any], device: Device) -> bool:
    return bool(TOOLKITS[problem.name].gpu_search) and resolve_device(device) == "cuda"


def _warm_up_forms(problem: TrainableProblem[Any]) -> None:
    """Compile every form of the network, since a user's checkpoint may use one that no shipped checkpoint does."""
    model, environment = shipped(problem.name), problem.environment(problem.classic(np.random.default_rng(0), 20))
    environment.version = model.architecture.observation_spec.version
    for form in get_args(Form):
        CompiledScorer(model.weights, form)([environment.observe()])


if __name__ == "__main__":
    sys.exit("\n".join(failure for name in QUEUES for failure in warm_up(name, "cpu")) or None)
