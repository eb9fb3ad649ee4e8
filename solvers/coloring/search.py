"""The search, the `greedy` solver and the bounds for colouring."""

import math
from collections.abc import Generator, Iterator
from itertools import count
from threading import Lock

import numpy as np

from greedyq.models.rule_checkpoint import shipped_rule
from greedyq.models.update_rule import UpdateRule
from greedyq.problems.common.grouping import Grouping
from greedyq.problems.graph import Graph
from greedyq.problems.kernels.arrays import Indices, distinct, indices
from greedyq.problems.kernels.clock import now
from greedyq.problems.kernels.rng import seeded_state
from greedyq.solvers.base import Answer, Bounds, Search, SolverContext, load
from greedyq.solvers.budget import Budget
from greedyq.solvers.coloring.construction import dsatur, recolored
from greedyq.solvers.coloring.duet import duet
from greedyq.solvers.coloring.tabu import MAX_DEGREE, tabu_search
from greedyq.solvers.common.groups import exact
from greedyq.solvers.common.groups.annealing import STEPS_PER_WORK
from greedyq.solvers.common.groups.flat import Flat
from greedyq.solvers.common.groups.lanes import Lanes, affords_lanes
from greedyq.solvers.common.groups.model import Model
from greedyq.solvers.common.groups.network import Goal, Network, renumbered, score
from greedyq.solvers.common.groups.peeling import Core
from greedyq.solvers.common.groups.population import Making
from greedyq.solvers.common.groups.search import finished, searched
from greedyq.solvers.common.replicas.threads import side_by_side

_DSATUR_SETUPS = 3  # its time, in multiples of `TimeEstimate.setup`
_MAX_ENUMERATED_NODES = 16
_MIN_THREADED_WORK = 20_000
_MAX_TABU_NODES = 10_000  # annealing does better on a larger core
# The update rule does better than either on a core of this many nodes, if it has this many for each colour.
_MIN_LANES_NODES = 1500
_MIN_LANES_CLASS = 100
_FIRST_LANES_SWEEPS = 40
_LANES_GROWTH = 3
# The shortest run's sweeps must fit in this share of what is left. Setting up and reading the lanes takes the rest.
_SWEEPS_SHARE = 0.5
_TABU_SHARE = 0.15  # of a run's work, for the tabu search that follows it
_FIRST_TABU_ITERATIONS = 5000
_RECOLORINGS = 3  # after each success
_SWEEPS_GROWTH = 1.4
_CLIQUE_SHARE = 0.5  # of a bound's time, if enumeration comes after


def conflict_graph(instance: Grouping) -> Graph:
    """The nodes that are fixed to one name become one node, and every two of those conflict."""
    if not instance.names:
        return instance
    ends = np.concatenate([instance.units[instance.edges], np.column_stack(np.triu_indices(len(instance.names), 1))])
    size = len(instance.unit_weights)
    keys = distinct(np.sort(ends) @ np.array([size, 1]))
    return Graph.of(size, np.column_stack(np.divmod(keys, size)), node_weights=instance.unit_weights)


def model_of(instance: Grouping) -> Model:
    graph = conflict_graph(instance)
    offsets, neighbors, _ = graph.adjacency
    weights = np.full(len(neighbors), -1.0)
    network = Network(offsets.view(np.uint32), neighbors.view(np.uint32), weights, graph.node_weights.copy(), 0)
    is_limited = instance.capacity < graph.node_weights.sum()
    return Model(network, Goal(0, capacity=instance.capacity if is_limited else math.inf), instance.units)


def greedy(context: SolverContext[Grouping]) -> Answer:
    instance = context.instance
    if now() + _DSATUR_SETUPS * context.problem.time_estimate(instance).setup > context.cutoff:
        return Answer(context.problem.fallback(instance), cut_short=True)
    model = model_of(instance)
    return Answer(model.lift(dsatur(model.network, model.goal.capacity)))


def learned_search(context: SolverContext[Grouping]) -> Answer:
    """A colouring with k colours is a k-cut of every edge, so this uses the rule of max k-cut."""
    model = shipped_rule("max_k_cut")
    return searched(context, greedy, model=model.name, rule=model.rule)


def greedy_search(context: SolverContext[Grouping]) -> Answer:
    return searched(context, greedy)


def bounds(context: SolverContext[Grouping], budget: Budget) -> Bounds:
    instance = context.instance
    model = model_of(instance)
    yield float(_fewest_by_weight(model)), "the nodes' weight"
    graph = conflict_graph(instance)
    is_tiny = graph.size <= exact.MAX_NODES
    branching = load("clique.branching:Branching")(Graph(graph.edges, graph.weights, np.ones(graph.size)), indices([0]))
    deadline = budget.deadline_of(_CLIQUE_SHARE if is_tiny else 1)
    for _ in branching.steps():
        yield float(len(branching.best())), "a clique"
        if now() > deadline:
            break
    if is_tiny:
        fewest = max(len(branching.best()), _fewest_by_weight(model))
        for colors in count(fewest):
            steps = _colorable(model, colors, budget)
            if finished(steps, lambda: budget.late or context.callback.stopped()) is not False:
                return
            yield float(colors + 1), "branch and bound"


def _fewest_by_weight(model: Model) -> int:
    network, goal, _ = model
    return max(1, math.ceil(network.sizes.sum() / goal.capacity * (1 - 1e-9))) if goal.capacity else 1


def _colorable(model: Model, colors: int, budget: Budget) -> Generator[bool, None, bool]:
    return (yield from exact.cheapest(model.network, model.goal._replace(groups=colors), None, budget)) is not None


