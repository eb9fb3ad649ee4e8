"""Builds a problem's instance from what was read and from the request's options."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from greedyq.problems.base import Instance, Problem
from greedyq.problems.common.isolated_nodes import drop_isolated_nodes
from greedyq.problems.errors import InfeasibleError, InputError, quoted
from greedyq.problems.kernels.arrays import Indices, indices
from greedyq.problems.limits import Limits
from greedyq.problems.reduction import Fixed
from greedyq.problems.source import Label, Source

if TYPE_CHECKING:
    from greedyq.problems.schema import Options


class Built(NamedTuple):
    instance: Instance  # or its `Draft`
    fixed: Fixed | None
    dropped: int  # isolated nodes that the input declares, and that the instance lacks


def build(problem: Problem[Any], source: Source, options: "Options", limits: Limits, listed: Iterable[Label]) -> Built:
    """`listed` holds the labels of any solution that came with the request, so that their nodes are not dropped."""
    dropped = drop_isolated_nodes(problem, source, [*options.named_nodes(), *listed], options.most_chosen())
    instance = problem.build_instance(source, options, limits)
    has_all_nodes = source.kept is None
    return Built(instance, _fixed(problem, instance, source, options), dropped if has_all_nodes else 0)


def _fixed(problem: Problem[Any], instance: Instance, source: Source, options: "Options") -> Fixed | None:
    """Raises InputError if no solution obeys `include` and `exclude`."""
    if not (lists := options.fixed_labels()):
        return None
    fixed = Fixed(**{name: np.unique(known_nodes(source, name, labels)) for name, labels in lists.items()})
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


def known_nodes(source: Source, option: str | None, labels: Sequence[Label]) -> Indices:
    """Return the node of each label, or raise InputError with the name of any option that gave them."""
    nodes = find_nodes(source, labels)
    if (nodes >= 0).all():
        return nodes
    label = quoted(labels[int(nodes.argmin())])
    if option is None:
        raise InputError(f"{label} is not a node")
    noun = "node" if source.members is None else "set"
    raise InputError(f"{option}: {label} is not a {noun}; labels are like {quoted(source.label(0))}")


def find_nodes(source: Source, labels: Sequence[Label]) -> Indices:
    """Return the node of each label, or -1 if it has none.

    A query string cannot tell 7 from "7", so a label with no exact match is matched by its text. Nor does it
    matter if a whole number is spelled 7.0.
    """
    position: dict[Label, int] = {label: node for node, label in enumerate(source.labels.tolist())}
    if missing := [label for label in labels if label not in position]:
        by_text = {str(label): node for label, node in position.items()}
        for label in missing:
            position[label] = by_text.get(str(label), by_text.get(str(label).removesuffix(".0"), -1))
    return indices([position[label] for label in labels])
