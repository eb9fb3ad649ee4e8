"""Upper estimates of the bytes that a job will store for its answers, which are known before it is admitted."""

import json
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from pydantic_core import to_json

from greedyq.problems.base import Instance, Problem
from greedyq.problems.source import Labels, Source
from greedyq.service.jobs.records import MAX_ALTERNATIVE_DETAILS, Spec
from greedyq.solvers.types import SOLVER_OF

if TYPE_CHECKING:
    from greedyq.prediction.files import ModelFile
    from greedyq.prediction.tables import Rows

_STEP_BYTES = 3000  # a step's interim and final `Outcome` with their traces, and the field names of its `Solution`
_ALTERNATIVE_BYTES = 70  # an alternative's objective and field names
_PREDICTION_BYTES = 180  # a predicted row's field names and numbers
_DEFAULT_K = 10
_RANKING_TASKS = "events", "facts"
_POWERS_OF_TEN = 10 ** np.arange(1, 19)


def of_comparison(spec: Spec, problem: Problem[Any], instance: Instance, source: Source) -> int:
    """Every step's outcomes and solution, with the details of each solver's answer, and the alternatives."""
    size = problem.answer_size(instance, source)
    labels = _json_bytes(source.labels)
    longest = int(max(labels.max(), _json_bytes(source.others).max(initial=0)))
    listing = min(int(labels.sum()), size.listed * longest)
    if problem.answer_kind.is_nested:
        listing += size.listed * len("[],")
    array = size.listed * len(f"{instance.size},")
    if not problem.answer_kind.is_reversible:
        array *= 2  # an entry may open each list
        listing += array
    answer = listing + (size.in_alternative + size.in_best) * longest + size.other_bytes

    steps = spec.steps or {}
    total = len(steps) * _STEP_BYTES + len(spec.solvers) * answer + len(steps.keys() & SOLVER_OF.keys()) * array
    if (keep := spec.options.keep) > 1:
        in_details = min((keep - 1) * size.in_alternative, MAX_ALTERNATIVE_DETAILS)
        total += keep * (listing + _ALTERNATIVE_BYTES) + in_details * longest
    return total


def of_predictions(model: "ModelFile", data: "Rows", history: "Rows | None", k: int | None) -> int:
    """Each predicted row repeats its question, and adds a name from the model or the history, a class, or a sum."""
    questions = int(_cell_bytes(data).sum()) + len(data) * (len(json.dumps(data.table.names)) + 6 * data.table.width)
    if model.task == "addition":
        questions *= 2  # a sum has fewer digits than its question has characters
    names = model.arrays["log.names"].tobytes() if "log.names" in model.arrays else b""
    classes = json.dumps(model.settings.get("target")).encode()
    longest = max(map(len, (names + classes).split(b'", "')))
    if history is not None:
        longest = max(longest, int(_cell_bytes(history).max(initial=0)))
    per_question = (k or _DEFAULT_K) if model.task in _RANKING_TASKS else 1
    return _STEP_BYTES + per_question * (questions + len(data) * (_PREDICTION_BYTES + longest))


def _cell_bytes(rows: "Rows") -> NDArray[np.int64]:
    columns = list(range(len(rows.table.names)))
    return _json_bytes(rows.table.texts(columns).ravel())


def _json_bytes(labels: Labels) -> NDArray[np.int64]:
    """The length of each label in a JSON list, with its comma."""
    if labels.dtype.kind == "i":
        digits = 1 + np.searchsorted(_POWERS_OF_TEN, np.abs(labels), side="right")
        return digits + (labels < 0) + 1
    return np.fromiter(map(len, map(to_json, labels.tolist())), np.int64, len(labels)) + 1
