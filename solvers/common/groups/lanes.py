"""Makes cuts with an update rule, sixteen replicas at a time. No group's load may be limited."""

import math
from collections import deque
from collections.abc import Generator

import numpy as np

from greedyq.models.backends.compiled.potts import MAX_STATES, PottsReplicas, sweep_work_of
from greedyq.models.update_rule import UpdateRule
from greedyq.problems.common.spins import PottsSystem, potts_system
from greedyq.problems.graph import Adjacency
from greedyq.problems.kernels.arrays import Indices, indices
from greedyq.problems.kernels.jit import kernel
from greedyq.problems.libraries import optimize
from greedyq.solvers.budget import Budget
from greedyq.solvers.common.groups.annealing import Schedule, anneal
from greedyq.solvers.common.groups.network import Goal, Network, connected_parts, contract
from greedyq.solvers.common.groups.peeling import Core
from greedyq.solvers.common.groups.population import Breeder, Making, pass_work

_MAX_SPINS = 20_000_000  # nodes times groups; each takes up to 100 bytes
_MIN_SWEEPS = 20  # with time for fewer in sixteen lanes, one replica does better
_SEGMENT_WORK = 700
_CROSSED = 6  # of a run's best replicas
_LONGEST = {True: 3.0, False: 8.0}  # sweeps for each node, by whether the rule is learned
_CHILD_SWEEPS = 0.3  # of those of a fresh run
_RUN_SHARE = 0.97  # of what is left of the budget, at most
_FINISHING_PASSES = 40  # over the network, to read, cross and score the replicas
_DESCENT = Schedule(0, 0.0, 0.0, 0.0)


def system_on(network: Network, groups: int) -> PottsSystem | None:
    """The system whose best states are the network's cheapest division, or None if all divisions cost the same."""
    if not network.weights.any():
        return None
    arcs = np.arange(len(network.neighbors), dtype=np.int32)
    adjacency = Adjacency(network.offsets.view(np.int32), network.neighbors.view(np.int32), arcs)
    return potts_system(adjacency, -network.weights, groups, network.pinned)


def suits_lanes(network: Network, goal: Goal) -> bool:
    is_unlimited = math.isinf(goal.capacity) or goal.capacity >= network.sizes.sum()
    return is_unlimited and 2 <= goal.groups <= MAX_STATES and len(network.sizes) * goal.groups <= _MAX_SPINS


def affords_lanes(network: Network, goal: Goal, budget: Budget) -> bool:
    """Whether the lanes suit the network, and a useful run is expected to fit into what is left of the budget."""
    least_work = _MIN_SWEEPS * sweep_work_of(len(network.sizes), len(network.neighbors), goal.groups)
    return suits_lanes(network, goal) and least_work <= budget.expected_work * (1 - budget.used)


