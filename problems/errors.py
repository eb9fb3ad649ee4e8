"""The errors for an invalid input and for an infeasible solution, and the warning about an input."""

import sys
import traceback
import warnings
from collections.abc import Iterable
from itertools import takewhile


class InputError(ValueError):
    """The input is invalid. The message names the cause, and the line or field."""


class TooLargeError(InputError):
    """The input has more bytes than a limit allows."""


class AmbiguousError(InputError):
    """The input fits two readings. The message says which options choose between them."""


class InputWarning(UserWarning):
    """Something to check about how an input was read. It is one of a job's `warnings`."""


def warn_caller(messages: Iterable[str]) -> None:
    """Raise each message as an `InputWarning`, at the line that called into this package."""
    modules = (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_stack(sys._getframe()))
    depth = sum(1 for _ in takewhile(lambda module: module.startswith(("greedyq.", "dimod.")), modules))
    for message in messages:
        warnings.warn(message, InputWarning, stacklevel=depth + 1)


class InfeasibleError(ValueError):
    """A solution violates a constraint.

    `template` has a `{}` for each of `nodes`, so that a caller can fill in the user's labels instead of the indices.
    """

    def __init__(self, template: str, *nodes: int) -> None:
        super().__init__(template.format(*nodes))
        self.template, self.nodes = template, nodes


def quoted(value: object) -> str:
    """Quote a user's value for a message, on one line of at most 60 characters."""
    text = repr(value)
    return text if len(text) <= 60 else f"{text[:57]}..."
