"""Puts a solution in the user's labels, with its details, as it is stored and shown."""

from collections.abc import Collection
from functools import cached_property
from typing import Any

from greedyq.problems.answers import Names
from greedyq.problems.base import Instance, Problem
from greedyq.problems.kernels.arrays import Indices, indices
from greedyq.problems.source import Label
from greedyq.service.jobs.records import Solution
from greedyq.solvers.results import Scored


class Lister:
    def __init__(self, problem: Problem[Any], instance: Instance, names: Names) -> None:
        self._problem = problem
        self._instance = instance
        self._names = names

    def stored(self, scored: Scored, wanted: Collection[str]) -> Solution:
        """`wanted` names the details to compute. With "solution" among them, the problem may reorder the listing."""
        kind = self._problem.answer_kind
        details = self.details(scored.solution, wanted)
        listing = details.pop("solution") if "solution" in details else kind.present(scored.solution, self._names)
        array = None if kind.is_reversible else scored.solution.tolist()
        return Solution.model_construct(objective=scored.objective, nodes=listing, details=details, array=array)

    def details(self, solution: Indices, wanted: Collection[str]) -> dict[str, Any]:
        offered = self._problem.details(self._instance, solution, self._names)
        found = {name: compute() for name, compute in offered.items() if name in wanted}
        return {name: value for name, value in found.items() if value is not None}

    def array(self, stored: Solution) -> Indices:
        """The solution that `stored` was made from."""
        if stored.array is not None:
            return indices(stored.array)
        return self._problem.answer_kind.read(
            self._instance, stored.nodes, lambda labels: indices([self._node_of[label] for label in labels])
        )

    @cached_property
    def _node_of(self) -> dict[Label, int]:
        return {label: node for node, label in enumerate(self._names.labels.tolist())}
