"""Fine-tunes the shipped policy on a user's instances, with our search as its teacher, and says what that gained."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from greedyq.models import checkpoint
from greedyq.models.training import run
from greedyq.models.training.config import Config
from greedyq.models.training.own import OwnGraphs
from greedyq.problems.arrays import Indices
from greedyq.problems.errors import InputError
from greedyq.problems.problem import Instance, Problem
from greedyq.solvers.bench.suites import Suite
from greedyq.solvers.compare import compare
from greedyq.solvers.results import Comparison
from greedyq.solvers.solver import Options
from greedyq.solvers.standings import standings
from greedyq.solvers.warm import warm_up_problem

# A searched answer is far better evidence than the best of a few attempts, so it gets more say.
SETTINGS: dict[str, Any] = {
    "smallest": 60,
    "largest": 250,
    "n_step": 1,
    "rivals": 1,
    "imitation": 30.0,
    "restraint": 0.0,
    "learning_rate": 4e-3,
    "batch": 16,
    "fresh": 3,
    "replay": 1500,
    "epoch": 1000,
}
_SET_ASIDE, _MOST_SET_ASIDE = 0.2, 20  # of the files, to choose a snapshot, and as many again for the last table
_MOST_VALIDATED = 1000  # nodes; a part stands in for a larger instance
_TEACHING_WORK = 60  # for each node
_REFERENCE_WORK = 500_000
_PATIENT = 3600.0


def fine_tune(config: Config, suite: Suite, out: Path, command: str, device: str) -> str:
    """Writes the checkpoint, and returns the table on the held-out files with its verdict."""
    problem, rng = suite.problem, np.random.default_rng(config.seed)
    if len(suite.instances) < 3:
        raise InputError("--graphs needs at least 3 files: to train on, to choose a snapshot, and to hold out")
    instances = list(suite.instances.values())
    instances = [instances[at] for at in rng.permutation(len(instances))]
    aside = int(np.clip(_SET_ASIDE * len(instances), 1, _MOST_SET_ASIDE))
    held_out, validation, training = instances[:aside], instances[aside : 2 * aside], instances[2 * aside :]
    validation = [one if one.size <= _MOST_VALIDATED else problem.part(one, rng, _MOST_VALIDATED) for one in validation]
    warm_up_problem(problem, ["learned_search"], "cpu")
    own = OwnGraphs(checkpoint.shipped(problem.name).weights, training, validation, partial(_improve, problem))
    run.train(config, out, command, device, own)
    return _verdict(problem, held_out, checkpoint.load(out, problem.name))


def _improve(problem: Problem[Any], instance: Instance, solution: Indices, seed: int) -> Indices:
    """The search changes a solution only where that gains, so the policy is not taught to prefer an equal one."""
    options = Options(_PATIENT, seed, work_limit=_TEACHING_WORK * instance.size, initial_solution=solution, prove=False)
    (result,) = compare(problem, instance, ["greedy_search"], options).results
    return solution if result.solution is None else result.solution


def _verdict(problem: Problem[Any], held_out: list[Instance], model: checkpoint.Checkpoint) -> str:
    options, comparisons = Options(_PATIENT, work_limit=_REFERENCE_WORK, prove=False), []
    names = {"new": "learned", "shipped": "learned", "greedy": "greedy", "search": "learned_search"}
    for instance in held_out:
        steps = {}
        for name, solver in names.items():
            found = compare(problem, instance, [solver], replace(options, model=model if name == "new" else None))
            steps[name] = replace(found.results[0], solver=name)
        comparisons.append(Comparison(problem, list(names), steps))
    gaps = {row.solver: 100 * ((row.mean_ratio or 1.0) - 1) for row in standings(comparisons)}
    lines = [f"Mean gap to the best answer found, on {len(held_out)} held-out files:"]
    lines += [f"  {name:8} {gaps[name]:7.3f}%" for name in ("new", "shipped", "greedy")]
    if gaps["new"] >= gaps["shipped"]:
        return "\n".join([*lines, "The new model is no better than the shipped one on these files."])
    return "\n".join(
        [*lines, f"The new model closes {1 - gaps['new'] / gaps['shipped']:.0%} of the shipped one's gap."]
    )
