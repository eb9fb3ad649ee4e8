from itertools import count

import torch

from greedyq.prediction.run import TrainingRun
from greedyq.prediction.training import Schedule, train


def pulled_towards_ten(run, epochs, best_at):
    """Trains one weight from 0 towards 10, while validation prefers `best_at`."""
    network = torch.nn.Linear(1, 1, bias=False)
    torch.nn.init.zeros_(network.weight)
    outcome = train(
        network,
        lambda: ((network.weight.sum() - 10) ** 2 for _ in range(5)),
        lambda: abs(network.weight.item() - best_at),
        Schedule(steps_per_epoch=5, epochs=epochs, patience=4, learning_rate=0.02),
        run,
        "test",
    )
    return network.weight.item(), outcome


def test_training_stops_early_and_keeps_the_best_epoch():
    weight, outcome = pulled_towards_ten(TrainingRun(), 1000, best_at=1)
    assert abs(weight - 1) == outcome.error < 0.06
    assert outcome.epochs < 25


def test_training_ends_at_the_time_limit_or_the_last_epoch():
    assert 50 <= pulled_towards_ten(TrainingRun(1, clock=count().__next__), 1000, best_at=10)[1].seconds <= 66
    assert pulled_towards_ten(TrainingRun(epochs=3), 1000, best_at=10)[1].epochs == 3
    assert pulled_towards_ten(TrainingRun(1e-9), 1000, best_at=10)[0] > 0
