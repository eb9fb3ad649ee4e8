"""Everything that decides a training run."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Config:
    """A problem's `training` overrides these defaults."""

    problem: str
    seed: int = 0
    steps: int = 16_000  # gradient steps
    minutes: float | None = None  # if given, the run lasts this long instead

    width: int = 32
    rounds: int = 5
    share: float = 0.06  # of the remaining nodes, picked in each pass at inference

    smallest: int = 20  # nodes in a training graph
    largest: int = 160
    attempts: int = 4  # pairs of further episodes on each training graph; the best episode is retraced
    attempt_share: float = 0.12
    exploration: float = 0.5  # the spread of log-normal noise on the advantages in an attempt

    n_step: int = 2
    rivals: int = 3  # actions compared with the greedy one in each state
    imitation: float = 2.0  # the weight of the best attempt's evidence, beside the returns'
    restraint: float = 0.01  # the penalty on corrections to the hand-made doubts
    batch: int = 32
    fresh: int = 6  # new states for each gradient step
    replay: int = 2000  # states
    learning_rate: float = 2e-3  # falls linearly to 0
    target_rate: float = 0.02  # how far the target network moves to the trained one in each step

    epoch: int = 2000  # steps between validations and snapshots
    validation_sizes: tuple[int, ...] = (60,) * 12 + (250,) * 6 + (1000,)  # for each family
