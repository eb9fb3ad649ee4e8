"""A set cover instance, and its bipartite graph."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from greedyq.problems.graph import Graph
from greedyq.problems.kernels.arrays import Flags, Indices, Reals, indices, reals


@dataclass(frozen=True)
class Sets:
    """Sets with costs. The sets are the instance's nodes, since they are what a solution lists.

    Every element is in at least one set, and no pair is listed twice. Stored jobs depend on these field names.
    """

    members: Indices  # [pairs, 2]: a set and one of its elements, each numbered from 0
    costs: Reals  # [sets]
    element_count: int

    @classmethod
    def of(cls, members: object, costs: object) -> "Sets":
        """Build an instance from [set, element] pairs. Drops repeats, and renumbers the elements from 0 in order."""
        sets, elements = indices(members).reshape(-1, 2).T
        present = np.bincount(elements) > 0
        count = int(present.sum())
        keys = np.sort(sets.astype(np.int64) * count + (present.cumsum() - 1)[elements])
        keys = keys[np.diff(keys, prepend=-1) > 0]
        return cls(indices(np.column_stack(np.divmod(keys, max(count, 1)))), reals(costs), count)

    @property
    def size(self) -> int:
        return len(self.costs)

    @property
    def edge_count(self) -> int:
        return len(self.members)

    def traits(self) -> dict[str, float]:
        return {"nodes": self.size, "mean_set_size": self.edge_count / self.size}

    def times_covered(self, chosen: Flags) -> Indices:
        """For each element, the number of chosen sets that contain it."""
        return indices(np.bincount(self.members[chosen[self.members[:, 0]], 1], minlength=self.element_count))

    def cheapest_by_element(self) -> Reals:
        """For each element, the cost of the cheapest set that contains it."""
        cheapest = np.full(self.element_count, np.inf)
        np.minimum.at(cheapest, self.members[:, 1], self.costs[self.members[:, 0]])
        return cheapest

    @cached_property
    def graph(self) -> Graph:
        """The bipartite graph. Set i is node i, and element j is node `size + j`."""
        return Graph.of(self.size + self.element_count, self.members + indices([0, self.size]))
