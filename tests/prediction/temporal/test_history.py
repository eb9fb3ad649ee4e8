"""The history and its features, against a search through the whole log."""

import numpy as np
import pytest
import torch

from greedyq.prediction.temporal import features, sampling
from greedyq.prediction.temporal.chains import NODE, NODE_RELATION, PAIR, TRANSITION, TRIPLE
from greedyq.prediction.temporal.coevolution import Coevolution, choose_vector_rows
from greedyq.prediction.temporal.history import Clock, History

NODES = np.arange(30, dtype=np.int32)


def random_history(seed, events=600, relational=True):
    """It has many ties in time, repeated rows, and facts whose subject is their object."""
    random = np.random.default_rng(seed)
    rows = np.minimum(random.geometric(0.15, (events, 3)) - 1, [29, 2 * relational, 29]).astype(np.int32)
    if not relational:
        rows = rows // 2 * 2 + np.int32([0, 0, 1])
    times = np.sort(random.integers(0, 150, events)).astype(float)
    history = History(Clock.of(times), relational)
    history.replace_from(0, rows, times)
    return history


@pytest.mark.parametrize("seed", range(3))
def test_features_count_exactly_the_earlier_records(seed):
    history = random_history(seed)
    source, relation, target, previous_target, _ = history.records[: history.size].T
    times = history.times[: history.size]
    queries, _ = history.queries_of(np.arange(0, history.size, 37, dtype=np.int32))
    found = features.describe(history, queries, np.tile(NODES, (len(queries.times), 1))).target_features
    for query, (asker, asked, now, _) in enumerate(zip(*queries, strict=True)):
        own = target[(source == asker) & (times < now)]
        for node in NODES:
            chains = {
                NODE: source == node,
                PAIR: (source == asker) & (target == node),
                TRANSITION: (previous_target == (own[-1] if len(own) else -1)) & (target == node),
                NODE_RELATION: (target == node) & (relation == asked),
                TRIPLE: (source == asker) & (relation == asked) & (target == node),
            }
            for kind, in_chain in chains.items():
                ages, row = now - times[in_chain & (times < now)], found[query, node, kind]
                assert row[features.TOTAL] == len(ages)
                assert row[features.AGE] == (ages.min() if len(ages) else 0)
                decayed = np.exp(-ages[:, None] * history.clock.decay_rates).sum(0)
                assert np.abs(row[features.DECAYED :] - decayed).max() < 1e-3


@pytest.mark.parametrize("relational", [False, True])
def test_a_training_query_is_the_same_without_its_own_time_and_later(relational):
    history = random_history(0, relational=relational)
    events, times = history.events()
    for record in range(100, history.size, 150):
        queries, _ = history.queries_of(np.int32([record]))
        earlier, past = times < queries.times[0], History(history.clock, relational)
        past.replace_from(0, events[earlier], times[earlier])
        whole, cut = (features.describe(one, queries, NODES[None]) for one in (history, past))
        for one, other in zip(whole[1:], cut[1:], strict=True):
            np.testing.assert_array_equal(one, other)


@pytest.mark.parametrize("relational", [False, True])
def test_sampled_weights_count_each_target_once_on_average(relational):
    history = random_history(1, relational=relational)
    pool = NODES if relational else NODES[1::2]
    for record in 0, 40, history.size - 2:
        sample = sampling.sample_targets(history, np.full(3000, record, np.int32), pool, np.random.default_rng(0))
        totals = np.bincount(sample.described.targets.ravel(), np.exp(sample.log_weights).ravel()) / 3000
        assert totals[pool] == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("relational", [False, True])
def test_training_redoes_the_updates_that_the_kernel_made(relational, monkeypatch):
    monkeypatch.setattr("greedyq.prediction.temporal.coevolution._VECTOR_DROPOUT", -1)
    torch.manual_seed(0)
    history = random_history(2, relational=relational)
    embeddings = Coevolution(history, choose_vector_rows(history, 600, NODES[:20]), relations=2)
    for parameter in embeddings.parameters():
        parameter.data.normal_(0, 0.3)
    embeddings.replay()
    queries, _ = history.queries_of(history.asked_records(0, history.size))
    described = features.describe(history, queries, np.tile(NODES, (len(queries.times), 1)))
    for redone, kept in zip(embeddings.train()(described), embeddings.eval()(described), strict=True):
        assert kept.std() > 0.1
        torch.testing.assert_close(redone, kept, atol=1e-4, rtol=1e-4)
