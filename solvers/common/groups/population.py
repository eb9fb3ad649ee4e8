"""The best divisions so far, and the evolution that adds to them."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Iterator
from threading import Lock
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from greedyq.problems.kernels.arrays import Indices
from greedyq.problems.kernels.rng import seeded_state
from greedyq.solvers.budget import Budget
from greedyq.solvers.common.groups.annealing import STEPS_PER_WORK
from greedyq.solvers.common.groups.network import Goal, Network, score

Making = Generator[bool, None, Indices]  # yields False about once a millisecond, and returns the labels

_MOST_MEMBERS = 24
_FOUNDING_SHARE = 0.35  # of the budget, at most, goes on the first members
_MOST_GROWTH = 4  # of the sweeps, from one division to the next
_MOST_SWEEPS_PER_NODE = 3  # a small network gains more from further divisions than from longer annealing
_OUTSIDER_SHARE = 0.15  # of the later children have a new division as one parent


def pass_work(network: Network) -> float:
    """The work of one simple pass over a network."""
    return (len(network.neighbors) + 4 * len(network.sizes)) / STEPS_PER_WORK


class Member(NamedTuple):
    cost: float
    labels: Indices
    cut: NDArray[np.uint8]  # a bit for each arc that joins two groups


class Population:
    """Feasible divisions that differ from each other, the best first. Several threads may add to it."""

    def __init__(self, network: Network, goal: Goal) -> None:
        self._network = network
        self._goal = goal
        self._lock = Lock()
        self.members: list[Member] = []

    def add(self, labels: Indices, grow: bool = True, checked: bool = False) -> bool:
        """Add a division if it is feasible, and return whether it is the best so far.

        Without `grow` it replaces the most similar member that is no better, which keeps the members diverse.
        One that the problem has `checked` counts as feasible even if rounding error puts a load over the capacity.
        """
        cost, overload, cut = score(self._network, self._goal, labels)
        if overload and not checked:
            return False
        new = Member(cost, labels, np.packbits(cut))
        with self._lock:
            members = self.members.copy()
            is_best = not members or cost < members[0].cost
            distances = [int(np.bitwise_count(member.cut ^ new.cut).sum()) for member in members]
            if 0 in distances and not is_best:
                return False
            if not grow or len(members) >= _MOST_MEMBERS:
                worse = [at for at, member in enumerate(members) if member.cost >= cost]
                if not worse:
                    return False
                del members[min(worse, key=distances.__getitem__)]
            self.members = sorted([new, *members], key=lambda member: member.cost)
        return is_best


class Breeder(ABC):
    """One thread's way of making divisions. `sweeps` sets the effort that goes into each."""

    first_sweeps: ClassVar[float]
    runs: ClassVar[float]  # the effort grows until the budget has room for about this many divisions
    learned: bool = False  # whether trained weights have taken part
    finishing_work: float = 0.0  # of each division, which cannot be interrupted

    def __init__(self, network: Network, goal: Goal, seed: int, budget: Budget) -> None:
        self.network = network
        self.goal = goal
        self.budget = budget
        self.rng_state = seeded_state(seed)
        self.rng = np.random.default_rng(seed)
        self.sweeps = self.first_sweeps

    @abstractmethod
    def greedy(self, feasible: Indices) -> Making:
        """Make a feasible division quickly, by moves that only gain. It may start from the one that is given."""

    @abstractmethod
    def fresh(self) -> Making:
        """Make a division from nothing."""

    @abstractmethod
    def child(self, better: Indices, other: Indices) -> Making:
        """Make a division that keeps what the two agree on. They may be the same."""

    def charge(self, network: Network, passes: float) -> None:
        """Count the work of this many passes over a network."""
        self.budget.work += 15 + passes * pass_work(network)

    def evolve(self, population: Population) -> Iterator[bool]:
        """Add to the population while there is time to finish a division, and yield whether its best has changed."""
        budget = self.budget
        for _ in range(_MOST_MEMBERS):
            before = budget.used
            yield population.add((yield from self.fresh()))
            self.charge(self.network, 1)
            taken = max(budget.used - before, 1e-9)
            wanted = self.sweeps * min(1 / (self.runs * taken), _MOST_GROWTH)
            self.sweeps = max(self.first_sweeps, min(wanted, _MOST_SWEEPS_PER_NODE * len(self.network.sizes)))
            if budget.used + taken > _FOUNDING_SHARE:
                break
        while (1 - budget.used) * budget.expected_work >= self.finishing_work:
            members = population.members
            first = self.rng.integers(len(members), size=2).min()
            second = (first + 1 + self.rng.integers(max(len(members) - 1, 1))) % len(members)
            better, other = members[min(first, second)].labels, members[max(first, second)].labels
            if self.rng.random() < _OUTSIDER_SHARE:
                better = members[first].labels
                other = yield from self.fresh()
            yield population.add((yield from self.child(better, other)), grow=False)
            self.charge(self.network, 1)
