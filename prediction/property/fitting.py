"""Sizes the networks, and trains them."""

import math
from collections.abc import Callable, Iterator

import numpy as np
import torch
from torch import Tensor

from greedyq.models.architecture import Form
from greedyq.prediction.property.features import Encoded, Encoder
from greedyq.prediction.property.network import GraphNetwork, Shape
from greedyq.prediction.property.splits import Split
from greedyq.prediction.property.targets import Target
from greedyq.prediction.run import TrainingRun
from greedyq.prediction.training import Schedule, count_parameters, train

_DEFAULT_PARAMETERS = 20_000
_MIN_WIDTH = 16
_LARGE_TABLE = 10_000  # graphs
_SMALL_TABLE_NETWORKS = 5
_MAX_BATCH_NODES = 20_000
_EPOCHS = 300
_LEARNING_RATE = 0.01
_MIN_STEPS_PER_EPOCH = 10


def most_networks(graphs: int) -> int:
    """How many are trained by default, if there is time."""
    return _SMALL_TABLE_NETWORKS if graphs < _LARGE_TABLE else 1


def default_width(form: Form, rounds: int, encoder: Encoder, outputs: int) -> int:
    """The largest multiple of 4, from 16, that keeps a network within 20,000 parameters."""
    width = _MIN_WIDTH
    with torch.device("meta"):
        while count_parameters(GraphNetwork(Shape(form, width + 4, rounds), encoder, outputs)) <= _DEFAULT_PARAMETERS:
            width += 4
    return width


def train_networks(
    make: Callable[[], GraphNetwork],
    graphs: Encoded,
    truth: np.ndarray,
    target: Target,
    folds: list[Split],
    count: int | None,
    run: TrainingRun,
) -> list[GraphNetwork]:
    """Train each network on a different split. `count` networks share the time equally.

    Without a `count`, the first network may use all the time. For a table of under 10,000 graphs, up to four more
    follow while the time that is left is as long as the last one took.
    """
    networks: list[GraphNetwork] = []
    for index in range(count or most_networks(len(truth))):
        part = run.part(1 / (count - index) if count else 1)
        networks.append(make().to(run.device))
        train_network(networks[-1], graphs, truth, target, folds[index % len(folds)], part, f"network {index + 1}")
        if not count and run.seconds_left < part.elapsed:
            break
    return networks


def train_network(
    network: GraphNetwork,
    graphs: Encoded,
    truth: np.ndarray,
    target: Target,
    split: Split,
    run: TrainingRun,
    label: str,
) -> None:
    count = len(split.training)
    size = min(64 if len(truth) >= _LARGE_TABLE else 32, math.ceil(_MAX_BATCH_NODES / graphs.sizes.mean()))
    steps = max(math.ceil(count / size), min(count, _MIN_STEPS_PER_EPOCH))
    answers = torch.from_numpy(truth).to(run.device)
    with torch.no_grad():
        held_out = list(network.batches(graphs, split.validation))

    def losses() -> Iterator[Tensor]:
        for chosen in np.array_split(split.training[torch.randperm(count).numpy()], steps):
            yield target.loss(network(network.collate(graphs, chosen)), answers[chosen])

    def validation_error() -> float:
        return target.error(torch.cat(list(map(network, held_out))).cpu().numpy(), truth[split.validation])

    schedule = Schedule(steps, _EPOCHS, patience=60, learning_rate=_LEARNING_RATE, weight_decay=0.05, muon=True)
    train(network, losses, validation_error, schedule, run, label)
