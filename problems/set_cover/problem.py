"""Set cover: choose sets of least total cost so that every element is in at least one of them."""

import math
from dataclasses import replace
from typing import ClassVar

import numpy as np
from numpy.random import Generator

from greedyq.problems.answers import Names, membership, toggled
from greedyq.problems.base import AnswerSize, Layout, LazyDetails, Moves, TimeEstimate
from greedyq.problems.common.cost_caps import capped, warn_of_prohibitive
from greedyq.problems.common.covers import covered_by, with_covered_by
from greedyq.problems.common.drawing import of_graph
from greedyq.problems.common.knapsack import NUMBER_BYTES
from greedyq.problems.errors import InfeasibleError, InputError, quoted
from greedyq.problems.formats import wrong_problem
from greedyq.problems.kernels.arrays import Indices, indices
from greedyq.problems.limits import Limits
from greedyq.problems.reduction import Fixed, Reduction, restriction
from greedyq.problems.set_cover import FORMATS
from greedyq.problems.set_cover.environment import SetCoverEnvironment
from greedyq.problems.set_cover.generators import SETS, scattered
from greedyq.problems.set_cover.sets import Sets
from greedyq.problems.source import Source
from greedyq.problems.trainable import TrainableProblem

# Generous time estimates. An item is a (set, element) pair, and each set and each element counts as two more.
_SETUP_SECONDS_PER_ITEM = 8e-8
_PASS_SECONDS_PER_ITEM = 2e-6


