"""Influence: within a budget, choose the seeds from which a cascade is expected to reach the most nodes."""

from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from numpy.random import Generator

from greedyq.problems.answers import Names, membership
from greedyq.problems.base import AnswerSize, Layout, LazyDetails, Problem, TimeEstimate
from greedyq.problems.common.drawing import of_graph
from greedyq.problems.common.edge_rules import simple_edges
from greedyq.problems.common.knapsack import NUMBER_BYTES, priced
from greedyq.problems.errors import InputError, quoted
from greedyq.problems.formats import wrong_problem
from greedyq.problems.graph import Graph
from greedyq.problems.influence import FORMATS
from greedyq.problems.influence.cascade import ENOUGH_ARCS, MAX_CASCADES, MIN_CASCADES, Network
from greedyq.problems.kernels.arrays import Indices, Reals, indices
from greedyq.problems.libraries import sparse
from greedyq.problems.limits import Limits
from greedyq.problems.reduction import Fixed, Reduction, restriction
from greedyq.problems.source import Source

if TYPE_CHECKING:
    from greedyq.problems.common.schema import BudgetOptions

# The time to score an answer. On a large graph it is that of the fewest cascades, which wait on memory.
_SECONDS_PER_ITEM_AND_CASCADE = 3e-9  # an item is a node or an arc, of which a cascade reaches about a fifth
_SECONDS_PER_TRIED_ARC = 5e-9  # on a small graph
_MAX_SORTS = 20  # of the seeds by gain; once their order stays, a sort costs nothing
_FEW_ARCS = 500


class Influence(Problem[Network]):
    name = "influence"
    question = "Within a budget, whom should we reach first, so that word of mouth spreads furthest?"
    answer = "The seeds, in order of gain."
    sense = "max"
    instance_type = Network
    ignores_isolated_nodes = True
    formats = FORMATS
    example: ClassVar = {
        "graph": {"edges": [["a", "b", 0.5], ["b", "c", 0.5], ["d", "c", 0.2], ["d", "e", 0.9]], "directed": True},
        "budget": 2,
        "time_limit": 0.2,
    }

    def build_instance(self, source: Source, options: "BudgetOptions", limits: Limits) -> Network:
        if source.edges is None:
            raise InputError(wrong_problem(self.name, self.formats, source.kind))
        knapsack = priced(source, options.budget)
        directed = source.directed = _is_directed(source, source.edges)
        failing = replace(source, weights=_chances_of_failure(source, source.edges))
        repeats_mean = "count once" if source.weights is None else "each have their own chance"
        arcs, failures = simple_edges(failing, self.name, np.multiply, repeats_mean, "were ignored", one_way=directed)
        if not directed:
            arcs, failures = np.concatenate([arcs, arcs[:, ::-1]]), np.tile(failures, 2)
        probabilities = 1 / np.bincount(arcs[:, 1])[arcs[:, 1]] if source.weights is None else 1 - failures
        return Network(*knapsack, indices(arcs), probabilities, directed)

    def objective(self, instance: Network, solution: Indices) -> float:
        self._check(instance, solution)
        return instance.spread(np.append(instance.given, solution)).mean

    def check_fixed(self, instance: Network, fixed: Fixed) -> None:
        self._check(instance, fixed.include)

    def _check(self, instance: Network, solution: Indices) -> None:
        membership(instance.size, solution)
        instance.check_budget(solution)

    def details(self, instance: Network, solution: Indices, names: Names) -> LazyDetails:
        by_gain = cache(lambda: self._by_gain(instance, solution))
        return {
            "solution": lambda: names.of(by_gain()[0]),
            "costs": lambda: instance.costs(by_gain()[0]),
            "gains": lambda: by_gain()[1].tolist(),
            "standard_error": lambda: instance.spread(solution).standard_error,
        }

    def answer_size(self, instance: Network, source: Source) -> AnswerSize:
        return AnswerSize(instance.most_chosen, other_bytes=2 * NUMBER_BYTES * instance.most_chosen)

    def _by_gain(self, instance: Network, solution: Indices) -> tuple[Indices, Reals]:
        """Sort by gain, and measure the gains again, since they depend on the order.

        Moving a seed forward can only raise its gain, so this ends. Where simulating is costly it ends early, and
        the last sort then moves seeds whose gains differ by about the sampling error.
        """
        spread = instance.spread(solution, in_order=True)
        for _ in range(_MAX_SORTS if instance.is_certain or len(instance.arcs) < _FEW_ARCS else 1):
            spread = instance.spread(spread.seeds[np.argsort(-spread.gains, kind="stable")], in_order=True)
        order = np.argsort(-spread.gains, kind="stable")
        return spread.seeds[order], spread.gains[order]

    def reduce(self, instance: Network, fixed: Fixed | None) -> Reduction:
        assert fixed is not None
        taken, barred = fixed.masks(instance.size)
        reduction = restriction(self.name, None, taken, ~taken & ~barred, np.zeros(0))
        left = replace(instance.without(fixed), given=fixed.include)
        return replace(reduction, instance=left, lift=lambda seeds: indices(np.append(fixed.include, seeds)))

    def samples(self, rng: Generator) -> list[Network]:
        return [Network(np.ones(4, np.int64), 1, 1.0, indices([[0, 1], [1, 2], [3, 2]]), np.ones(3), True)]

    def layout(self, instance: Network) -> Layout | None:
        layout = of_graph(Graph.of(instance.size, instance.arcs[: instance.edge_count]))
        return layout and layout._replace(directed=instance.directed)

    def time_estimate(self, instance: Network) -> TimeEstimate:
        items = instance.size + len(instance.arcs)
        if_small = _SECONDS_PER_TRIED_ARC * min(ENOUGH_ARCS, MAX_CASCADES * items)
        seconds = max(if_small, _SECONDS_PER_ITEM_AND_CASCADE * MIN_CASCADES * items)
        return TimeEstimate(seconds, seconds)

    def fallback(self, instance: Network) -> Indices:
        return indices([])


def _chances_of_failure(source: Source, edges: Indices) -> Reals | None:
    if (given := source.weights) is None:
        source.warnings.append("The edges have no probabilities, so each has 1 / the in-degree of the node it reaches.")
        return None
    if (wrong := (given < 0) | (given > 1)).any():
        one, other = (quoted(source.label(node)) for node in edges[wrong.argmax()])
        raise InputError(
            f"the edge from {one} to {other} has the weight {given[wrong.argmax()]:g}, but a probability is from 0 to "
            "1; to use 1 / in-degree, leave the weights out or set weight=none"
        )
    if len(given) and given.min() == 1:
        source.warnings.append("Every probability is 1. To use 1 / in-degree, leave them out or set weight=none.")
    return 1 - given


def _is_directed(source: Source, edges: Indices) -> bool:
    """If the input does not say, its edges run one way if it has both ways of some pair, but is not symmetric."""
    if source.directed is not None:
        return source.directed
    proper = edges[:, 0] != edges[:, 1]
    marks = 1 + (np.zeros(len(edges)) if source.weights is None else np.abs(source.weights))
    listed = sparse.csr_array((marks[proper], edges[proper].T), (len(source.labels),) * 2)
    if not (listed != listed.T).nnz:
        return False
    directed = bool(listed.multiply(listed.T).nnz)
    source.warnings.append(
        "The two ways between some nodes differ, so each edge was read as running one way. If not, set directed=false."
        if directed
        else "Each edge was read as running both ways. If influence runs one way only, set directed=true."
    )
    return directed
