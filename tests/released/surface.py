"""Describes the installed greedyq's public interface as JSON values, so that two releases can be compared."""

import inspect
import typing

import typer
from prometheus_client.parser import text_string_to_metric_families
from pydantic import BaseModel

import greedyq
from greedyq.service.cli.commands import app

PROSE = "description", "summary", "examples", "version"


def library():
    """The exported functions with their parameters, and the exported classes with their members."""
    return {name: _describe(getattr(greedyq, name)) for name in greedyq.__all__}


def _describe(value):
    if not inspect.isclass(value):
        return _parameters(value) if inspect.isfunction(value) else {}
    ours = [base for base in value.__mro__ if base.__module__.startswith("greedyq")]
    members = {
        name: _describe(member)
        for base in ours
        for name, member in vars(base).items()
        if name in ("__init__", "__enter__", "_repr_html_") or not name.startswith(("_", "model_"))
    }
    if issubclass(value, BaseModel):
        members |= {name: {} for name in value.model_fields}
    return members | {"bases": [base.__name__ for base in value.__mro__ if base not in ours]}


def _parameters(function):
    """`**options: Unpack[Options]` counts as one keyword for each option."""
    found = {}
    for position, (name, parameter) in enumerate(inspect.signature(function).parameters.items()):
        if typing.get_origin(parameter.annotation) is typing.Unpack:
            found |= {
                option: {"required": False} for option in typing.get_args(parameter.annotation)[0].__annotations__
            }
        elif parameter.kind is parameter.KEYWORD_ONLY:
            found[name] = {"required": parameter.default is parameter.empty}
        elif parameter.kind is parameter.POSITIONAL_OR_KEYWORD:
            default = {} if parameter.default is parameter.empty else {"default": parameter.default}
            found[name] = {"position": position, "required": not default, **default}
    return found


def commands(command=None, path="greedyq"):
    """Each command's arguments and flags, with their environment variables and defaults."""
    command = command or typer.main.get_command(app)
    found = {
        f"{path} {flag}": {"env": one.envvar, "required": one.required, "default": str(one.default)}
        for one in command.params
        for flag in one.opts
    }
    for name, subcommand in getattr(command, "commands", {}).items():
        found |= commands(subcommand, f"{path} {name}")
    return found


def http(client):
    """The routes, schemas, solvers and metrics of the server behind an httpx client."""
    spec = _without_prose(client.get("/openapi.json").json())
    found = {f"{method} {path}": route for path, routes in spec["paths"].items() for method, route in routes.items()}
    found |= {f"schema {name}": schema for name, schema in spec["components"]["schemas"].items()}
    for solver in client.get("/v1/solvers").json()["solvers"]:
        found[f"solver {solver['problem']} {solver['name']}"] = {"default": solver["default"]}
    for family in text_string_to_metric_families(client.get("/metrics").text):
        found[f"metric {family.name}"] = {"type": family.type, "labels": sorted(family.samples[0].labels)}
    return found


def _without_prose(value, inside_properties=False):
    if isinstance(value, dict):
        kept = (key for key in value if inside_properties or key not in PROSE)
        return {key: _without_prose(value[key], key == "properties") for key in kept}
    return list(map(_without_prose, value)) if isinstance(value, list) else value


def lacking(released, current, path=""):
    """The paths of whatever `released` has and `current` does not. Additions are allowed, and so is a new order."""
    if isinstance(released, dict) and isinstance(current, dict):
        gone = [f"{path}/{key}" for key in released if key not in current]
        kept = (key for key in released if key in current)
        return gone + [found for key in kept for found in lacking(released[key], current[key], f"{path}/{key}")]
    if isinstance(released, list) and isinstance(current, list):
        return [f"{path}/{item}" for item in released if all(lacking(item, other) for other in current)]
    return [] if released == current else [f"{path}: {released!r} became {current!r}"]
