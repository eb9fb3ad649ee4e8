"""The TSP as a Markov decision process that builds a tour by joining the ends of paths."""

import math

import numpy as np

from greedyq.problems.common.cities import Cities, legs_of
from greedyq.problems.environment import Environment, Observation, PartialSolution
from greedyq.problems.kernels.arrays import Flags, Indices, Reals, indices
from greedyq.problems.kernels.clock import now
from greedyq.problems.kernels.jit import kernel
from greedyq.problems.tsp.circuit import Circuit
from greedyq.problems.tsp.features import (
    OBSERVATION_SPECS,
    compute_features,
    fill_merged_path_features,
    local_scale,
    with_paths,
)
from greedyq.problems.tsp.held_karp import MOAT_STEP, relax

# Two subgradient ascent schedules for each feature version: one for the first pass, which starts from zero penalties,
# and one for later passes, which start from the previous penalties. Each is the last four arguments of `relax`:
# (steps, first step size, last step size, moat step).
_ASCENT_SCHEDULES = {
    1: ((60, 0.4, 0.02, 0.0), (25, 0.25, 0.015, 0.0)),
    2: ((100, 0.4, 0.02, MOAT_STEP), (40, 0.4, 0.015, MOAT_STEP)),
}
# Making the most certain joins first leaves the last ends far apart. A penalty on joins near the center makes the
# policy work from the outside in, so that the last ends are close together.
_DEPTH_PENALTY = 5.0
# With more ends than this, the depth penalty shrinks in proportion. Otherwise a pass would have to make all the joins
# in the outermost ring, including the uncertain ones.
_FULL_PENALTY_MAX_ENDS = 2000
_MAX_TREE_ORDER_CITIES = 200_000  # the policy was trained with a k-d tree's order, which is too slow for more cities
_MATCHING_NEIGHBORS = 10  # nearest ends that each end considers in a round of greedy edge matching


