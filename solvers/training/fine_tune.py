"""Fine-tunes the shipped policy on a user's instances, with our search as its teacher, and says what that gained."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from greedyq.models import checkpoint
from greedyq.models.training import loop
from greedyq.models.training.config import Config
from greedyq.models.training.user_graphs import UserGraphs
from greedyq.problems.base import Instance, Problem
from greedyq.problems.errors import InputError
from greedyq.solvers.base import Options
from greedyq.solvers.bench.suites import Suite
from greedyq.solvers.comparison.run import compare
from greedyq.solvers.comparison.standings import standings
from greedyq.solvers.results import Comparison
from greedyq.solvers.training.teacher import teacher_for
from greedyq.solvers.warm import PATIENT, warm_up_problem

# Where it differs from the shipped policy's training: a short run has further to go, on fewer graphs.
SETTINGS: dict[str, Any] = {
    "smallest": 60,
    "teaching": 60,
    "training_share": 0.15,
    "learning_rate": 4e-3,
    "epoch": 1500,
}
_SET_ASIDE, _MOST_SET_ASIDE = 0.2, 20  # of the files, to choose a snapshot, and as many again for the last table
_MOST_VALIDATED = 1000  # nodes; a part stands in for a larger instance
_REFERENCE_WORK = 500_000


def fine_tune(config: Config, suite: Suite, out: Path, command: str, device: str) -> str:
    """Writes the checkpoint, and returns the table on the held-out files with its verdict."""
    problem, rng = suite.problem, np.random.default_rng(config.seed)
    if len(suite.instances) < 3:
        raise InputError("--graphs needs at least 3 files: to train on, to choose a snapshot, and to hold out")
    instances = list(suite.instances.values())
    instances = [instances[at] for at in rng.permutation(len(instances))]
    aside = int(np.clip(_SET_ASIDE * len(instances), 1, _MOST_SET_ASIDE))
    held_out, seen = instances[:aside], [problem.cap_costs(one) for one in instances[aside:]]
    validation, training = seen[:aside], seen[aside:]
    validation = [one if one.size <= _MOST_VALIDATED else problem.part(one, rng, _MOST_VALIDATED) for one in validation]
    warm_up_problem(problem, ["learned_search"], "cpu")
    user_graphs = UserGraphs(checkpoint.shipped(problem.name).weights, training, validation)
    loop.train(config, teacher_for(problem), out, command, device, user_graphs)
    return _verdict(problem, held_out, checkpoint.load(out, problem.name))


def _verdict(problem: Problem[Any], held_out: list[Instance], model: checkpoint.Checkpoint) -> str:
    options, comparisons = Options(PATIENT, work_limit=_REFERENCE_WORK, prove=False), []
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