class Lanes(Breeder):
    """It chooses each run's length by itself."""

    first_sweeps = 1
    runs = 1

    def __init__(self, network: Network, goal: Goal, seed: int, budget: Budget, rule: UpdateRule) -> None:
        super().__init__(network, goal, seed, budget)
        self._rule = rule
        self._core = Core(network, goal.groups)
        self._replicas = self._replicas_on(self._core.network)
        self.longest = _LONGEST[rule.learned] * len(self._core.nodes)  # the sweeps of a fresh run
        self.finishing_work = _FINISHING_PASSES * pass_work(self._core.network)

    def greedy(self, feasible: Indices) -> Making:
        yield False
        return self._descended(self.network, feasible.copy())

    def fresh(self) -> Making:
        labels = yield from self._run(self._core.network, self._replicas, self.longest, None)
        return self._core.lift(labels)

    def child(self, better: Indices, other: Indices) -> Making:
        """Pin the nodes on which the two agree, once their groups are matched, and solve the rest again."""
        core, groups = self._core.network, self.goal.groups
        better = better[self._core.nodes]
        other = self._matched(other[self._core.nodes], better)
        free = better != other
        if free.sum() < 2:
            return (yield from self.fresh())
        clusters = indices(np.where(free, groups - 1 + np.cumsum(free), better))
        rest = contract(core, clusters)._replace(pinned=groups)
        known = indices(np.append(np.arange(groups), better[free]))
        self.charge(core, 4)
        sweeps = _CHILD_SWEEPS * _LONGEST[self._rule.learned] * len(known)
        labels = yield from self._run(rest, self._replicas_on(rest), sweeps, known)
        return self._core.lift(self._descended(core, labels[clusters]))

    def _replicas_on(self, network: Network) -> PottsReplicas | None:
        self.charge(network, 8)
        system = system_on(network, self.goal.groups)
        return None if system is None else PottsReplicas(system, self._rule)

    def _run(self, network: Network, replicas: PottsReplicas | None, sweeps: float, known: Indices | None) -> Making:
        """Make one run, and cross its best replicas with each other and with `known`.

        It yields no more once the sweeps have ended, so that the end of the budget cannot waste them.
        """
        if replicas is None:
            yield False
            return indices(np.arange(len(network.sizes)) % self.goal.groups) if known is None else known
        yield from self._sweep(network, replicas, sweeps)
        solutions, values = replicas.solutions()
        self.charge(network, 8)
        ranked = [solutions[lane] for lane in np.argsort(-values, kind="stable")[:_CROSSED]]
        best = ranked[0]
        for other in ranked[1:] if known is None else [*ranked[1:], known]:
            if self.budget.late:
                break
            best = _crossed(network, best, self._matched(other, best) if known is None else other)
            self.charge(network, 1)
        return self._descended(network, best)

    def _sweep(self, network: Network, replicas: PottsReplicas, sweeps: float) -> Generator[bool, None, None]:
        """The run's progress follows its sweeps or its part of the budget, whichever is further on."""
        budget = self.budget
        began = budget.used
        finishing = _FINISHING_PASSES * pass_work(network) / budget.expected_work
        allowed = max(_RUN_SHARE * (1 - began) - finishing, (1 - began) / 2, 1e-9)
        sweeps = max(min(sweeps, allowed * budget.expected_work / replicas.sweep_work), 1)
        segment = math.ceil(min(_SEGMENT_WORK / replicas.sweep_work, sweeps / 16))
        replicas.begin(sweeps)
        self.learned = self._rule.learned
        progress = 0.0
        while True:
            replicas.sweep(progress, progress + segment / sweeps, segment, self.rng_state)
            budget.work += 5 + segment * replicas.sweep_work
            progress = max(progress + segment / sweeps, (budget.used - began) / allowed)
            if progress >= 1:
                return
            yield False

    def _descended(self, network: Network, labels: Indices) -> Indices:
        deque(anneal(network, self.goal, labels, _DESCENT, self.rng_state, self.budget), maxlen=0)
        return labels

    def _matched(self, labels: Indices, like: Indices) -> Indices:
        """Renumber the groups that have no pinned node, so that the most nodes have the same label in both."""
        groups, pinned = self.goal.groups, self.network.pinned
        shared = np.bincount(labels * groups + like, minlength=groups * groups).reshape(groups, groups)
        numbers = np.arange(groups, dtype=np.int32)
        numbers[pinned:] = pinned + optimize.linear_sum_assignment(shared[pinned:, pinned:], maximize=True)[1]
        return numbers[labels]


def _crossed(network: Network, one: Indices, other: Indices) -> Indices:
    """Where the two differ on a connected cluster, take the labels that cost less."""
    return _cheaper_by_cluster(network, one, other, connected_parts(network, indices(one != other)))


@kernel
def _cheaper_by_cluster(network: Network, one: Indices, other: Indices, clusters: Indices) -> Indices:
    savings = np.zeros(len(one))
    for node in range(len(one)):
        if one[node] != other[node]:
            for arc in range(network.offsets[node], network.offsets[node + 1]):
                neighbor = network.neighbors[arc]
                change = int(one[node] != one[neighbor]) - int(other[node] != other[neighbor])
                share = 1.0 if one[neighbor] == other[neighbor] else 0.5  # an edge within the cluster is seen twice
                savings[clusters[node]] += share * change * network.weights[arc]
    crossed = one.copy()
    for node in range(len(one)):
        if savings[clusters[node]] > 0:
            crossed[node] = other[node]
    return crossed
