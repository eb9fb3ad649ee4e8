"""Everything that decides a training run."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Config:
    problem: str
    restraint: float  # the penalty on corrections to the hand-made doubts
    seed: int = 0
    steps: int = 40_000  # gradient steps
    minutes: float | None = None  # if given, the run lasts this long instead

    width: int = 32
    rounds: int = 5
    share: float = 0.06  # of the remaining nodes, picked in each pass at inference

    smallest: int = 20  # nodes in a training graph
    largest: int = 120
    exploration: float = 0.25  # chance that a pass makes a sampled move instead of the best ones
    collection_share: float = 0.05

    n_step: int = 2
    rivals: int = 4  # actions compared with the greedy one in each state
    batch: int = 32
    fresh: int = 8  # new states for each gradient step
    replay: int = 2000  # states
    learning_rate: float = 2e-3  # falls linearly to 0
    target_rate: float = 0.02  # how far the target network moves to the trained one in each step

    epoch: int = 2000  # steps between validations and snapshots
    validation_sizes: tuple[int, ...] = (60,) * 8 + (250,) * 4 + (1000,)  # for each family
