"""The kinds of answer. A solver's solution is always one integer array, and its kind says what the array means."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import Any, ClassVar

import numpy as np

from greedyq.problems.errors import InfeasibleError, InputError
from greedyq.problems.kernels.arrays import Flags, Indices, indices
from greedyq.problems.source import Label, Labels, Source

NodesOf = Callable[[Sequence[Label]], Indices]  # finds the node of each label, or raises InputError


class Names:
    """The user's labels: of the nodes, and then of `Source.others`."""

    def __init__(self, labels: Labels, others: Labels) -> None:
        self.labels = labels
        self.others = others

    def of(self, nodes: Indices) -> list[Label]:
        """Indices from the number of nodes upwards refer to `others`."""
        return self._all[nodes].tolist()

    @cached_property
    def _all(self) -> Labels:
        return np.concatenate([self.labels, self.others]) if len(self.others) else self.labels


class AnswerKind(ABC):
    """Converts between a solution's array and its *listing*, which is the `solution` that a user sends and sees."""

    is_nested: ClassVar[bool] = False  # whether a listing holds lists of labels, instead of labels
    is_ordered: ClassVar[bool] = False  # whether the labels are stops, in visiting order
    is_reversible: ClassVar[bool] = True  # whether `read` gives back all that `present` was given

    @abstractmethod
    def read(self, instance: Any, listing: list[Any], nodes_of: NodesOf) -> Indices:
        """Raise InputError or InfeasibleError if the listing does not have this kind's form."""

    def read_start(self, instance: Any, listing: list[Any], nodes_of: NodesOf, source: Source) -> Indices:
        """As `read`, for an `initial_solution`. A kind may mend it, and say so in `source.warnings`."""
        return self.read(instance, listing, nodes_of)

    def left_out(self, details: dict[str, Any]) -> list[Label]:
        """The labels that an answer with these details should have had, but lacks."""
        return []

    @abstractmethod
    def present(self, solution: Indices, names: Names) -> list[Any]: ...

    @abstractmethod
    def canonical(self, instance: Any, solution: Indices) -> Indices | Flags:
        """Return an array that is equal for two solutions exactly if a user would call them the same answer."""

    @abstractmethod
    def columns(self, listing: list[Any]) -> dict[str, list[Any]]:
        """The listing as a table with a row for each label, which is in the column "node"."""


class Subset(AnswerKind):
    """The array holds the chosen nodes."""

    def read(self, instance: Any, listing: list[Any], nodes_of: NodesOf) -> Indices:
        if list in map(type, listing):
            raise InputError("it must be a list of labels, and not of lists")
        return nodes_of(listing)

    def present(self, solution: Indices, names: Names) -> list[Label]:
        return names.of(solution)

    def canonical(self, instance: Any, solution: Indices) -> Indices | Flags:
        return membership(instance.size, solution)

    def columns(self, listing: list[Label]) -> dict[str, list[Any]]:
        return {"node": listing}


class Tour(Subset):
    """The array holds every node, in visiting order. The instance says whether it is `closed` and `symmetric`."""

    is_ordered = True

    def canonical(self, instance: Any, solution: Indices) -> Indices:
        """Rotate a round trip to begin at node 0. If the costs are symmetric, also choose one of the two directions."""
        forward, backward = solution, solution[::-1]
        if instance.closed:
            forward, backward = (np.roll(tour, -int(tour.argmin())) for tour in (forward, backward))
        return backward if instance.symmetric and backward[:2].tolist() < forward[:2].tolist() else forward

    def columns(self, listing: list[Label]) -> dict[str, list[Any]]:
        return {"stop": list(range(1, len(listing) + 1)), "node": listing}


