"""The options of `greedyq.solve`. Its signature has the common ones, and each problem declares its own."""

import inspect
import textwrap
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, TypeVar

from greedyq.problems.errors import InputError
from greedyq.problems.schema import own_options

Function = TypeVar("Function", bound=Callable[..., Any])

_REST = "        **options:"  # the entry in the help before which the problems' options go


def with_own_options(function: Function) -> Function:
    """Add the problems' options to a function's signature and help."""
    entries = [
        textwrap.fill(f"{name}: {option.description}", 120, initial_indent=8 * " ", subsequent_indent=12 * " ")
        for name, option in own_options().items()
    ]
    function.__doc__ = (function.__doc__ or "").replace(_REST, "\n".join([*entries, _REST]))
    keywords = [inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None) for name in own_options()]
    return _with_keywords(function, keywords)


def with_keywords_of(other: Callable[..., Any]) -> Callable[[Function], Function]:
    """Add the keywords of `other` to a function's signature."""
    return lambda function: _with_keywords(function, _keywords(other).values())


def check_names(options: Iterable[str], function: Callable[..., Any]) -> None:
    for name in options:
        if name not in _keywords(function):
            raise InputError(f"{name}: unknown option")


@cache
def _keywords(function: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    return {name: one for name, one in inspect.signature(function).parameters.items() if one.kind is one.KEYWORD_ONLY}


def _with_keywords(function: Function, keywords: Iterable[inspect.Parameter]) -> Function:
    """Declare the keywords before the function's last parameter, which takes them."""
    signature = inspect.signature(function)
    *parameters, rest = signature.parameters.values()
    function.__signature__ = signature.replace(parameters=[*parameters, *keywords, rest])  # type: ignore[attr-defined]
    return function
