"""The interface between a problem's greedy construction and the Q-network, which is the same for every problem.

The policy builds a solution in passes. Each pass calls `observe`, scores every action, picks several, and gives their
moves to `apply`. An action is a row of the observation's `action_*` arrays. Its move is the same choice in the
environment's own encoding, which does not depend on how the observation numbers its nodes.
"""

import copy
import math
from abc import ABC, abstractmethod
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from greedyq.problems.kernels.arrays import Features, Flags, Indices


class ObservationSpec(NamedTuple):
    """One version of an environment's features, and its array widths. A checkpoint works with exactly one version."""

    version: int  # counts from 1; a new version appends its features after those of the previous one
    node_features: int  # columns of `Observation.node_features`
    channels: int  # columns of `Observation.couplings`
    action_features: int  # columns of `Observation.action_features`


class Observation(NamedTuple):
    """The undecided part of an instance as a sparse graph, and the actions that are available on it.

    The graph is in compressed sparse rows, with its own node numbers from 0. Every arc must have its reverse.
    Every number must be finite. Features have no unit, so that the unit of the user's weights does not matter. The
    scales convert the network's outputs to the environment's unit of reward:

        V    = base_value + sum over nodes of node_scale * (the network's output for the node)
        A(a) = -action_scale * softplus(action_error_logit + the network's output for the action) - action_penalty

    `base_value`, `action_error_logit` and `action_penalty` are priors: the environment computes them by a heuristic,
    and the network learns a correction to the first two.
    """

    # [nodes, node_features]: the network's input for each node.
    node_features: Features
    # [nodes]: the amount of reward that one unit of the node's output adds to the state's value.
    node_scale: Features
    # [nodes + 1]: node i receives messages along the arcs from offsets[i] up to, but not including, offsets[i + 1].
    offsets: Indices
    # [arcs]: the node that sends along each arc.
    neighbors: Indices
    # [arcs, channels]: the weight of each arc in each of the receiving node's sums over its neighbours.
    # Channel 0 is the sender's share of the influence on that node: it is non-negative, and sums to at most 1 over a
    # node's arcs. Decoding reads it to avoid picking actions that interfere with each other in the same pass.
    couplings: Features
    # [actions, 2]: the two nodes that each action concerns. An action on one node lists it twice.
    action_nodes: Indices
    # [actions, action_features]: the network's input for each action.
    action_features: Features
    # [actions]: roughly the reward that is lost if the action is a mistake.
    action_scale: Features
    # [actions]: the prior log-odds that the action is a mistake.
    action_error_logit: Features
    # [actions]: a cost, in units of reward, of taking the action now instead of later. Zero if order does not matter.
    action_penalty: Features
    # [actions, 2]: each action as `Environment.apply` takes it. The environment defines what the two integers mean.
    moves: Indices
    # The prior estimate of the total reward still to come.
    base_value: float


class PartialSolution(NamedTuple):
    """A state of the construction in the instance's own node numbers, for the step-by-step explanation."""

    marks: Indices  # [nodes]: 1 in the solution, -1 on the opposite side of a cut, 0 left out or undecided
    links: frozenset[tuple[int, int]]  # the pairs of nodes joined so far, such as a tour's legs; otherwise empty
    edges_left: int  # the edges still to settle, or their equivalent, such as uncovered elements
    components_left: int  # the connected components of the undecided part

    def differs(self, other: "PartialSolution") -> bool:
        """Whether any field differs. `!=` cannot be used, because `marks` is an array."""
        return self[1:] != other[1:] or bool((self.marks != other.marks).any())


class Environment(ABC):
    """A greedy construction as a deterministic Markov decision process.

    Any sequence of offered moves must end in a feasible solution. The rewards of an episode must sum to the objective,
    up to its sign, an added constant and a positive factor, with higher being better.
    """

    # Every version of the features, oldest first. Never remove one: users' checkpoints were trained on them.
    observation_specs: ClassVar[tuple[ObservationSpec, ...]]
    # The feature version to observe, or None for the latest. The caller sets it to its checkpoint's version.
    version: int | None = None
    # The names of the attributes that are modified in place. `clone` calls `.copy()` on these and shares the others.
    mutable: ClassVar[tuple[str, ...]]

    @abstractmethod
    def __init__(self, instance: Any) -> None:
        """Create the initial state. Other solvers share the instance, so never modify it."""

    @property
    @abstractmethod
    def done(self) -> bool:
        """Whether the solution is complete. A trivial instance may be done from the start."""

    @property
    def observation_spec(self) -> ObservationSpec:
        """The entry of `observation_specs` that `version` selects."""
        return self.observation_specs[(self.version or 0) - 1]

    def observe(self) -> Observation:
        """Return the current state, with only the feature columns that `version` has. Do not call it once `done`."""
        state, (_, node_features, channels, action_features) = self._observe(), self.observation_spec
        if self.observation_spec is self.observation_specs[-1]:
            return state
        return state._replace(
            node_features=state.node_features[:, :node_features].copy(),
            couplings=state.couplings[:, :channels].copy(),
            action_features=state.action_features[:, :action_features].copy(),
        )

    @abstractmethod
    def _observe(self) -> Observation:
        """Return the current state, with at least one action and all the feature columns of the latest version.

        If a later version changed how a feature is computed, keep the earlier computation for the earlier
        `observation_spec.version`. This may update the state, for example to warm-start a relaxation in the next pass.
        """

    @abstractmethod
    def apply(self, moves: Indices) -> float:
        """Make the moves [moves, 2] in order, and return their total reward.

        They are rows of one observation's `moves`, so they may conflict or repeat. Skip any move that an earlier one
        has ruled out.
        """

    @abstractmethod
    def complete(self, deadline: float = math.inf) -> bool:
        """Finish the solution from any state with the problem's best simple greedy heuristic, in near-linear time.

        This is the `greedy` solver, and it also takes over when the policy runs out of time. `deadline` is a time on
        the clock of `kernels.clock.now`. Once it has passed, finish in whatever order is fastest and return False.
        Otherwise return True. The environment must be `done` afterwards in both cases.
        """

    @abstractmethod
    def solution(self) -> Indices:
        """Return the finished solution, as `Problem.objective` takes it. Call it only once `done`."""

    @abstractmethod
    def agrees(self, moves: Indices) -> Flags:
        """Return [moves]: whether each move is consistent with this environment's finished solution.

        The moves come from another environment on the same instance. Training uses the result as its labels.
        """

    @abstractmethod
    def adopt(self, solution: Indices) -> None:
        """Go from the initial state directly to the finished state that has this feasible solution.

        Training loads a demonstration this way, and then calls `agrees`.
        """

    @abstractmethod
    def partial_solution(self) -> PartialSolution:
        """Return the current state for display. Later moves must not change the result, so copy any arrays."""

    def subjects(self, moves: Indices) -> Indices:
        """Return [moves, 2]: the instance's nodes that each move concerns, or -1 for a node that is not the instance's.

        The step-by-step explanation highlights them. By default, a move's first integer is its only node.
        """
        return moves[:, [0, 0]]

    def adds(self, moves: Indices) -> Flags:
        """Return [moves]: whether each move adds its `subjects` to the solution. By default, all do.

        The step-by-step explanation shows the Q-values of those moves only.
        """
        return np.ones(len(moves), np.bool_)

    def clone(self) -> Self:
        """Return an independent environment in the same state. It relies on `mutable` being complete."""
        twin = copy.copy(self)
        for name in self.mutable:
            setattr(twin, name, getattr(self, name).copy())
        return twin
