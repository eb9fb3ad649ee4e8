"""Checks the options that only some problems take, and finds the nodes that options name."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from greedyq.problems.base import ROUTE_OPTIONS, SPECIFIC_OPTIONS, Instance, Problem, Route
from greedyq.problems.errors import InfeasibleError, InputError, quoted
from greedyq.problems.formats import either
from greedyq.problems.kernels.arrays import indices
from greedyq.problems.reduction import Fixed
from greedyq.problems.registry import PROBLEMS
from greedyq.problems.source import Label, Source
from greedyq.service.schemas.requests import InstanceOptions


def refuse_foreign_options(problem: Problem[Any], options: InstanceOptions) -> None:
    """Raise InputError for an option that would have no effect. Those of a `Route` are left to the problem."""
    for name in SPECIFIC_OPTIONS:
        value = getattr(options, name, None)
        if name not in (*ROUTE_OPTIONS, *problem.options) and value is not None and value is not False:
            takers = [other.name for other in PROBLEMS.values() if name in other.options]
            raise InputError(f"`{name}` is an option of {either(takers)}, not of {problem.name}")
    if getattr(options, "explain", False) and (options.include or options.exclude):
        raise InputError("`explain` shows a construction from nothing, so it cannot go with `include` or `exclude`")


def named_nodes(options: InstanceOptions) -> Iterator[Label]:
    """Every label that the options give."""
    yield from (label for label in (options.start, options.end) if label is not None)
    for name in ("visit", "include", "exclude", "solution", "initial_solution"):
        yield from getattr(options, name, None) or ()


def route_of(source: Source, options: InstanceOptions) -> Route:
    start, end = (
        None if label is None else _known_nodes(source, field, [label])[0]
        for field, label in (("start", options.start), ("end", options.end))
    )
    visit = None if options.visit is None else _known_nodes(source, "visit", options.visit)
    return Route(start, end, options.closed, visit)


def fixed_of(problem: Problem[Any], instance: Instance, source: Source, options: InstanceOptions) -> Fixed | None:
    """Return `include` and `exclude` as nodes, or None if both are empty. Raise InputError if they cannot be met."""
    if not options.include and not options.exclude:
        return None
    lists = {"include": options.include or (), "exclude": options.exclude or ()}
    fixed = Fixed(*(np.unique(indices(_known_nodes(source, name, labels))) for name, labels in lists.items()))
    if len(both := np.intersect1d(*fixed)):
        raise InputError(f"{quoted(source.label(both[0]))} is in both `include` and `exclude`")
    try:
        problem.check_fixed(instance, fixed)
    except InfeasibleError as error:
        cause = "exclude: with all but these chosen," if problem.sense == "min" else "include:"
        raise InputError(f"{cause} {in_labels(error, source)}") from error
    return fixed


def in_labels(error: InfeasibleError, source: Source) -> str:
    """The error's message, with the user's own names for its nodes."""
    return error.template.format(*(quoted(source.label(node)) for node in error.nodes))


def _known_nodes(source: Source, field: str, labels: Sequence[Label]) -> tuple[int, ...]:
    if None in (nodes := nodes_of(source, labels)):
        unknown, noun = labels[nodes.index(None)], "node" if source.members is None else "set"
        raise InputError(f"{field}: {quoted(unknown)} is not a {noun}; labels are like {quoted(source.label(0))}")
    return tuple(node for node in nodes if node is not None)


def nodes_of(source: Source, labels: Sequence[Label]) -> list[int | None]:
    """Return the node index of each label, or None for an unknown label.

    A query string cannot tell 7 from "7", so a label with no exact match is matched by its text. Nor does it
    matter if a whole number is spelled 7.0.
    """
    position: dict[Label, int] = {label: node for node, label in enumerate(source.labels.tolist())}
    if any(label not in position for label in labels):
        by_text = {str(label): node for label, node in position.items()}
        return [
            position.get(label, by_text.get(str(label), by_text.get(str(label).removesuffix(".0")))) for label in labels
        ]
    return [position[label] for label in labels]