class Groups(AnswerKind):
    """The array holds each node's group, as a number from 0. The listing has the largest group first."""

    is_nested = True

    def read(self, instance: Any, listing: list[Any], nodes_of: NodesOf) -> Indices:
        groups = [group for group in _inner_lists(listing, "group") if group]
        nodes = nodes_of(list(chain(*groups)))
        if not (is_listed := membership(instance.size, nodes)).all():
            raise InfeasibleError("{} is in no group", int(is_listed.argmin()))
        solution = np.empty(instance.size, np.int32)
        solution[nodes] = np.repeat(np.arange(len(groups)), list(map(len, groups)))
        return solution

    def present(self, solution: Indices, names: Names) -> list[list[Label]]:
        ranks = self.canonical(None, solution)
        labels = names.of(indices(np.argsort(ranks, kind="stable")))
        ends = np.bincount(ranks).cumsum().tolist()
        return [labels[start:end] for start, end in zip([0, *ends], ends, strict=False)]

    def canonical(self, instance: Any, solution: Indices) -> Indices:
        """Number the groups as the listing orders them: by size, and then by their first nodes."""
        _, first_nodes, groups, sizes = np.unique(solution, return_index=True, return_inverse=True, return_counts=True)
        return indices(np.argsort(np.lexsort((first_nodes, -sizes)))[groups])

    def columns(self, listing: list[list[Label]]) -> dict[str, list[Any]]:
        return {"node": list(chain(*listing)), "group": _list_numbers(listing)}


class Routes(AnswerKind):
    """In the array, an entry `-1 - v` opens a route of vehicle `v`, and the nodes after it are its stops in order.

    A listing names no vehicles, so `read` gives route `v` to vehicle `v`. Override it to choose them otherwise.
    """

    is_nested = True
    is_ordered = True
    is_reversible = False

    @staticmethod
    def split(solution: Indices) -> list[Indices]:
        """The routes that have stops, each with its opening entry."""
        return [route for route in np.split(solution, np.flatnonzero(solution < 0)) if len(route) > 1]

    def read(self, instance: Any, listing: list[Any], nodes_of: NodesOf) -> Indices:
        routes = _inner_lists(listing, "route")
        starts = np.cumsum([0, *map(len, routes)])[:-1]
        return indices(np.insert(nodes_of(list(chain(*routes))), starts, -1 - np.arange(len(routes))))

    def present(self, solution: Indices, names: Names) -> list[list[Label]]:
        return [names.of(route[1:]) for route in self.split(solution)]

    def canonical(self, instance: Any, solution: Indices) -> Indices:
        """Neither the order of the routes nor their vehicles count."""
        routes = sorted(route[1:].tolist() for route in self.split(solution))
        return indices([entry for stops in routes for entry in (-1, *stops)])

    def columns(self, listing: list[list[Label]]) -> dict[str, list[Any]]:
        stops = [number for route in listing for number in range(1, len(route) + 1)]
        return {"route": _list_numbers(listing), "stop": stops, "node": list(chain(*listing))}


def labels_in(listing: list[Any]) -> Iterator[Label]:
    """Every label of a listing of any kind, in order."""
    for entry in listing:
        if isinstance(entry, list):
            yield from entry
        else:
            yield entry


def _inner_lists(listing: list[Any], noun: str) -> list[list[Label]]:
    if not all(isinstance(entry, list) for entry in listing):
        raise InputError(f"it must be a list of {noun}s, each a list of labels")
    return listing


def _list_numbers(listing: list[list[Label]]) -> list[int]:
    """For each label, the number of the list that holds it, from 1."""
    return [number for number, labels in enumerate(listing, 1) for _ in labels]


def membership(size: int, solution: Indices) -> Flags:
    """Return a [size] mask of the solution's nodes. Raise InfeasibleError if one is repeated or out of range."""
    if len(solution) and not 0 <= solution.min() <= solution.max() < size:
        raise InfeasibleError("the solution names a node that does not exist")
    counts = np.bincount(solution, minlength=size)
    if counts.max(initial=0) > 1:
        raise InfeasibleError("the solution repeats {}", int(counts.argmax()))
    return counts > 0


def toggled(chosen: Flags, nodes: object) -> Indices:
    """Return the nodes of the mask `chosen`, after adding each of `nodes` that it lacks and dropping the others."""
    changed = chosen.copy()
    changed[indices(nodes)] ^= True
    return indices(np.flatnonzero(changed))
