"""The settings of a run that trains an update rule."""

import math
from dataclasses import dataclass, replace
from typing import Literal

# What is trained: the weights that act in every run, those of the long runs' features, or the dense rule.
Stage = Literal["main", "long", "dense"]


@dataclass(frozen=True)
class SearchConfig:
    """Cards and snapshots store these field names."""

    problem: str
    seed: int = 0
    steps: int = 1200  # generations of the evolution strategy
    minutes: float | None = None  # if set, the run takes this long instead
    population: int = 20  # candidate rules in each generation
    trials: int = 4  # runs in each generation, which all of its candidates make on the same graphs with the same seeds
    # How far candidates differ at the start and at the end, in multiples of each weight's own step size.
    first_spread: float = 0.45
    last_spread: float = 0.15
    graphs: int = 400  # generated training graphs
    smallest: int = 250  # their sizes in nodes, before reductions
    largest: int = 3000
    fewest_sweeps: int = 40  # the lengths of the runs
    most_sweeps: int = 4000
    most_work: float = 30_000  # a run on a large graph is shortened to about this many microseconds

    def for_long_runs(self, share: float) -> "SearchConfig":
        """Long runs cost more and have few weights, so there are fewer. They would solve a small graph outright."""
        return replace(
            self,
            steps=int(share * self.steps),
            population=10,
            trials=2,
            first_spread=0.4,
            last_spread=0.25,
            graphs=math.ceil(self.graphs / 4),
            smallest=700,
            largest=4000,
            fewest_sweeps=2000,
            most_sweeps=40_000,
            most_work=300_000,
        )

    def for_dense_rule(self) -> "SearchConfig":
        return replace(
            self,
            steps=self.steps // 5,
            population=14,
            trials=2,
            first_spread=0.4,
            last_spread=0.2,
            graphs=math.ceil(self.graphs / 8),
            smallest=300,
            largest=700,
            fewest_sweeps=100,
            most_sweeps=4000,
        )