class SetCover(TrainableProblem[Sets]):
    """A solution lists the numbers of the chosen sets."""

    name = "set_cover"
    question = "Which sets, of least total cost, cover every element?"
    answer = "The chosen sets."
    sense = "min"
    instance_type = Sets
    environment = SetCoverEnvironment
    families = (*SETS, "random")  # "random" is listed twice, so training draws it twice as often
    training: ClassVar = {"steps": 12_000, "smallest": 60, "largest": 400, "rounds": 4}
    classic_name = "random"
    ignores_isolated_nodes = True
    formats = FORMATS
    example: ClassVar = {
        "graph": {"sets": {"a": [1, 2], "b": [2, 3, 4], "c": [1, 4]}, "costs": {"a": 2, "b": 3, "c": 1.5}}
    }

    def build_instance(self, source: Source, options: object, limits: Limits) -> Sets:
        if source.members is None:
            raise InputError(wrong_problem(self.name, self.formats, source.kind))
        size = len(source.labels)
        costs = np.ones(size) if source.node_weights is None else source.node_weights
        if costs.min() < 0:
            raise InputError(f"set {quoted(source.label(int(costs.argmin())))} has a negative cost")
        if len(uncovered := np.flatnonzero(np.bincount(source.members[:, 1], minlength=len(source.elements)) == 0)):
            others = f", nor {len(uncovered) - 1:,} more" if len(uncovered) > 1 else ""
            raise InputError(f"no set covers the element {quoted(source.label(size + uncovered[0]))}{others}")
        sets = Sets.of(source.members, costs)
        if repeats := len(source.members) - sets.edge_count:
            source.warnings.append(f"Elements repeated within a set ({repeats:,}) count once.")
        warn_of_prohibitive(source)
        return sets

    def reduce(self, instance: Sets, fixed: Fixed | None) -> Reduction:
        """Empty the fixed sets, and drop the elements that the included ones cover."""
        assert fixed is not None
        (taken, barred), (sets, elements) = fixed.masks(instance.size), instance.members.T
        left = Sets.of(instance.members[~barred[sets] & (instance.times_covered(taken) == 0)[elements]], instance.costs)
        return restriction(self.name, left, taken, ~taken & ~barred, instance.costs[taken])

    def details(self, instance: Sets, solution: Indices, names: Names) -> LazyDetails:
        """Of the chosen sets that contain an element, the first in the input covers it."""
        return {
            "costs": lambda: None if (instance.costs == 1).all() else instance.costs[solution].tolist(),
            "covered_by": lambda: covered_by(instance.members, np.sort(solution), names),
        }

    def answer_size(self, instance: Sets, source: Source) -> AnswerSize:
        has_costs = bool((instance.costs != 1).any())
        return with_covered_by(AnswerSize(instance.size, other_bytes=NUMBER_BYTES * instance.size * has_costs), source)

    def objective(self, instance: Sets, solution: Indices) -> float:
        chosen = membership(instance.size, solution)
        if not (times := instance.times_covered(chosen)).all():
            raise InfeasibleError("the element {} is not covered", instance.size + int(times.argmin()))
        return math.fsum(instance.costs[chosen])

    def moves(self, instance: Sets, solution: Indices) -> Moves:
        """Add a set, drop a redundant one, or swap a set for one that has every element that only it covers."""
        size, chosen, (sets, elements) = instance.size, membership(instance.size, solution), instance.members.T
        covered_once = instance.times_covered(chosen)[elements] == 1
        owned, offered = covered_once & chosen[sets], covered_once & ~chosen[sets]
        owner = np.zeros(instance.element_count, np.int64)  # of an element that is covered once: the set that does so
        owner[elements[owned]] = sets[owned]
        owned_count = np.bincount(sets[owned], minlength=size)
        pairs, shared_count = np.unique(owner[elements[offered]] * size + sets[offered], return_counts=True)
        swaps = np.column_stack(np.divmod(pairs[shared_count == owned_count[pairs // size]], size))
        singles, change = np.flatnonzero(owned_count == 0), np.where(chosen, -instance.costs, instance.costs)
        return Moves(
            np.concatenate([change[swaps].sum(axis=1), change[singles]]),
            lambda move: toggled(chosen, swaps[move] if move < len(swaps) else singles[move - len(swaps)]),
        )

    def cap_costs(self, instance: Sets) -> Sets:
        # The cheapest sets of all the elements form a cover, so the sum of their costs is at least the optimum.
        costs = capped(instance.costs, lambda: instance.cheapest_by_element().sum())
        return instance if costs is instance.costs else replace(instance, costs=costs)

    def samples(self, rng: Generator) -> list[Sets]:
        """The second instance has many sets of unequal cost, so that the search restricts itself to a core."""
        return [self.classic(rng, 40), Sets.of(scattered(rng, 150, 30, 1000), rng.uniform(1, 2, 150))]

    def classic(self, rng: Generator, size: int) -> Sets:
        return Sets.of(scattered(rng, size, size, 8 * size), np.ones(size))

    def part(self, instance: Sets, rng: Generator, size: int) -> Sets:
        """Choose `size` sets by breadth-first search, and keep the same fraction of the elements as of the sets.

        The elements kept are those with the largest fraction of their sets among the chosen ones.
        """
        chosen = instance.graph.reach(rng, size, among=instance.size)[: instance.size]
        shares = instance.times_covered(chosen) / np.bincount(instance.members[:, 1])
        kept = np.zeros(instance.element_count, np.bool_)
        kept[np.argsort(-shares, kind="stable")[: math.ceil(len(shares) * size / instance.size)]] = True
        sets, elements = instance.members[chosen[instance.members[:, 0]] & kept[instance.members[:, 1]]].T
        return Sets.of(np.column_stack([(chosen.cumsum() - 1)[sets], elements]), instance.costs[chosen])

    def layout(self, instance: Sets) -> Layout | None:
        return of_graph(instance.graph)

    def time_estimate(self, instance: Sets) -> TimeEstimate:
        items = instance.edge_count + 2 * (instance.size + instance.element_count)
        return TimeEstimate(_SETUP_SECONDS_PER_ITEM * items, _PASS_SECONDS_PER_ITEM * items)

    def fallback(self, instance: Sets) -> Indices:
        return indices(np.arange(instance.size))

    def generate(self, rng: Generator, family: str, size: int) -> Sets:
        members = SETS[family](rng, size)
        counts = np.bincount(members[:, 0], minlength=size)
        size, by_size = len(counts), (1.0 + counts) ** rng.uniform(0.5, 1)
        # Four cost models: all equal, 1 to 100, 1 or 2, and growing with the size of the set.
        costs = np.ones(size), rng.integers(1, 101, size), rng.integers(1, 3, size), by_size * rng.uniform(1, 2, size)
        return Sets.of(members, costs[rng.choice(4, p=[0.35, 0.25, 0.15, 0.25])])
