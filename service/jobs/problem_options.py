"""Which options each problem takes, and the check of a request's options against them."""

from typing import Any, TypeVar

from greedyq.problems.base import Problem
from greedyq.problems.errors import InputError, quoted
from greedyq.problems.formats import either
from greedyq.problems.limits import Limits
from greedyq.problems.readers import json_values
from greedyq.problems.registry import PROBLEMS, TRAINED
from greedyq.problems.schema import Options, own_options
from greedyq.service.schemas.requests import InstanceOptions, SolveOptions, is_list
from greedyq.service.schemas.validation import validated
from greedyq.solvers.registry import TOOLKITS

Common = TypeVar("Common", bound=InstanceOptions)


def option_names(problem: Problem[Any]) -> list[str]:
    """The problem's own options, and then the common ones that can have an effect on it."""
    toolkit = TOOLKITS[problem.name]
    applies = {
        "problem": False,
        "model": (problem.target or problem.name) in TRAINED or toolkit.takes_rule,
        "explain": problem.name in TRAINED,
        "stop_gap": toolkit.bounds is not None,
    }
    common = [name for name in SolveOptions.model_fields if applies.get(name, True)]
    return [*problem.formats.load("options").model_fields, *common]


def checked_options(given: dict[str, Any], model: type[Common], strict: bool) -> tuple[Common, Options]:
    """Validate a request's options. Returns the common ones, and those of its problem."""
    common = validated(model, {name: value for name, value in given.items() if name not in own_options()}, strict)
    if (problem := PROBLEMS.get(common.problem)) is None:
        raise InputError(f"problem: {quoted(common.problem)} is not one of {', '.join(PROBLEMS)}")
    own = {name: value for name, value in given.items() if name in own_options() and value is not None}
    in_use = [*own, *common.model_dump(include=set(SolveOptions.model_fields) - {"problem"}, exclude_defaults=True)]
    taken = option_names(problem)
    for name in in_use:
        if name not in taken:
            takers = [other.name for other in PROBLEMS.values() if name in option_names(other)]
            raise InputError(f"`{name}` is an option of {either(takers)}, not of {problem.name}")
    own_model = problem.formats.load("options")
    for name, field in own_model.model_fields.items():
        if field.is_required() and name not in own:
            raise InputError(f"{name}: {problem.name} needs one. {field.description}")
    return common, validated(own_model, own, strict)


def from_text(name: str, text: str, limits: Limits) -> Any:
    """Parse an option from a query string or a form. A list is JSON, or has its items on lines or between commas."""
    is_json = name in own_options() and own_options()[name].kind == "json"
    stripped = text.strip()
    if (is_json and stripped.startswith(("[", "{"))) or (is_list(name) and stripped.startswith("[")):
        return json_values.load(stripped.encode(), limits)
    if is_list(name):
        return [item.strip() for item in stripped.split("\n" if "\n" in stripped else ",") if item.strip()]
    return text
