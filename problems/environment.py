"""What a greedy construction looks like to the Q-network, whatever the problem."""

import copy
import math
from abc import ABC, abstractmethod
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from greedyq.problems.kernels.arrays import Features, Flags, Indices


class ObservationSpec(NamedTuple):
    """The shape and meaning of a process's observations. A checkpoint fits exactly one signature."""

    version: int  # counts from 1; a later one adds features after those of the one before
    node_features: int
    channels: int
    action_features: int


class Observation(NamedTuple):
    """What is left of an instance, as a sparse graph with the actions open on it.

    Features carry no unit. The scales turn the network's outputs back into the process's unit of reward.
    Every arc has its reverse. A node's channel 0 is non-negative and sums to at most 1: it is the share of
    the node's attention that each neighbour has.
    """

    node_features: Features  # [nodes, node_features]
    node_scale: Features  # [nodes]
    offsets: Indices  # [nodes + 1]; node i hears arcs offsets[i] up to offsets[i + 1]
    neighbors: Indices  # [arcs]
    couplings: Features  # [arcs, channels]
    action_nodes: Indices  # [actions, 2], the same node twice where an action concerns one
    action_features: Features  # [actions, action_features]
    action_scale: Features  # [actions]
    action_error_logit: (
        Features  # [actions], hand-made log-odds that the action is a mistake, which the network corrects
    )
    action_penalty: Features  # [actions], a hand-made cost of taking the action now and not later
    moves: Indices  # [actions, 2], each action as `Environment.apply` takes it
    base_value: float  # a hand-made estimate of the reward to come, which the network corrects


class PartialSolution(NamedTuple):
    """A partial solution in the instance's own nodes, to show to a person."""

    marks: Indices  # [nodes]: 1 in the solution, -1 on the other side of it, 0 neither or not yet
    links: frozenset[tuple[int, int]]
    edges_left: int
    components_left: int

    def differs(self, other: "PartialSolution") -> bool:
        return self[1:] != other[1:] or bool((self.marks != other.marks).any())


class Environment(ABC):
    """A greedy construction as a deterministic Markov decision process.

    Rewards add up to the objective, apart from its sign, a constant and a positive factor. Higher is better.
    """

    observation_specs: ClassVar[
        tuple[ObservationSpec, ...]
    ]  # every version, oldest first: users' checkpoints need theirs
    version: int | None = None  # of its observations, if not the latest
    mutable: ClassVar[tuple[str, ...]]  # what a step changes in place

    @abstractmethod
    def __init__(self, instance: Any) -> None:
        """The state before any choice."""

    @property
    @abstractmethod
    def done(self) -> bool:
        """Whether the solution is complete."""

    @property
    def observation_spec(self) -> ObservationSpec:
        return self.observation_specs[(self.version or 0) - 1]

    def observe(self) -> Observation:
        """The current state, with at least one action. Not for a process that is done."""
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
        """With all the latest version's features."""

    @abstractmethod
    def apply(self, moves: Indices) -> float:
        """Make the moves in order, passing over any that an earlier one ruled out. Returns the reward."""

    @abstractmethod
    def complete(self, deadline: float = math.inf) -> bool:
        """Finish by the problem's best simple hand-made rule, in near-linear time.

        Past the deadline it takes what is left in the order that it comes, and returns False.
        """

    @abstractmethod
    def solution(self) -> Indices:
        """The nodes of the finished solution."""

    @abstractmethod
    def agrees(self, moves: Indices) -> Flags:
        """For each move, whether the finished solution could have been built with it."""

    @abstractmethod
    def adopt(self, solution: Indices) -> None:
        """From the state before any choice, become finished with this solution, for `agrees` to consult."""

    @abstractmethod
    def partial_solution(self) -> PartialSolution: ...

    def subjects(self, moves: Indices) -> Indices:
        """[moves, 2]: the instance's nodes that each move is about, or -1."""
        return moves[:, [0, 0]]

    def adds(self, moves: Indices) -> Flags:
        """For each move, whether it puts its subjects into the solution. Only those moves' values are shown."""
        return np.ones(len(moves), np.bool_)

    def clone(self) -> Self:
        """An independent process in the same state."""
        twin = copy.copy(self)
        for name in self.mutable:
            setattr(twin, name, getattr(self, name).copy())
        return twin
