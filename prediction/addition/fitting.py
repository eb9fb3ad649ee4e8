"""Trains a network that adds, with or without the program, on sums alone."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn

from greedyq.prediction.addition.images import distorted
from greedyq.prediction.addition.sums import Sums
from greedyq.prediction.run import TrainingRun
from greedyq.prediction.training import Outcome, Schedule, train

_IMAGES_PER_BATCH = 128
_EPOCHS = 30
_MIN_STEPS_PER_EPOCH = 40  # a small table is passed over several times between validations


def train_adder(
    network: nn.Module, sums: Sums, training: np.ndarray, validation: np.ndarray, run: TrainingRun, label: str
) -> Outcome:
    """Maximise the likelihood of the training sums. The outcome's error is the share of wrong validation sums."""
    repeated = np.tile(training, max(1, _MIN_STEPS_PER_EPOCH // len(sums.cut(training, _IMAGES_PER_BATCH))))

    def losses() -> Iterator[Tensor]:
        parts = sums.cut(repeated[torch.randperm(len(repeated)).numpy()], _IMAGES_PER_BATCH)
        for index in torch.randperm(len(parts)).tolist():
            batch, known = sums.batch(parts[index], run.device), sums.digits(parts[index], run.device)
            yield surprise(network(distorted(batch.images), batch.a, batch.b, known), known).mean()

    def validation_error() -> float:
        return 1 - float(are_right(network, sums, validation, run.device).mean())

    steps = len(sums.cut(repeated, _IMAGES_PER_BATCH))
    return train(
        network,
        losses,
        validation_error,
        Schedule(steps, _EPOCHS, patience=10, learning_rate=5e-3, weight_decay=0.01),
        run,
        label,
    )


def surprise(digits: Tensor, known: Tensor) -> Tensor:
    """Minus the log probability of each row's sum."""
    return -(digits.gather(2, known[:, :, None]) + 1e-9).log().sum((1, 2))


@torch.no_grad()
def added(network: nn.Module, sums: Sums, chosen: np.ndarray, device: str) -> list[int]:
    """Return the network's sum for each chosen row."""
    found: dict[int, int] = {}
    for batch in sums.batches(chosen, device):
        digits = network(batch.images, batch.a, batch.b).argmax(2).tolist()
        found |= {row: int("".join(map(str, number))) for row, number in zip(batch.rows.tolist(), digits, strict=True)}
    return [found[row] for row in chosen.tolist()]


def are_right(network: nn.Module, sums: Sums, chosen: np.ndarray, device: str) -> np.ndarray:
    answers = added(network, sums, chosen, device)
    return np.array([answer == sums.sums[row] for row, answer in zip(chosen.tolist(), answers, strict=True)], np.bool_)
