"""Finds a task's model class by name. Importing this module loads no torch."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

from greedyq.problems.errors import InputError, quoted

if TYPE_CHECKING:
    from greedyq.prediction.base import Model

# Each task's class, which is in `prediction/TASK/model.py`.
TASKS = {
    "property": "PropertyModel",
    "events": "EventModel",
    "facts": "FactModel",
    "addition": "AdditionModel",
}
_EXTRA_MODULES = "torch", "torch_geometric", "rdkit", "sklearn", "implicit"


class MissingExtraError(ImportError):
    """The libraries of the `prediction` extra are not installed."""


def model_class(task: str) -> type["Model"]:
    if task not in TASKS:
        raise InputError(f"task: {quoted(task)} is not one of {', '.join(TASKS)}")
    if missing := [name for name in _EXTRA_MODULES if find_spec(name) is None]:
        raise MissingExtraError(
            f"prediction needs the `prediction` extra, and {missing[0]} is not installed: "
            "in a clone, pip install '.[prediction]'"
        )
    return getattr(import_module(f"greedyq.prediction.{task}.model"), TASKS[task])
