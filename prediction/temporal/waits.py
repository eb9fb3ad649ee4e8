"""Predicts the wait after an event until it happens again, given that it does."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np
import torch
from scipy.special import ndtr, softmax
from torch import Tensor, nn

from greedyq.prediction.run import TrainingRun
from greedyq.prediction.temporal.coevolution import WIDTH, Coevolution
from greedyq.prediction.temporal.drift import Drift
from greedyq.prediction.temporal.features import CHAIN_FEATURES, describe
from greedyq.prediction.temporal.history import Queries
from greedyq.prediction.temporal.ranker import scaled_features
from greedyq.prediction.training import Schedule, train
from greedyq.problems.kernels.arrays import Indices, Reals

DISTRIBUTIONS = "the median wait", "a Rayleigh distribution", "a mixture of log-normal distributions"
_CONSTANT, _RAYLEIGH, _MIXTURE = range(3)
_COMPONENTS = 6
_MIN_SPREAD = 0.1  # of a component's log wait; whole days would otherwise give spikes of unbounded likelihood
_HIDDEN = 64
_BATCH = 512
_EMBEDDING_SCALE = 0.2  # makes the embeddings, which are the easier to overfit, slower to learn from than the features
_MAX_VALIDATION_WAITS = 10_000
_MAX_EXPONENT = 6.0  # above this, the Rayleigh loss grows linearly, so that one long wait cannot overflow it


class Waits(nn.Module):
    """A network gives the wait's distribution from the event's features and embeddings.

    The Rayleigh distribution has a light tail, and people's waits range from seconds to weeks. So a mixture
    (Shchur et al., "Intensity-free learning of temporal point processes", 2020) is trained too, and validation
    chooses between the two and a constant. Waits are in ticks, and the networks work on their logarithms.

    If it `follows_drift`, each prediction is scaled by how much longer than predicted the latest waits were.
    """

    distribution: Tensor  # an index into DISTRIBUTIONS
    constant: Tensor  # the median of the training log's log waits

    def __init__(self, embeddings: Coevolution, kind: int, follows_drift: bool) -> None:
        super().__init__()
        self.kind = kind
        history = embeddings.history
        inputs = (history.links.shape[1] + 1 + history.relational) * CHAIN_FEATURES + WIDTH + 1
        self.register_buffer("distribution", torch.tensor(_CONSTANT))
        # Where nothing has ever happened twice, all that is known is that a wait is longer than the log.
        self.register_buffer("constant", torch.tensor(math.log(history.clock.span), dtype=torch.float64))
        self.networks = nn.ModuleDict(
            {str(_RAYLEIGH): _network(inputs, 1), str(_MIXTURE): _network(inputs, 3 * _COMPONENTS)}
        )
        self.drift = Drift(history, kind, partial(self._log_medians_after, embeddings)) if follows_drift else None

    def median(self, embeddings: Coevolution, queries: Queries, targets: Indices) -> Reals:
        """Return the median wait, in the user's unit, after each query is answered by its target."""
        log_waits = self._log_medians(int(self.distribution), _inputs(embeddings, queries, targets))
        if self.drift is not None and len(log_waits):
            log_waits += self.drift.at(queries.times)
        return np.exp(log_waits) * embeddings.history.clock.tick

    def _log_medians_after(self, embeddings: Coevolution, records: Indices) -> Reals:
        return self._log_medians(int(self.distribution), _inputs(embeddings, *embeddings.history.queries_of(records)))

    def fit(self, embeddings: Coevolution, split: int, run: TrainingRun) -> None:
        """Learn the waits in chains of this kind from the records below `split`, and choose by the others."""
        history = embeddings.history
        records, waits = history.returns(self.kind, history.event_records(0, split))
        held_out = history.returns(self.kind, history.event_records(split, history.size))
        if len(all_waits := np.concatenate([waits, held_out[1]])):
            self.constant.fill_(math.log(np.median(all_waits) / history.clock.tick))
        if not len(waits) or not len(held_out[1]):
            return
        random = np.random.default_rng(run.seed)
        chosen = random.permutation(len(held_out[0]))[:_MAX_VALIDATION_WAITS]
        inputs, validation = (_inputs(embeddings, *history.queries_of(part)) for part in (records, held_out[0][chosen]))
        log_waits = np.log(waits / history.clock.tick)
        validation_waits = np.log1p(held_out[1][chosen] / history.clock.tick)

        def error(distribution: int) -> float:
            return float(np.abs(np.logaddexp(0, self._log_medians(distribution, validation)) - validation_waits).mean())

        self._start_from(log_waits)
        answers, steps = embeddings.tensor(log_waits.astype(np.float32)), count_steps(len(waits), _BATCH)

        def fit_network(distribution: int, share: float) -> float:
            network, loss = (
                self.networks[str(distribution)],
                rayleigh_loss if distribution == _RAYLEIGH else _mixture_loss,
            )

            def losses() -> Iterator[Tensor]:
                for batch in np.array_split(random.permutation(len(waits)), steps):
                    yield loss(network(inputs[batch]).squeeze(1), answers[batch])

            schedule = Schedule(
                steps, epochs=min(40, max(8, 2000 // steps)), patience=6, learning_rate=5e-3, weight_decay=0.05
            )
            return train(network, losses, lambda: error(distribution), schedule, run.part(share), "waits").error

        errors = error(_CONSTANT), fit_network(_RAYLEIGH, 0.3), fit_network(_MIXTURE, 1.0)
        self.distribution.fill_(int(np.argmin(errors)))

    def _start_from(self, log_waits: Reals) -> None:
        """Make each network's first answer fit all of the waits together."""
        means = np.quantile(log_waits, (np.arange(_COMPONENTS) + 0.5) / _COMPONENTS)
        log_alpha = math.log(2 / np.exp(2 * log_waits).mean())
        for distribution, bias in (_RAYLEIGH, [log_alpha]), (_MIXTURE, np.pad(means, _COMPONENTS)):
            *_, last = self.networks[str(distribution)].parameters()
            last.data.copy_(torch.tensor(bias))

    @torch.no_grad()
    def _log_medians(self, distribution: int, inputs: Tensor) -> Reals:
        if distribution == _CONSTANT:
            return np.full(len(inputs), float(self.constant))
        outputs = self.networks[str(distribution)](inputs).double().cpu().numpy()
        return rayleigh_median(outputs[:, 0]) if distribution == _RAYLEIGH else mixture_median(outputs)

    def parameters_in_use(self) -> int:
        chosen = str(int(self.distribution))
        return sum(part.numel() for part in self.networks[chosen].parameters()) if chosen in self.networks else 1


def count_steps(examples: int, largest_batch: int) -> int:
    """Return an epoch's steps. A small log gets smaller batches, so that it still has enough steps to learn in."""
    return math.ceil(examples / min(largest_batch, max(64, examples // 100)))


def rayleigh_loss(log_alpha: Tensor, log_waits: Tensor) -> Tensor:
    """The mean of -log(alpha d exp(-alpha d^2 / 2))."""
    exponent = log_alpha + 2 * log_waits
    capped = exponent.clamp(max=_MAX_EXPONENT)
    return (capped.exp() * (1 + exponent - capped) / 2 - log_alpha - log_waits).mean()


def rayleigh_median(log_alpha: Reals) -> Reals:
    """The logarithm of sqrt(2 log 2 / alpha)."""
    return (math.log(2 * math.log(2)) - log_alpha) / 2


def _mixture_loss(outputs: Tensor, log_waits: Tensor) -> Tensor:
    logits, means, spreads = outputs.split(_COMPONENTS, 1)
    spreads = _MIN_SPREAD + nn.functional.softplus(spreads)
    return (
        -(logits.log_softmax(1) - spreads.log() - ((log_waits[:, None] - means) / spreads) ** 2 / 2).logsumexp(1).mean()
    )


def mixture_median(outputs: Reals) -> Reals:
    """Find the median of each mixture of normal distributions by bisection. It lies between the extreme means."""
    logits, means, spreads = np.split(outputs, 3, axis=1)
    weights, spreads = softmax(logits, axis=1), _MIN_SPREAD + np.logaddexp(0, spreads)
    low, width = means.min(1), np.ptp(means, axis=1)
    for _ in range(16):
        width /= 2
        low += width * ((weights * ndtr(((low + width)[:, None] - means) / spreads)).sum(1) < 0.5)
    return low + width / 2


def _network(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(
        nn.Linear(inputs, _HIDDEN), nn.ReLU(), nn.Linear(_HIDDEN, _HIDDEN), nn.ReLU(), nn.Linear(_HIDDEN, outputs)
    )


@torch.no_grad()
def _inputs(embeddings: Coevolution, queries: Queries, targets: Indices) -> Tensor:
    described = describe(embeddings.history, queries, targets[:, None])
    (of_source, of_target), (sources, log_alpha) = scaled_features(embeddings, described), embeddings(described)
    return torch.cat([of_source, of_target[:, 0], _EMBEDDING_SCALE * sources, _EMBEDDING_SCALE * log_alpha], 1)
