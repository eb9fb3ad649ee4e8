"""`learned`: the policy alone, on one instance or on a batch."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from greedyq.models.checkpoint import Checkpoint, shipped
from greedyq.models.decoding import Run, Stride, construct_each
from greedyq.models.device import Device
from greedyq.models.policy import Policy
from greedyq.models.scorer import Scorer
from greedyq.problems.kernels.clock import now
from greedyq.solvers.base import Answer, Task
from greedyq.solvers.common import greedy

_MOST_LIMITS = 3  # for the first pass: a short limit's grace would let it use up the search that follows
_SPILLED = {"fallback": "the GPU was out of memory, so the CPU scored some passes"}


@lru_cache(maxsize=16)
def policy_for(problem: str, device: Device, model: Checkpoint | None = None) -> Policy:
    return Policy(model or shipped(problem), device)


def solve(task: Task[Any]) -> Answer:
    return solve_batch([task])[0]


def solve_batch(tasks: Sequence[Task[Any]]) -> list[Answer]:
    """The tasks share a model and a device. Each pass scores them all at once, and each keeps its own deadline."""
    policy = policy_for(tasks[0].problem.name, tasks[0].options.device, tasks[0].options.model)
    answers = follow(tasks, policy.scorer, policy.stride, policy.version, policy.slowness)
    devices = ["cpu" if "fallback" in answer.settings else policy.device for answer in answers]
    return [replace(answer, device=device, model=policy.name) for answer, device in zip(answers, devices, strict=True)]


def follow(
    tasks: Sequence[Task[Any]], scorer: Scorer, stride: Stride, version: int | None = None, slowness: float = 1.0
) -> list[Answer]:
    """A construction that could not afford a few passes is left to the hand-made rule from the start."""
    runs = {}
    for index, task in enumerate(tasks):
        if process := greedy.begin(task):
            process.version = version
            latest = min(task.cutoff, task.started + _MOST_LIMITS * task.options.time_limit)
            affordable = now() + slowness * task.problem.pace(task.instance).policy_pass < latest
            runs[index] = Run(process, task.deadline if affordable else 0.0, greedy.finish_by(task), task.watch.stopped)
    ends = dict(zip(runs, construct_each(list(runs.values()), scorer, stride), strict=True))
    return [
        Answer(
            runs[index].process.solution(),
            cut_short=not ends[index].by_policy,
            settings={"share": stride.share, "batch": len(tasks), **(_SPILLED if ends[index].spilled else {})},
            seconds=ends[index].time - task.started if len(tasks) > 1 else None,
        )
        if index in runs
        else Answer(task.problem.fallback(task.instance), cut_short=True)
        for index, task in enumerate(tasks)
    ]
