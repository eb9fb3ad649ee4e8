"""Compares the mean-field and belief-propagation forms of the network, trained for equal time, on unseen instances.

python benchmarks/forms.py MINUTES [PROBLEM ...]
"""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import get_args

import numpy as np

from greedyq.models.architecture import Form
from greedyq.models.checkpoint import load
from greedyq.models.training import loop
from greedyq.models.training.config import Config
from greedyq.problems.registry import PROBLEMS
from greedyq.solvers.base import Options
from greedyq.solvers.comparison.run import compare
from greedyq.solvers.training.teacher import teacher_for

_NODES, _INSTANCES = 200, 200
_OPTIONS = Options(600, work_limit=40_000, prove=False)


def main(minutes: float, names: list[str], out: Path) -> None:
    print("| Problem | Steps | Gap | Median ms | Belief propagation's gap, less mean field's |")
    for problem in (PROBLEMS[name] for name in names or PROBLEMS):
        rng, teacher = np.random.default_rng(2026), teacher_for(problem)
        instances = [problem.generate(rng, rng.choice(problem.families), _NODES) for _ in range(_INSTANCES)]
        steps, runs = [], []
        for form in get_args(Form):
            config = replace(Config(problem.name, **problem.training), form=form, epoch=10**9, validation_sizes=(20,))
            # One step compiles the kernels, so that compilation does not count as training time.
            loop.train(replace(config, steps=1, replay=20, warm_start=0), teacher, out, "")
            steps.append(loop.train(replace(config, minutes=minutes), teacher, out, "")["validation"]["steps"])
            options = replace(_OPTIONS, model=load(out, problem.name))
            runs.append([compare(problem, instance, ["learned"], options).results[0] for instance in instances])
        runs.append([compare(problem, instance, ["greedy_search"], _OPTIONS).results[0] for instance in instances])
        costs = problem.sign * np.array([[result.objective for result in results] for results in runs], float)
        gaps = 100 * (costs[:2] - costs.min(axis=0)) / np.abs(costs.min(axis=0))
        times, gap_change = [1e3 * np.median([result.seconds for result in one]) for one in runs[:2]], gaps[1] - gaps[0]
        print(
            f"| {problem.name} | {steps[0]:,}, {steps[1]:,} | {gaps[0].mean():.2f}%, {gaps[1].mean():.2f}% "
            f"| {times[0]:.0f}, {times[1]:.0f} "
            f"| {gap_change.mean():+.2f}% ± {1.96 * gap_change.std() / _INSTANCES**0.5:.2f} |",
            flush=True,
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(float(sys.argv[1]), sys.argv[2:], Path(folder) / "model")
