"""The flags of `greedyq solve` for the options that each problem declares."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from greedyq.problems.schema import OwnOption, own_options
from greedyq.service.cli.common import fail
from greedyq.service.schemas.terminal import printable

_TYPES = {"integer": int, "number": float}
_HINTS = {"list": " Separate them by commas, or give @FILE with one on each line.", "json": " Give JSON, or @FILE."}


def added(command: Callable[..., None]) -> Callable[..., None]:
    """Put the flags in place of the command's `**flags`."""
    signature = inspect.signature(command)
    *parameters, _ = signature.parameters.values()
    parameters += [_parameter(name, option) for name, option in own_options().items()]
    command.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    return command


def as_options(flags: dict[str, Any]) -> dict[str, Any]:
    return {name: _value(name, own_options()[name], given) for name, given in flags.items()}


def text_of_file(flag: str, given: str) -> str:
    """Read the file that a flag names as @FILE."""
    try:
        return Path(given[1:]).read_text("utf-8-sig")
    except (OSError, UnicodeDecodeError) as error:
        fail(printable(f"{flag}: {error}"))


def _flag(name: str) -> str:
    return own_options()[name].control.flag or f"--{name.replace('_', '-')}"


def _parameter(name: str, option: OwnOption) -> inspect.Parameter:
    kind: Any = _TYPES.get(option.kind, str) | None
    description = option.description + _HINTS.get(option.kind, "")
    if option.kind == "flag":
        kind = bool
        description = f"Sets `{name}` to {not option.control.usual}. {description}"
    flag = typer.Option(_flag(name), help=description, rich_help_panel="Options of some problems")
    default = False if option.kind == "flag" else None
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[kind, flag])


def _value(name: str, option: OwnOption, given: Any) -> Any:
    if option.kind == "flag":
        return not option.control.usual if given else None
    if option.kind not in _HINTS or given is None or not given.startswith("@"):
        return given
    text = text_of_file(_flag(name), given)
    return [line.strip() for line in text.splitlines() if line.strip()] if option.kind == "list" else text