class TspEnvironment(Environment):
    """Builds a tour by joining paths until one is left.

    State: disjoint paths that cover the nodes of a `Circuit`, and a Held-Karp penalty for each node. At the start, the
    paths have only the circuit's forced edges, so a node without one is a path by itself. An observation shows only the
    ends of the paths, linked by candidate edges and by a forced edge that stands for each path.

    Actions: join the ends of two different paths. Each end offers its 5 best candidate edges, ranked by alpha-nearness
    and by how often the 1-trees use them. When one path is left, the edge between its ends closes the tour, and the
    episode ends.

    Reward: minus the cost of the added edge, as `Circuit.costs` gives it. The last action also pays for the edge that
    closes the tour.
    """

    observation_specs = OBSERVATION_SPECS
    mutable = ("links", "mate", "penalty")

    def __init__(self, cities: Cities) -> None:
        self.circuit = circuit = Circuit(cities, hilbert=cities.size > _MAX_TREE_ORDER_CITIES)
        self.links = np.full((circuit.size, 2), -1, np.int32)  # [nodes, 2]: tour neighbours so far, or -1
        self.mate = indices(np.arange(circuit.size))  # [nodes]: for the end of a path, its other end
        self.penalty = np.zeros(circuit.size)  # [nodes]
        self.paths = circuit.size - len(_join(self.links, self.mate, circuit.forced))
        self._warm_start = False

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
        scale, penalty = local_scale(edges, costs, ends >= circuit.real_node_count), self.penalty[ends]
        schedule = _ASCENT_SCHEDULES[self.observation_spec.version][self._warm_start]
        relaxed = relax(edges, costs, scale, penalty, *schedule)
        self.penalty[ends], self._warm_start = penalty, True
        path_gap = circuit.costs(np.column_stack([ends, self.mate[ends]]))
        *graph, joins, features, action_scale, error_logit = compute_features(
            edges, costs, mate, path_gap, scale, penalty, relaxed
        )
        fill_merged_path_features(joins, mate, circuit.costs(self.mate[ends[joins]]), action_scale, features)
        action_penalty = np.zeros_like(action_scale)
        if self.observation_spec.version > 1:
            # All joins share one scale. Otherwise long joins would be postponed, and would only get longer.
            action_scale[:] = np.median(action_scale)
            strength = _DEPTH_PENALTY * min(1.0, _FULL_PENALTY_MAX_ENDS / len(ends))
            action_penalty[:] = strength * action_scale * self._depths(ends, joins)
        return Observation._make(
            [*graph, joins, features, action_scale, error_logit, action_penalty, ends[joins], -relaxed.value]
        )

    def _depths(self, ends: Indices, joins: Indices) -> Reals:
        """[joins]: the fraction of the ends that are farther from the center, averaged over each join's real ends."""
        depth = np.empty(len(ends))
        depth[np.argsort(-self.circuit.distance_from_center[ends], kind="stable")] = np.arange(len(ends)) / len(ends)
        one, other = joins.T
        return (depth[np.where(ends[one] < self.circuit.real_node_count, one, other)] + depth[other]) / 2

    def apply(self, moves: Indices) -> float:
        made = _join(self.links, self.mate, moves)
        self.paths -= len(made)
        if len(made) and self.done:
            made = np.concatenate([made, self._ends()[None]])
        return -float(self.circuit.costs(made).sum())

    def complete(self, deadline: float = math.inf) -> bool:
        """Finish by greedy edge matching: each round makes the joins between nearby ends, cheapest first.

        If the instance asks for a path, its free ends are joined to the virtual city last.
        """
        while not self.done:
            ends, paths = self._ends(), self.paths
            if now() + self.circuit.nearest_seconds * len(ends) / self.circuit.size > deadline:
                self._join_in_order(ends)
                return False
            moves = self.circuit.nearest(ends, _MATCHING_NEIGHBORS)
            self.apply(moves[np.argsort(self.circuit.costs(moves))])
            if self.paths == paths:
                self.apply(ends[self.circuit.candidates(ends)])
        return True

    def _join_in_order(self, ends: Indices) -> None:
        """Join each path to the next in the circuit's order. With asymmetric costs, join an exit to an entry."""
        mates = self.mate[ends]
        is_first_end = (
            ends % 2 == 0 if self.circuit.nodes_per_city == 2 else self.circuit.rank[ends] <= self.circuit.rank[mates]
        )
        self.apply(indices(np.column_stack([mates[is_first_end][:-1], ends[is_first_end][1:]])))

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
        """The edges so far. `edges_left` counts the edges still to add, and `components_left` the paths."""
        links = np.where(self.links < 0, self.mate[:, None], self.links) if self.done else self.links
        nodes, slots = np.nonzero(links >= 0)
        cities = self.subjects(np.column_stack([nodes, links[nodes, slots]]))
        legs = frozenset((one, other) for one, other in cities.tolist() if 0 <= one < other)
        return PartialSolution(
            np.zeros(self.circuit.shifted_cities.size, np.int32), legs, 0 if self.done else self.paths, self.paths
        )

    def subjects(self, moves: Indices) -> Indices:
        return np.where(moves < self.circuit.real_node_count, moves // self.circuit.nodes_per_city, -1)

    def _ends(self) -> Indices:
        order = self.circuit.order
        return order[self.links[order, 1] < 0]


@kernel
def _join(links: Indices, mate: Indices, moves: Indices) -> Indices:
    """Make each move that joins the ends of two different paths, skip the others, and return those made.

    Afterwards `mate` still maps each end of a path to its other end. O(moves).
    """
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
    """The nodes of the only remaining path, in order from its end `end`. O(nodes)."""
    tour = np.empty(len(links), np.int32)
    previous, city = -1, end
    for step in range(len(links)):
        tour[step] = city
        previous, city = city, links[city, 1] if links[city, 0] == previous else links[city, 0]
    return tour
