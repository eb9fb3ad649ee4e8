"""All the networks of one model, and how they are trained."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from torch import Tensor, nn

from greedyq.prediction.run import TrainingRun
from greedyq.prediction.temporal.chains import NODE, RELATION, TARGET
from greedyq.prediction.temporal.coevolution import Coevolution, choose_vector_rows
from greedyq.prediction.temporal.history import History
from greedyq.prediction.temporal.pure import PureModel
from greedyq.prediction.temporal.ranker import Ranker
from greedyq.prediction.temporal.sampling import sample_targets
from greedyq.prediction.temporal.waits import Waits, count_steps
from greedyq.prediction.training import Schedule, train
from greedyq.problems.kernels.arrays import Indices

_VALIDATION_SHARE = 0.1
_MAX_VALIDATION_QUERIES = 6000
_BATCH = 256
_REPLAYS_PER_EPOCH = 12  # the kept states must stay close to what the weights would give, or training misleads
_MIN_STEPS_PER_REPLAY = 4


class Trained(NamedTuple):
    """What a model remembers of its training."""

    targets: int  # how many the table had
    until: float  # the table's last time
    seconds: float
    pure_seconds: float


class Networks(nn.Module):
    """The model's ranker and waits, and perhaps the pure model to compare with."""

    def __init__(
        self, history: History, vector_rows: Indices, relations: int, *, pure: bool, follows_drift: bool
    ) -> None:
        super().__init__()
        self.history, self.vector_rows, self.relations = history, vector_rows, relations
        self.follows_drift = follows_drift
        self.ranker = Ranker(Coevolution(history, vector_rows, relations))
        self.pure = PureModel(Coevolution(history, vector_rows, relations)) if pure else None
        # By kind of chain: the wait until the same event, and for a user also the wait until any event.
        kinds = [history.repeat_kind] if history.relational else [history.repeat_kind, NODE]
        self.waits = {kind: Waits(self.ranker.embeddings, kind, follows_drift) for kind in kinds}
        self.wait_modules = nn.ModuleList(self.waits.values())

    def replay(self, start: int = 0) -> None:
        self.ranker.embeddings.replay(start)
        if self.pure is not None:
            self.pure.embeddings.replay(start)
        for waits in self.waits.values():
            if waits.drift is not None:
                waits.drift.forget(start)


def fit_networks(history: History, run: TrainingRun, pure: bool) -> tuple[Networks, Trained]:
    """Train on the log, but for its last tenth, which is for validation."""
    first_held_out = history.times[int((1 - _VALIDATION_SHARE) * history.size)]
    split = int(history.count_before(first_held_out) or history.count_through(first_held_out))
    pool = np.unique(history.records[history.asked_records(0, history.size), TARGET])
    relations = int(history.records[: history.size, RELATION].max()) // 2 + 1
    vector_rows = choose_vector_rows(history, split, pool)
    networks = Networks(history, vector_rows, relations, pure=pure, follows_drift=True).to(run.device)

    part = run.part(0.8 if pure else 1.0)
    _fit_choice(networks.ranker, split, pool, 5, part.part(0.8), "ranking")
    for at, waits in enumerate(networks.waits.values()):
        waits.fit(networks.ranker.embeddings, split, part.part(0.9 / (len(networks.waits) - at)))
    seconds = part.elapsed

    pure_seconds = 0.0
    if networks.pure is not None:
        part = run.part(0.9)
        networks.pure.start_from(history.returns(history.repeat_kind, history.event_records(0, split))[1])
        _fit_choice(networks.pure, split, pool, 4, part, "pure model")
        pure_seconds = part.elapsed
    return networks.eval(), Trained(len(pool), float(history.times[history.size - 1]), seconds, pure_seconds)


def _fit_choice(
    network: Ranker | PureModel, split: int, pool: Indices, epochs: int, run: TrainingRun, label: str
) -> None:
    """Train on the records below `split`. A small log gets more `epochs`, up to 20."""
    embeddings, history, random = network.embeddings, network.embeddings.history, np.random.default_rng(run.seed)
    training = history.asked_records(0, split)
    held_out = random.permutation(history.asked_records(split, history.size))[:_MAX_VALIDATION_QUERIES]
    batches = np.array_split(held_out, math.ceil(len(held_out) / _BATCH))
    validation = [sample_targets(history, batch, pool, random) for batch in batches]
    steps = count_steps(len(training), _BATCH)
    steps_per_replay = max(_MIN_STEPS_PER_REPLAY, math.ceil(steps / _REPLAYS_PER_EPOCH))

    def losses() -> Iterator[Tensor]:
        for step, batch in enumerate(np.array_split(random.permutation(training), steps)):
            if step % steps_per_replay == 0:
                embeddings.replay()
            yield network.loss(sample_targets(history, batch, pool, random))

    def validation_error() -> float:
        embeddings.replay()
        return network.validate(validation)

    epochs = min(20, max(epochs, 200 * epochs // steps))
    schedule = Schedule(steps, epochs, patience=2, learning_rate=5e-3, weight_decay=0.05)
    train(network, losses, validation_error, schedule, run, label)
    embeddings.replay()
