"""Everything that decides a training run."""

from dataclasses import dataclass

from greedyq.models.architecture import Form


@dataclass(frozen=True)
class Config:
    """A problem's `training` overrides these defaults."""

    problem: str
    seed: int = 0
    steps: int = 40_000  # gradient steps
    minutes: float | None = None  # if given, the run lasts this long instead

    form: Form = "mean_field"
    width: int = 32
    rounds: int = 5
    share: float = 0.08  # of the remaining nodes, picked in each pass at inference
    sure: float = 0.0  # see `PickRule`

    smallest: int = 40  # nodes in a training graph
    largest: int = 250
    giants: float = 0.0  # the share of them that are five times as large
    teaching: int = 60  # the search's units of work for each of them
    training_share: float = 0.15  # picked in each pass on one

    warm_start: float = 0.8  # the share of the run that learns from demonstrations alone
    imitation: float = 30.0  # their weight after that, beside the returns'
    n_step: int = 2
    rivals: int = 1  # actions compared with the greedy one in each state
    batch: int = 16
    replay: int = 1500  # states gathered at a time
    reuse: int = 4  # how often each is drawn
    learning_rate: float = 4e-3  # falls linearly to 0
    target_rate: float = 0.02  # how far the target network moves to the trained one in each step

    epoch: int = 4000  # steps between validations and snapshots
    validation_sizes: tuple[int, ...] = (60,) * 20 + (250,) * 10 + (1000,) * 2  # for each family
