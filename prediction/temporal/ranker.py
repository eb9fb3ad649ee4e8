"""Scores a query's candidate targets by their history and by the embeddings' compatibility."""

import itertools

import numpy as np
import torch
from torch import Tensor, nn

from greedyq.prediction.temporal.coevolution import Coevolution
from greedyq.prediction.temporal.features import CHAIN_FEATURES, Described, recent_facts
from greedyq.prediction.temporal.sampling import Sample, choice_loss

_HIDDEN = 64
_RULE_WIDTH = 32
_FEATURE_SCALE = 0.4  # brings the logarithms of counts and ages near 1
_EMBEDDING_WEIGHTS = 0.0, 0.25, 0.5, 0.75, 1.0


class Ranker(nn.Module):
    """log intensity = f + g log alpha, where f is a small network on the history's features.

    The embeddings learn what f leaves unexplained. They can also memorise the training rows, so validation chooses
    their weight g, one for the pairs that have met and one for those that have not.

    For facts, f also gets what a pair's last relations say of the one asked for, as in the rule that a visit
    follows the intent to meet.
    """

    embedding_weights: Tensor

    def __init__(self, embeddings: Coevolution) -> None:
        super().__init__()
        self.embeddings, history = embeddings, embeddings.history
        self.register_buffer("embedding_weights", torch.zeros(2))
        self.of_target = nn.Linear(history.links.shape[1] * CHAIN_FEATURES, _HIDDEN, bias=False)
        self.of_source = nn.Linear((1 + history.relational) * CHAIN_FEATURES, _HIDDEN)
        self.layers = nn.Sequential(
            nn.ReLU(inplace=True), nn.Linear(_HIDDEN, _HIDDEN // 2), nn.ReLU(inplace=True), nn.Linear(_HIDDEN // 2, 1)
        )
        if history.relational:
            self.of_relation, self.rule_heads = embeddings.by_relation(_HIDDEN), embeddings.by_relation(_RULE_WIDTH)
            self.rule_bodies = nn.Embedding(embeddings.known_relations + 1, _RULE_WIDTH, padding_idx=0)
            self.rule_bodies.weight.data *= 0.3
            self.of_rules = nn.Linear(len(history.clock.decay_rates), _HIDDEN, bias=False)

    def forward(self, described: Described) -> Tensor:
        """Return the log intensities, [queries, targets]."""
        by_history, log_alpha, met = self._parts(described)
        return by_history + self.embedding_weights[met] * log_alpha

    def loss(self, sample: Sample) -> Tensor:
        by_history, log_alpha, _ = self._parts(sample.described)
        by_history = by_history + self.embeddings.tensor(sample.log_weights)
        return choice_loss(by_history) + choice_loss(by_history.detach() + log_alpha)

    def validate(self, samples: list[Sample]) -> float:
        """Set the embeddings' weights to the best, and return the loss with them."""
        parts = [self._parts(sample.described) for sample in samples]
        by_history, log_alpha, met = map(torch.cat, zip(*parts, strict=True))
        by_history += self.embeddings.tensor(np.concatenate([sample.log_weights for sample in samples]))
        options = by_history.new_tensor(list(itertools.product(_EMBEDDING_WEIGHTS, repeat=2)))
        losses = torch.stack([choice_loss(by_history + weights[met] * log_alpha) for weights in options])
        self.embedding_weights.copy_(options[losses.argmin()])
        return float(losses.min())

    def _parts(self, described: Described) -> tuple[Tensor, Tensor, Tensor]:
        """Return f, log alpha, and 1 where the pair has met."""
        embeddings = self.embeddings
        source_features, target_features = scaled_features(embeddings, described)
        context, hidden = self.of_source(source_features), self.of_target(target_features)
        if embeddings.history.relational:
            relations = embeddings.relation_rows(described.queries.relations)
            context = context + self.of_relation(relations)
            hidden.index_put_(*self._rules(described, relations), accumulate=True)
        by_history = self.layers(hidden.add_(context[:, None]).flatten(0, 1)).view(described.targets.shape)
        return by_history, embeddings(described)[1], embeddings.tensor(described.pair_records >= 0).long()

    def _rules(self, described: Described, relations: Tensor) -> tuple[tuple[Tensor, ...], Tensor]:
        """Return the places of the pairs that have met, and what their last facts add to the hidden layer."""
        embeddings = self.embeddings
        places, recent, decays = recent_facts(embeddings.history, described)
        queries, targets = map(embeddings.tensor, places)
        support = self.rule_heads(relations) @ self.rule_bodies.weight.T
        support = support[queries[:, None], embeddings.relation_rows(recent)]
        return (queries, targets), self.of_rules((support[..., None] * embeddings.tensor(decays)).sum(1))


def scaled_features(embeddings: Coevolution, described: Described) -> tuple[Tensor, Tensor]:
    """Return the features as a network takes them: [queries, features] and [queries, targets, features]."""
    source, target = embeddings.tensor(described.source_features), embeddings.tensor(described.target_features)
    return (source.flatten(1) + 1).log_().mul_(_FEATURE_SCALE), (target.flatten(2) + 1).log_().mul_(_FEATURE_SCALE)
