"""Upper estimates of the bytes that a job will store for its answers, which are known before it is admitted."""

import json
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic_core import to_json

from greedyq.prediction.files import ModelFile
from greedyq.prediction.tables import Rows
from greedyq.problems.base import Instance, Problem
from greedyq.problems.source import Labels, Source
from greedyq.service.jobs.records import MAX_ALTERNATIVE_WALK_NODES, MAX_STOPS_WITH_LEGS, Spec
from greedyq.solvers.comparison.plan import plan_steps
from greedyq.solvers.types import SOLVER_OF

_STEP_BYTES = 3000  # a step's interim and final `Outcome` with their traces, and the field names of its `Solution`
_ALTERNATIVE_BYTES = 70  # an alternative's objective and field names
_NUMBER_BYTES = 25  # the longest float in JSON, with its comma
_PREDICTION_BYTES = 150  # a predicted row's field names and numbers
_DEFAULT_K = 10
_RANKING_TASKS = "events", "facts"
_POWERS_OF_TEN = 10 ** np.arange(1, 19)


def of_comparison(spec: Spec, problem: Problem[Any], instance: Instance, source: Source) -> int:
    """Every step's outcomes and solution, with the details of each solver's answer, and the alternatives."""
    labels, others = _json_bytes(source.labels), _json_bytes(source.others)
    count = problem.most_listed(instance)
    longest = int(labels.max())
    listed = min(int(labels.sum()), count * longest)
    walk_node = max(longest, int(others.max(initial=0)))

    answer = listed + source.walk_nodes * walk_node
    if source.budget is not None:
        answer += count * _NUMBER_BYTES  # gains
    if problem.formats.takes_places and count <= MAX_STOPS_WITH_LEGS:
        answer += count * _NUMBER_BYTES  # legs
    covered_by = int(others.sum()) + len(others) * (longest + len("[]")) if len(source.elements) else 0

    steps = plan_steps(problem.name, spec.solvers, spec.options)
    node_indices = count * len(f"{instance.size},")
    total = len(steps) * _STEP_BYTES + len(spec.solvers) * (answer + covered_by)
    total += sum(node_indices for step in steps if step in SOLVER_OF)
    if (keep := spec.options.keep) > 1:
        walk_nodes = source.walk_nodes + min((keep - 1) * source.walk_nodes, MAX_ALTERNATIVE_WALK_NODES)
        total += keep * (listed + _ALTERNATIVE_BYTES) + walk_nodes * walk_node
    return total


def of_predictions(model: ModelFile, data: Rows, history: Rows | None, k: int | None) -> int:
    """Each predicted row repeats its question, and adds a name from the model or the history, a class, or a sum."""
    questions = int(_cell_bytes(data).sum())
    if model.task == "addition":
        questions *= 2  # a sum has fewer digits than its question has characters
    names = model.arrays["log.names"].tobytes() if "log.names" in model.arrays else b""
    classes = json.dumps(model.settings.get("target")).encode()
    longest = max(map(len, (names + classes).split(b'", "')))
    if history is not None:
        longest = max(longest, int(_cell_bytes(history).max(initial=0)))
    per_question = (k or _DEFAULT_K) if model.task in _RANKING_TASKS else 1
    return _STEP_BYTES + per_question * (questions + len(data) * (_PREDICTION_BYTES + longest))


def _cell_bytes(rows: Rows) -> NDArray[np.int64]:
    columns = list(range(len(rows.table.names)))
    return _json_bytes(rows.table.texts(columns).ravel())


def _json_bytes(labels: Labels) -> NDArray[np.int64]:
    """The length of each label in a JSON list, with its comma."""
    if labels.dtype.kind == "i":
        digits = 1 + np.searchsorted(_POWERS_OF_TEN, np.abs(labels), side="right")
        return digits + (labels < 0) + 1
    return np.fromiter(map(len, map(to_json, labels.tolist())), np.int64, len(labels)) + 1
