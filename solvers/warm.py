"""Compiles and loads everything that a queue's solvers use, so that no request pays for it."""

import numpy as np

from greedyq.models.device import Device
from greedyq.problems.registry import PROBLEMS
from greedyq.solvers.compare import compare
from greedyq.solvers.registry import SOLVERS, Queue
from greedyq.solvers.solver import Options


def warm_up(queue: Queue, device: Device) -> None:
    """Raises RuntimeError if a solver does not work."""
    for solver in SOLVERS:
        if solver.queue != queue:
            continue
        problem = PROBLEMS[solver.problem]
        for instance in problem.samples(np.random.default_rng(0)):
            # Compiling can use up the first limit. The shortest takes the path that finishes by hand.
            for time_limit in (0.05, 0.05, 1e-9):
                (result,) = compare(problem, instance, [solver.name], Options(time_limit, device=device))
                if result.status == "failed":
                    raise RuntimeError(f"{solver.name} cannot solve {problem.name}: {result.reason}")