class ColoringSearch(Search[Grouping]):
    """Each thread looks for a colouring with one colour fewer than the best."""

    method = "reductions, tabu search, and partition crossover or annealed replicas"
    overhead = 3.0, 1.0

    def __init__(
        self, instance: Grouping, start: Indices, seed: int, budget: Budget, rule: UpdateRule | None = None
    ) -> None:
        self._model = model_of(instance)
        self._rule = rule or load("max_k_cut.search:KCutSearch").annealing
        self._seed = seed
        self._budget = budget
        self._lock = Lock()
        self._best = self._model.project(start)
        self._colors = int(self._best.max()) + 1
        self._fewest = max(_fewest_by_weight(self._model), 1 + bool(len(self._model.network.neighbors)))

    def best(self) -> Indices:
        return self._model.lift(self._best)

    def steps(self) -> Iterator[bool]:
        budget = self._budget
        if budget.threads == 1 or budget.expected_work < _MIN_THREADED_WORK:
            return self._descend(0, budget)
        self.threads = budget.threads
        return side_by_side(self._descend, budget, self.threads)

    def _descend(self, thread: int, budget: Budget) -> Iterator[bool]:
        network, goal, _ = self._model
        rng = np.random.default_rng([self._seed, thread])
        while self._colors > self._fewest:
            for _ in range(_RECOLORINGS):
                budget.work += 30 + (len(network.neighbors) + 30 * len(network.sizes)) / STEPS_PER_WORK
                yield self._offer(recolored(network, self._best, goal.capacity, rng))
            start = self._best
            if (wanted := int(start.max())) < self._fewest:
                break
            attempt = self._attempt(start, rng, budget)
            try:
                while self._colors > wanted:  # another thread may succeed first
                    yield next(attempt)
                    if budget.used >= 1 or budget.late:
                        return
            except StopIteration as end:
                if end.value is None:
                    self._fewest = wanted + 1
                else:
                    yield self._offer(end.value)
        self.bound = float(self._colors)

    def _offer(self, labels: Indices) -> bool:
        """Keep a colouring that is no worse than the best, and return whether it is better."""
        labels = renumbered(labels)
        colors = int(labels.max()) + 1
        with self._lock:
            is_better = colors < self._colors
            if colors <= self._colors:
                self._best = labels
                self._colors = colors
        return is_better

    def _attempt(
        self, start: Indices, rng: np.random.Generator, budget: Budget
    ) -> Generator[bool, None, Indices | None]:
        """Run until it has a colouring with one colour fewer than `start`, or has proven that there is none."""
        network, goal, _ = self._model
        goal = goal._replace(groups=int(start.max()))
        if len(start) <= _MAX_ENUMERATED_NODES:
            return (yield from exact.cheapest(network, goal, None, budget))
        labels = _without_smallest_class(start, rng)
        seed = int(rng.integers(2**63))
        if math.isfinite(goal.capacity):
            return (yield from _annealed(network, goal, labels, seed, budget))
        core = Core(network, goal.groups)
        budget.work += 30 + 2 * len(network.neighbors) / STEPS_PER_WORK
        labels = labels[core.nodes]
        is_large = len(labels) >= max(_MIN_LANES_NODES, _MIN_LANES_CLASS * goal.groups)
        if is_large and affords_lanes(core.network, goal, budget.part(_SWEEPS_SHARE)):
            labels = yield from self._in_lanes(core.network, goal, labels, seed, budget)
        elif len(labels) > _MAX_TABU_NODES:
            labels = yield from _annealed(core.network, goal, labels, seed, budget)
        elif len(labels):
            labels = yield from duet(core.network, goal.groups, labels, seeded_state(seed), budget)
        return core.lift(labels)

    def _in_lanes(self, network: Network, goal: Goal, labels: Indices, seed: int, budget: Budget) -> Making:
        """Make longer and longer runs of the update rule. A short tabu search tries to finish the start, and each."""
        takes_tabu = np.diff(network.offsets).max() <= MAX_DEGREE
        rng_state = seeded_state(seed)
        iterations = _FIRST_TABU_ITERATIONS
        lanes = None
        while True:
            if takes_tabu:
                _, labels = yield from tabu_search(network, goal.groups, labels, iterations, rng_state, budget)
            if score(network, goal, labels).cut.all():
                return labels
            yield False
            if lanes is None:
                lanes = Lanes(network, goal, seed, budget, self._rule)
                lanes.longest = _FIRST_LANES_SWEEPS
            before = budget.work
            self.learned = self._rule.learned
            labels = yield from lanes.fresh()
            iterations = round(_TABU_SHARE * (budget.work - before))  # an iteration is about one unit of work
            lanes.longest *= _LANES_GROWTH


def _without_smallest_class(colors: Indices, rng: np.random.Generator) -> Indices:
    """Give the nodes of the smallest class random other colours."""
    last = int(colors.max())
    dissolved = colors == np.bincount(colors).argmin()
    labels = np.where(colors == last, colors[dissolved][0], colors)
    labels[dissolved] = rng.integers(last, size=dissolved.sum())
    return indices(labels)


def _annealed(network: Network, goal: Goal, labels: Indices, seed: int, budget: Budget) -> Making:
    """Anneal for longer and longer, until there is no conflict and no group is too full."""
    breeder = Flat(network, goal, seed, budget)
    while True:
        labels = yield from breeder.child(labels, labels)
        _, overload, cut = score(network, goal, labels)
        if cut.all() and not overload:
            return labels
        breeder.sweeps *= _SWEEPS_GROWTH
