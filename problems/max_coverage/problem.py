"""Maximum coverage: within a budget, choose the sets that cover the most value, or the nodes that touch most edges."""

from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from numpy.random import Generator

from greedyq.problems.answers import Names, membership, toggled
from greedyq.problems.base import AnswerSize, Layout, LazyDetails, Moves, Problem, TimeEstimate
from greedyq.problems.common.covers import covered_by, with_covered_by
from greedyq.problems.common.drawing import of_graph
from greedyq.problems.common.edge_rules import simple_edges
from greedyq.problems.common.knapsack import NUMBER_BYTES, priced
from greedyq.problems.errors import InputError, quoted
from greedyq.problems.formats import wrong_problem
from greedyq.problems.graph import Graph
from greedyq.problems.kernels.arrays import Indices, exact_sum, indices
from greedyq.problems.limits import Limits
from greedyq.problems.max_coverage import FORMATS
from greedyq.problems.max_coverage.coverage import Coverage
from greedyq.problems.reduction import Fixed, Reduction, restriction
from greedyq.problems.source import Source

if TYPE_CHECKING:
    from greedyq.problems.common.schema import BudgetOptions

_SETUP_SECONDS_PER_ITEM = 5e-8  # an item is a set, an element or a pair of them


class MaxCoverage(Problem[Coverage]):
    name = "max_coverage"
    question = "Within a budget, which sets cover the most elements, or which nodes touch the most edges?"
    answer = "The chosen sets or nodes, in order of gain."
    sense = "max"
    instance_type = Coverage
    ignores_isolated_nodes = True
    formats = FORMATS
    example: ClassVar = {"graph": {"sets": {"a": [1, 2, 3], "b": [3, 4], "c": [4, 5]}, "values": {"5": 2}}, "budget": 2}

    def build_instance(self, source: Source, options: "BudgetOptions", limits: Limits) -> Coverage:
        if source.edges is not None:
            return self._of_graph(source, options.budget)
        if source.members is None:
            raise InputError(wrong_problem(self.name, self.formats, source.kind))
        count = len(source.elements)
        values = np.ones(count) if source.values is None else source.values
        if values.min(initial=0) < 0:
            raise InputError(f"the element {quoted(source.elements.item(int(values.argmin())))} has a negative value")
        keys = np.sort(source.members[:, 0].astype(np.int64) * count + source.members[:, 1])
        members = indices(np.column_stack(np.divmod(keys[np.diff(keys, prepend=-1) > 0], max(count, 1))))
        if repeats := len(source.members) - len(members):
            source.warnings.append(f"Elements repeated within a set ({repeats:,}) count once.")
        if len(alone := np.flatnonzero(np.bincount(members[:, 1], minlength=count) == 0)):
            first = quoted(source.elements.item(alone[0]))
            source.warnings.append(f"Some elements ({len(alone):,}, such as {first}) are in no set.")
        return Coverage(*priced(source, options.budget), members, values)

    def _of_graph(self, source: Source, budget: float) -> Coverage:
        edges, weights = simple_edges(source, self.name, np.add, "add up", "are covered by their own node", True)
        if weights.min(initial=0) < 0:
            one, other = (quoted(source.label(node)) for node in edges[weights.argmin()])
            raise InputError(f"the edge from {one} to {other} has a negative weight")
        numbers, proper = np.arange(len(edges)), edges[:, 0] != edges[:, 1]
        members = np.column_stack([np.append(edges[:, 0], edges[proper, 1]), np.append(numbers, numbers[proper])])
        return Coverage(*priced(source, budget), indices(members), weights, indices(edges))

    def objective(self, instance: Coverage, solution: Indices) -> float:
        chosen = membership(instance.size, solution)
        instance.check_budget(solution)
        return exact_sum(instance.values[instance.times_covered(chosen) > 0])

    def reduce(self, instance: Coverage, fixed: Fixed | None) -> Reduction:
        """What the included sets cover is worth nothing more."""
        assert fixed is not None
        taken, barred = fixed.masks(instance.size)
        covered = instance.times_covered(taken) > 0
        left = replace(instance.without(fixed), values=instance.values * ~covered)
        return restriction(self.name, left, taken, ~taken & ~barred, instance.values[covered])

    def details(self, instance: Coverage, solution: Indices, names: Names) -> LazyDetails:
        by_gain = cache(lambda: instance.by_gain(solution))
        return {
            "solution": lambda: names.of(by_gain()[0]),
            "costs": lambda: instance.costs(by_gain()[0]),
            "gains": lambda: by_gain()[1].tolist(),
            "covered_by": lambda: covered_by(instance.members, by_gain()[0], names),
        }

    def answer_size(self, instance: Coverage, source: Source) -> AnswerSize:
        return with_covered_by(
            AnswerSize(instance.most_chosen, other_bytes=2 * NUMBER_BYTES * instance.most_chosen), source
        )

    def moves(self, instance: Coverage, solution: Indices) -> Moves:
        """Drop a set, or add one that fits."""
        chosen = membership(instance.size, solution)
        times, room = instance.times_covered(chosen), instance.capacity - instance.prices[solution].sum()
        gains, losses = (instance.totals(instance.values * (times == count)) for count in (0, 1))
        sets = np.flatnonzero(chosen | (instance.prices <= room))
        return Moves(np.where(chosen, -losses, gains)[sets], lambda move: toggled(chosen, [sets[move]]))

    def samples(self, rng: Generator) -> list[Coverage]:
        members = indices(np.argwhere(rng.random((20, 40)) < 0.2))
        return [Coverage(rng.integers(1, 4, 20), 6, 1.0, members, np.ones(40))]

    def layout(self, instance: Coverage) -> Layout | None:
        if instance.edges is not None:
            return of_graph(Graph.of(instance.size, instance.edges))
        return of_graph(Graph.of(instance.size + len(instance.values), instance.members + indices([0, instance.size])))

    def time_estimate(self, instance: Coverage) -> TimeEstimate:
        setup = _SETUP_SECONDS_PER_ITEM * (instance.size + len(instance.values) + len(instance.members))
        return TimeEstimate(setup, 30 * setup)

    def fallback(self, instance: Coverage) -> Indices:
        return indices([])
