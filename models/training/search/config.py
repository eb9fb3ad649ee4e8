"""The settings of a run that trains an update rule."""

from dataclasses import dataclass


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
