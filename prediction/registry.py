"""The names of the tasks. This module imports nothing."""

# Each task's class, which is in `prediction/TASK/model.py`.
TASKS = {
    "property": "PropertyModel",
    "events": "EventModel",
    "facts": "FactModel",
    "addition": "AdditionModel",
}


class MissingExtraError(ImportError):
    """The libraries of the `prediction` extra are not installed."""
