"""Describes a query's source and each candidate target by their history before the query's time."""

import math
from typing import NamedTuple

import numpy as np

from greedyq.prediction.temporal.chains import (
    COUNT,
    DECAYS,
    LAST_GAP,
    NEW_PAIRS,
    NODE,
    NODE_RELATION,
    PAIR,
    PREVIOUS,
    RELATION,
    TRIPLE,
    TYPICAL_GAP,
)
from greedyq.prediction.temporal.history import History, Queries
from greedyq.problems.kernels.arrays import Features, Indices, Reals, indices
from greedyq.problems.kernels.jit import inner, kernel

# A chain's features. DECAYED is the first of its decayed counts. SINCE is how many events the source has had after
# the chain's last, or for the target's own chains, how many the target has had after its last with the source.
SEEN, TOTAL, AGE, NOVELTY, GAP, USUAL_GAP, SINCE, DECAYED = range(8)
CHAIN_FEATURES = DECAYED + DECAYS
_MAX_EXPONENT = 15  # a count that has decayed further is negligible, and slow to compute with
RECENT_FACTS = 8  # of a pair, whose relations the network sees


class Described(NamedTuple):
    """Queries with candidate targets. All features are at least 0, and a chain with no record has only zeros."""

    queries: Queries
    targets: Indices  # [queries, targets]
    source_records: Indices  # [queries]: the source's last record
    target_records: Indices  # [queries, targets]
    source_features: Features  # [queries, 1 or 2 kinds, CHAIN_FEATURES]
    target_features: Features  # [queries, targets, kinds, CHAIN_FEATURES]
    pair_records: Indices  # [queries, targets]


def describe(history: History, queries: Queries, targets: Indices) -> Described:
    of_source, of_target = history.find(queries, targets)
    now, clock = history.in_ticks(queries.times), history.clock
    arrays = history.ticks, history.links, history.statistics
    features = _describe(*arrays, clock.decay_rates, clock.span, now, of_source, of_target)
    return Described(queries, targets, of_source[:, NODE], of_target[..., NODE], *features, of_target[..., PAIR])


def recent_facts(history: History, described: Described) -> tuple[tuple[np.ndarray, ...], Indices, Features]:
    """Return where the pairs that have met are among the targets, and their last facts' relations and weights.

    A pair with fewer facts is padded with the relation -1.
    """
    places = np.nonzero(described.pair_records >= 0)
    records = [described.pair_records[places]]
    while len(records) < RECENT_FACTS:
        records.append(history.links[records[-1], PAIR, PREVIOUS])
    recent = np.stack(records, axis=1)
    ages = history.in_ticks(described.queries.times)[places[0], None] - history.ticks[recent]
    exponents = np.clip(ages[..., None] * history.clock.decay_rates, 0, _MAX_EXPONENT).astype(np.float32)
    return places, indices(history.records[recent, RELATION]), np.exp(-exponents)


@kernel
def _describe(
    ticks: Reals,
    links: Indices,
    statistics: Features,
    rates: Reals,
    span: float,
    now: Reals,
    of_source: Indices,
    of_target: Indices,
) -> tuple[Features, Features]:
    queries, targets, kinds = of_target.shape
    source_features = np.zeros((queries, 1 + kinds // TRIPLE, CHAIN_FEATURES), np.float32)
    target_features = np.zeros((queries, targets, kinds, CHAIN_FEATURES), np.float32)
    for query in range(queries):
        for at, kind in enumerate(range(NODE, kinds, NODE_RELATION)):
            record = of_source[query, kind]
            if record >= 0:
                age = min(now[query] - ticks[record], span)
                _describe_chain(source_features[query, at], links, statistics, rates, kind, record, age)
        for at in range(targets):
            features = target_features[query, at]
            for kind in range(kinds):
                record = of_target[query, at, kind]
                if record >= 0:
                    age = min(now[query] - ticks[record], span)  # training has seen no greater age
                    _describe_chain(features[kind], links, statistics, rates, kind, record, age)
            for kind in range(NODE, kinds, NODE_RELATION):  # the kind after each is the one that adds the target
                met = of_target[query, at, kind + 1]
                if met >= 0:
                    source_count = links[of_source[query, kind], kind, COUNT]
                    target_count = links[of_target[query, at, kind], kind, COUNT]
                    features[kind + 1, SINCE] = source_count - links[met, kind, COUNT]
                    features[kind, SINCE] = target_count - links[met ^ 1, kind, COUNT]
    return source_features, target_features


@inner
def _describe_chain(
    features: Features, links: Indices, statistics: Features, rates: Reals, kind: int, record: int, age: float
) -> None:
    features[SEEN], features[TOTAL], features[AGE] = 1, links[record, kind, COUNT], age
    features[NOVELTY] = links[record, kind, NEW_PAIRS]
    features[GAP], features[USUAL_GAP] = statistics[record, kind, LAST_GAP], statistics[record, kind, TYPICAL_GAP]
    for decay in range(DECAYS):
        exponent = np.float32(age * rates[decay])
        if exponent < _MAX_EXPONENT:
            features[DECAYED + decay] = statistics[record, kind, decay] * math.exp(-exponent)
