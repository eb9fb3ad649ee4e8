"""The instance of the problems that divide a graph into groups, and the constraints that they share."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from greedyq.problems.errors import InfeasibleError
from greedyq.problems.graph import Graph
from greedyq.problems.kernels.arrays import Flags, Indices, Reals, exact_sum, indices, reals
from greedyq.problems.kernels.heap import heap_of, pop, update
from greedyq.problems.kernels.jit import kernel

_ROUNDING = 1e-12  # by this share, a sum of fractional weights may be over `max_size`
_PACKING_STEPS = 200_000  # that backtracking may take, besides one for each node


@dataclass(frozen=True)
class Grouping(Graph):
    """A solution holds each node's group, as a number below `size`. Queued jobs store these field names."""

    fixed: Indices  # [nodes]: an index into `names`, or -1
    names: list[Any]  # of the groups that nodes are fixed to
    groups: int | None = None  # the most groups
    max_size: float | None = None  # the most node weight in a group
    resolution: float = 1.0  # of modularity

    @classmethod
    def on(cls, graph: Graph, **fields: Any) -> "Grouping":
        """Unless `fields` says otherwise, no node is fixed."""
        free: dict[str, Any] = {"fixed": np.full(graph.size, -1, np.int32), "names": []}
        return cls(graph.edges, graph.weights, graph.node_weights, **free | fields)

    @cached_property
    def capacity(self) -> float:
        """`max_size` for a solver. It leaves room for rounding error, and `check` leaves as much again."""
        if self.max_size is None:
            return math.inf
        if (self.node_weights == np.rint(self.node_weights)).all():
            return float(math.floor(self.max_size))
        return self.max_size * (1 + _ROUNDING)

    @cached_property
    def units(self) -> Indices:
        """Number the nodes so that those fixed to a name share its index, and each other has a number of its own."""
        free = self.fixed < 0
        return indices(np.where(free, len(self.names) - 1 + np.cumsum(free), self.fixed))

    @cached_property
    def unit_weights(self) -> Reals:
        return reals(np.bincount(self.units, self.node_weights))

    @cached_property
    def packing(self) -> Indices | None:
        """A solution that ignores the edges, or None if none was found. It uses all `groups` if it can."""
        if self.groups is None:
            return self.units
        pinned = len(self.names)
        order = indices(pinned + np.argsort(-self.unit_weights[pinned:], kind="stable"))
        loads = np.zeros(min(self.groups, len(self.unit_weights)))
        loads[:pinned] = self.unit_weights[:pinned]
        labels = _to_the_lightest(self.unit_weights, order, loads.copy())
        if np.bincount(labels, self.unit_weights).max() > self.capacity:
            if (placed := _first_fit(self.unit_weights[order], loads, self.capacity)) is None:
                return None
            labels[order] = placed
        return labels[self.units]

    def between(self, solution: Indices) -> Flags:
        """Flag the edges that join two groups."""
        ends = solution.take(self.edges)
        return ends[:, 0] != ends[:, 1]

    def cut(self, solution: Indices) -> float:
        return exact_sum(self.weights * self.between(solution))

    def check(self, solution: Indices) -> int:
        """Return the number of groups, or raise InfeasibleError if the solution breaks a limit or ignores `fixed`."""
        if len(solution) != self.size or not 0 <= solution.min() <= solution.max() < self.size:
            raise InfeasibleError("the solution does not give each node a group")
        count = int(np.count_nonzero(np.bincount(solution)))
        if self.groups is not None and count > self.groups:
            raise InfeasibleError(f"there are {count:,} groups, but at most {self.groups:,} are allowed")
        if self.max_size is not None:
            loads = np.bincount(solution, self.node_weights)
            if loads.max() > self.capacity + min(self.max_size * _ROUNDING, 0.5):
                message = f"the group of {{}} weighs {loads.max():,.10g}, over the limit of {self.max_size:,.10g}"
                raise InfeasibleError(message, int((solution == loads.argmax()).argmax()))
        if self.names:
            self._check_fixed(solution)
        return count

    def leaders(self) -> Indices:
        """For each name, the first node that is fixed to it."""
        nodes = np.flatnonzero(self.fixed >= 0)
        return indices(nodes[np.unique(self.fixed[nodes], return_index=True)[1]])

    def _check_fixed(self, solution: Indices) -> None:
        leaders = self.leaders()
        strays = (self.fixed >= 0) & (solution != solution[leaders[self.fixed]])
        if strays.any():
            stray = int(strays.argmax())
            raise InfeasibleError("{} and {} are fixed to one group, but are apart", leaders[self.fixed[stray]], stray)
        ranked = leaders[np.argsort(solution[leaders], kind="stable")]
        if len(shared := np.flatnonzero(np.diff(solution[ranked]) == 0)):
            pair = ranked[shared[0] : shared[0] + 2]
            raise InfeasibleError("{} and {} are fixed to different groups, but are together", *pair)


@kernel
def _to_the_lightest(weights: Reals, order: Indices, loads: Reals) -> Indices:
    """Put each item of `order` in turn into the lightest group. Any other item is in the group of its own number."""
    labels = np.arange(len(weights)).astype(np.int32)
    lightest = heap_of(loads)
    for item in order:
        labels[item] = group = pop(lightest)
        loads[group] += weights[item]
        update(lightest, group, loads[group])
    return labels


def _first_fit(weights: Reals, loads: Reals, capacity: float) -> list[int] | None:
    """Put each item into the first group with room, and backtrack where there is none."""
    placed: list[int] = []
    loads_before: list[float] = []
    first = 0
    for _ in range(len(weights) + _PACKING_STEPS):
        if len(placed) == len(weights):
            return placed
        fits = first + np.flatnonzero(loads[first:] + weights[len(placed)] <= capacity)
        # A group that is as full as one that was tried before it can do no better.
        group = next((int(one) for one in fits if not first or loads[one] not in loads[:first]), None)
        if group is not None:
            placed.append(group)
            loads_before.append(loads[group])
            loads[group] += weights[len(placed) - 1]
            first = 0
        elif placed:
            loads[placed[-1]] = loads_before.pop()
            first = placed.pop() + 1
        else:
            break
    return None
