"""What the replica search needs to know about a problem."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator

from greedyq.problems.common.spins import SpinSystem
from greedyq.problems.graph import Graph
from greedyq.problems.kernels.arrays import Flags
from greedyq.problems.kernels.rng import RngState
from greedyq.solvers.budget import Budget


class Core(ABC):
    """What is left of a graph after the problem's reduction rules. A solution of it is a mask over its nodes."""

    graph: Graph  # it has no edges if the rules solved the whole problem
    optimum: float | None = None  # the original graph's, if the rules solved the problem and give it exactly

    @abstractmethod
    def __init__(self, graph: Graph, deadline: float) -> None:
        """Apply the reduction rules. They may stop early in order to meet the deadline."""

    @abstractmethod
    def project(self, solution: Flags) -> Flags:
        """Map a solution of the original graph to one of the core."""

    @abstractmethod
    def lift(self, solution: Flags) -> Flags:
        """Map a solution of the core to one of the original graph."""

    @abstractmethod
    def spin_system(self) -> SpinSystem:
        """Build the system whose best spins give a best solution. The core must have an edge."""

    @abstractmethod
    def solution_of(self, spins: Flags) -> Flags:
        """Make a feasible solution from the mask of the nodes whose spins are 1."""

    @abstractmethod
    def value(self, solution: Flags) -> float:
        """How good the solution is. Higher is better."""

    @abstractmethod
    def crossover(self, best: Flags, other: Flags) -> bool:
        """Improve `best` in place with parts of `other`, so that it is as good as both. Returns whether it changed."""

    def local_search(self, best: Callable[[], Flags], budget: Budget, rng_state: RngState) -> Iterator[Flags]:
        """Another search, to run in turns with annealing if the `Plan` gives it time. It adds its work to the budget.

        About once a millisecond it yields a feasible solution. `best` gives the best one so far.
        """
        return iter(())

    @abstractmethod
    def disagreement(self, parents: Flags) -> tuple[Graph, Callable[[Flags], Flags]]:
        """Fix everything on which the solutions `parents` [solutions, nodes] agree.

        Returns the smaller instance that remains, and a function that maps its solutions to solutions of the core.
        """
