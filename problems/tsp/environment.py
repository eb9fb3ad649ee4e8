"""The TSP as a decision process on the ends of paths."""

import math

import numpy as np

from greedyq.problems.environment import Environment, Observation, PartialSolution
from greedyq.problems.kernels.arrays import Flags, Indices, Reals, indices
from greedyq.problems.kernels.clock import now
from greedyq.problems.kernels.jit import kernel
from greedyq.problems.tsp.circuit import Circuit
from greedyq.problems.tsp.cities import Cities, legs_of
from greedyq.problems.tsp.features import OBSERVATION_SPECS, describe, describe_outcome, local_scale, with_paths
from greedyq.problems.tsp.held_karp import MOAT_STEP, relax

# By feature version, the subgradient steps, their first and last length, and the clusters' share of that: from no
# penalties, and from those of the pass before.
_ASCENTS = {
    1: ((60, 0.4, 0.02, 0.0), (25, 0.25, 0.015, 0.0)),
    2: ((100, 0.4, 0.02, MOAT_STEP), (40, 0.4, 0.015, MOAT_STEP)),
}
# Joining the surest first strands the last ends far apart. With a toll on depth, the last ends lie together.
_DEPTH_PENALTY = 5.0
_SWEPT = 2000  # ends; on more the toll fades, or a pass would have to take the doubtful joins of a whole ring
_MATCHING_NEIGHBORS = 10


class TspEnvironment(Environment):
    """State: disjoint paths, at first one for each city of a `Circuit`, and Held-Karp penalties on their ends.

    Actions: join the ends of two paths. Inner cities vanish from view, and the last path closes itself.
    Reward: minus the cost of the join.
    """

    observation_specs = OBSERVATION_SPECS
    mutable = ("links", "mate", "penalty")

    def __init__(self, cities: Cities) -> None:
        self.circuit = circuit = Circuit(cities)
        self.links = np.full((circuit.size, 2), -1, np.int32)  # each node's neighbours so far
        self.mate = indices(np.arange(circuit.size))  # for the end of a path, its other end
        self.penalty = np.zeros(circuit.size)
        self.paths = circuit.size - len(_join(self.links, self.mate, circuit.forced))
        self._warm = False

    @property
    def done(self) -> bool:
        return self.paths <= 1

    def _observe(self) -> Observation:
        circuit, ends = self.circuit, self._ends()
        position = np.empty(circuit.size, np.int32)
        position[ends] = np.arange(len(ends))
        mate = position[self.mate[ends]]
        candidates = circuit.candidates(ends)
        edges, costs = with_paths(candidates, circuit.costs(ends[candidates]), mate)
        scale, penalty = local_scale(edges, costs, ends >= circuit.real), self.penalty[ends]
        relaxed = relax(edges, costs, scale, penalty, *_ASCENTS[self.observation_spec.version][self._warm])
        self.penalty[ends], self._warm = penalty, True
        path_gap = circuit.costs(np.column_stack([ends, self.mate[ends]]))
        *graph, joins, features, stakes, error_logit = describe(edges, costs, mate, path_gap, scale, penalty, relaxed)
        describe_outcome(joins, mate, circuit.costs(self.mate[ends[joins]]), stakes, features)
        action_penalty = np.zeros_like(stakes)
        if self.observation_spec.version > 1:
            stakes[:] = np.median(stakes)  # or a long join would wait, and only grow longer
            action_penalty[:] = _DEPTH_PENALTY * min(1.0, _SWEPT / len(ends)) * stakes * self._depths(ends, joins)
        return Observation._make(
            [*graph, joins, features, stakes, error_logit, action_penalty, ends[joins], -relaxed.value]
        )

    def _depths(self, ends: Indices, joins: Indices) -> Reals:
        """The share of the ends that lie further out than each join."""
        depth = np.empty(len(ends))
        depth[np.argsort(-self.circuit.remoteness[ends], kind="stable")] = np.arange(len(ends)) / len(ends)
        one, other = joins.T
        return (depth[np.where(ends[one] < self.circuit.real, one, other)] + depth[other]) / 2

    def apply(self, moves: Indices) -> float:
        made = _join(self.links, self.mate, moves)
        self.paths -= len(made)
        if len(made) and self.done:
            made = np.concatenate([made, self._ends()[None]])
        return -float(self.circuit.costs(made).sum())

    def complete(self, deadline: float = math.inf) -> bool:
        """Greedy edge matching: the cheapest joins first, among near ends, in rounds. An open path's ends come last."""
        while not self.done:
            ends, paths = self._ends(), self.paths
            if now() + self.circuit.nearest_seconds * len(ends) / self.circuit.size > deadline:
                self._join_in_turn(ends)
                return False
            moves = self.circuit.nearest(ends, _MATCHING_NEIGHBORS)
            self.apply(moves[np.argsort(self.circuit.costs(moves))])
            if self.paths == paths:
                self.apply(ends[self.circuit.candidates(ends)])
        return True

    def _join_in_turn(self, ends: Indices) -> None:
        """Each path to the next in the circuit's order, an exit to an entry where costs are asymmetric."""
        mates = self.mate[ends]
        leads = ends % 2 == 0 if self.circuit.ports == 2 else self.circuit.rank[ends] <= self.circuit.rank[mates]
        self.apply(indices(np.column_stack([mates[leads][:-1], ends[leads][1:]])))

    def solution(self) -> Indices:
        return self.circuit.decode(_walk(self.links, self._ends()[0]))

    def agrees(self, moves: Indices) -> Flags:
        closed = np.where(self.links < 0, self.mate[:, None], self.links)
        return (closed[moves[:, 0]] == moves[:, 1:]).any(axis=1)

    def adopt(self, solution: Indices) -> None:
        cycle = self.circuit.encode(solution)
        moves = legs_of(cycle)
        self.apply(moves)

    def partial_solution(self) -> PartialSolution:
        """What is left is the joins to make, and the paths."""
        links = np.where(self.links < 0, self.mate[:, None], self.links) if self.done else self.links
        nodes, slots = np.nonzero(links >= 0)
        cities = self.subjects(np.column_stack([nodes, links[nodes, slots]]))
        legs = frozenset((one, other) for one, other in cities.tolist() if 0 <= one < other)
        return PartialSolution(
            np.zeros(self.circuit.costed.size, np.int32), legs, 0 if self.done else self.paths, self.paths
        )

    def subjects(self, moves: Indices) -> Indices:
        return np.where(moves < self.circuit.real, moves // self.circuit.ports, -1)

    def _ends(self) -> Indices:
        order = self.circuit.order
        return order[self.links[order, 1] < 0]


@kernel
def _join(links: Indices, mate: Indices, moves: Indices) -> Indices:
    """Make the moves that join the ends of two different paths, and return them."""
    made = np.empty_like(moves)
    count = 0
    for move in range(len(moves)):
        one, other = moves[move, 0], moves[move, 1]
        if links[one, 1] >= 0 or links[other, 1] >= 0 or mate[one] == other:
            continue
        links[one, int(links[one, 0] >= 0)] = other
        links[other, int(links[other, 0] >= 0)] = one
        first, last = mate[one], mate[other]
        mate[first], mate[last] = last, first
        made[count, 0], made[count, 1] = one, other
        count += 1
    return made[:count]


@kernel
def _walk(links: Indices, end: int) -> Indices:
    """The cities along the only path, from one of its ends."""
    tour = np.empty(len(links), np.int32)
    previous, city = -1, end
    for step in range(len(links)):
        tour[step] = city
        previous, city = city, links[city, 1] if links[city, 0] == previous else links[city, 0]
    return tour
