"""DeepCoevolve and Know-Evolve as published: embeddings and a Rayleigh process, with no features of the history."""

import math

import numpy as np
import torch
from torch import Tensor, nn

from greedyq.prediction.temporal.chains import PREVIOUS
from greedyq.prediction.temporal.coevolution import Coevolution
from greedyq.prediction.temporal.features import Described, describe
from greedyq.prediction.temporal.sampling import Sample, choice_loss
from greedyq.prediction.temporal.waits import rayleigh_loss, rayleigh_median
from greedyq.problems.kernels.arrays import Indices, Reals


class PureModel(nn.Module):
    """One compatibility, alpha = exp(mu_s' R mu_o + b), gives both the next target and the wait.

    The target is o with a probability in proportion to alpha. The wait d until a pair's next event has the density
    alpha d exp(-alpha d^2 / 2). Training maximises the likelihood of both.
    """

    def __init__(self, embeddings: Coevolution) -> None:
        super().__init__()
        self.embeddings, self.bias = embeddings, nn.Parameter(torch.zeros(()))

    def start_from(self, waits: Reals) -> None:
        """Set b to the likeliest for these waits, since gradient steps would take long to get there."""
        if len(waits):
            self.bias.data.fill_(math.log(2 / np.mean((waits / self.embeddings.history.clock.tick) ** 2)))

    def forward(self, described: Described) -> Tensor:
        return self.embeddings(described)[1]

    def loss(self, sample: Sample) -> Tensor:
        history, tensor = self.embeddings.history, self.embeddings.tensor
        loss = choice_loss(self(sample.described) + tensor(sample.log_weights))
        previous = history.links[sample.records, history.repeat_kind, PREVIOUS]
        waits = history.ticks[sample.records] - history.ticks[previous]
        returned = (previous >= 0) & (waits > 0)
        if returned.any():
            log_waits = tensor(np.log(waits[returned], dtype=np.float32))
            loss = loss + rayleigh_loss(self._log_alpha_after(previous[returned]), log_waits) * returned.mean()
        return loss

    def validate(self, samples: list[Sample]) -> float:
        return float(np.mean([float(self.loss(sample)) for sample in samples]))

    def median_waits(self, records: Indices) -> Reals:
        """Return the wait until each record's event happens again, in the user's unit."""
        log_alpha = self._log_alpha_after(records).double().cpu().numpy()
        return np.exp(rayleigh_median(log_alpha)) * self.embeddings.history.clock.tick

    def _log_alpha_after(self, records: Indices) -> Tensor:
        history = self.embeddings.history
        queries, targets = history.queries_of(records)
        just_after = queries._replace(ends=history.count_through(queries.times))
        return self(describe(history, just_after, targets[:, None]))[:, 0] + self.bias
