"""Fine-tunes the shipped policy on a user's instances, with local search as the teacher, and reports the gain."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from greedyq.models import checkpoint
from greedyq.models.training import loop
from greedyq.models.training.config import Config
from greedyq.models.training.user_graphs import UserGraphs
from greedyq.problems.base import Instance
from greedyq.problems.errors import InputError
from greedyq.problems.registry import TRAINED
from greedyq.problems.trainable import TrainableProblem
from greedyq.solvers.base import Options
from greedyq.solvers.bench.suites import Suite
from greedyq.solvers.training.held_out import Contender, percent_gaps
from greedyq.solvers.training.teacher import teacher_for
from greedyq.solvers.warm import LONG_TIME_LIMIT, warm_up_problem

# Overrides of the `Config` that trained the shipped policy, for a shorter run on fewer graphs.
SETTINGS: dict[str, Any] = {
    "smallest": 60,
    "teaching": 60,
    "training_share": 0.15,
    "learning_rate": 4e-3,
    "epoch": 1500,
}
# The fraction of the files held out for the final report. The validation set is the same size.
_HELD_OUT_SHARE = 0.2
_MAX_HELD_OUT = 20  # files
_MAX_VALIDATION_NODES = 1000  # a larger validation instance is replaced by a part of this size
_REFERENCE_WORK = 500_000  # the work limit of the search that the final report measures gaps against


def fine_tune(config: Config, suite: Suite, out: Path, command: str, device: str) -> str:
    """Write the checkpoint to `out`. Returns a report that compares it with the shipped one on held-out files."""
    problem = TRAINED[config.problem]
    rng = np.random.default_rng(config.seed)
    if len(suite.instances) < 3:
        raise InputError("--graphs needs at least 3 files: one each for training, validation and the final report")
    instances = list(suite.instances.values())
    instances = [instances[at] for at in rng.permutation(len(instances))]
    count = int(np.clip(_HELD_OUT_SHARE * len(instances), 1, _MAX_HELD_OUT))
    held_out, seen = instances[:count], [problem.cap_costs(one) for one in instances[count:]]
    validation, training = seen[:count], seen[count:]
    validation = [
        one if one.size <= _MAX_VALIDATION_NODES else problem.part(one, rng, _MAX_VALIDATION_NODES)
        for one in validation
    ]
    warm_up_problem(problem, ["learned_search"], "cpu")
    user_graphs = UserGraphs(checkpoint.shipped(problem.name).weights, training, validation)
    loop.train(config, teacher_for(problem), out, command, device, user_graphs)
    return _held_out_report(problem, held_out, checkpoint.load(out, problem.name))


def _held_out_report(problem: TrainableProblem[Any], held_out: list[Instance], model: checkpoint.Checkpoint) -> str:
    options = Options(LONG_TIME_LIMIT, work_limit=_REFERENCE_WORK)
    contenders = {
        "new": Contender("learned", replace(options, model=model)),
        "shipped": Contender("learned", options),
        "greedy": Contender("greedy", options),
        "search": Contender("learned_search", options),
    }
    gaps = percent_gaps(problem, held_out, contenders)
    lines = [f"Mean gap to the best answer found, on {len(held_out)} held-out files:"]
    lines += [f"  {name:8} {gaps[name]:7.3f}%" for name in ("new", "shipped", "greedy")]
    if gaps["new"] >= gaps["shipped"]:
        return "\n".join([*lines, "The new model is no better than the shipped one on these files."])
    return "\n".join(
        [*lines, f"The new model closes {1 - gaps['new'] / gaps['shipped']:.0%} of the shipped one's gap."]
    )
