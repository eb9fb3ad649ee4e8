"""What a problem needs in order to have trained weights. `environment.py` has the interface of a construction."""

from abc import abstractmethod
from typing import Any, ClassVar

from numpy.random import Generator

from greedyq.problems.base import InstanceT, Problem
from greedyq.problems.environment import Environment


class GeneratedProblem(Problem[InstanceT]):
    """It makes instances to train on, which is all that the update rule of a search needs."""

    @abstractmethod
    def generate(self, rng: Generator, family: str, size: int) -> InstanceT:
        """Generate a random instance of about `size` nodes from a family of graphs, points or sets.

        The shipped models are trained and validated on these alone, so vary the other parameters widely.
        """

    @abstractmethod
    def part(self, instance: InstanceT, rng: Generator, size: int) -> InstanceT:
        """Return a random sub-instance of `size` nodes that are close together. `size` is at most `instance.size`.

        Fine-tuning uses it to cut training instances out of a user's larger ones.
        """


class TrainableProblem(GeneratedProblem[InstanceT]):
    # Its greedy construction. `environment(instance)` is the initial state.
    environment: ClassVar[type[Environment]]
    # The families that `generate` accepts. Training draws from them uniformly, so repeat a name to draw it more often.
    families: ClassVar[tuple[str, ...]]
    # The fields of `models.training.config.Config` for which this problem overrides the default, by name.
    training: ClassVar[dict[str, Any]] = {}
    # What benchmark titles call the instances that `classic` generates.
    classic_name: ClassVar[str] = "Barabasi-Albert"

    @abstractmethod
    def classic(self, rng: Generator, size: int) -> InstanceT:
        """Generate a random instance of `size` nodes from the distribution that benchmarks use by default.

        For the main problems of the S2V-DQN paper, this is the paper's distribution.
        """
