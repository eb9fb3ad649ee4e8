"""Chooses the few candidates that stand for all targets in training: a sampled softmax (Bengio and Senécal, 2008)."""

from typing import NamedTuple

import numpy as np
from torch import Tensor

from greedyq.prediction.temporal.chains import COUNT, NODE, PAIR, PREVIOUS, TARGET, last_before, nth
from greedyq.prediction.temporal.features import Described, describe
from greedyq.prediction.temporal.history import History
from greedyq.problems.kernels.arrays import Features, Indices, Reals, indices
from greedyq.problems.kernels.jit import kernel

_CANDIDATES = 40  # for each query, with its answer
_LATEST = 12  # the most candidates that are the source's latest targets, and not drawn at random
_LOOK_BACK = 64  # how many of the source's records are searched for those
_WINDOW = 4000  # the last records, whose targets count as lately active


class Sample(NamedTuple):
    records: Indices  # that answer the queries
    described: Described
    log_weights: Features  # [queries, candidates]: the logarithm of how many targets each candidate stands for


def choice_loss(scores: Tensor) -> Tensor:
    """The negative log likelihood of each query's first candidate, given scores that include the log weights."""
    return (scores.logsumexp(1) - scores[:, 0]).mean()


def sample_targets(history: History, records: Indices, pool: Indices, random: np.random.Generator) -> Sample:
    """Choose candidates for the query that each record answers.

    The answer comes first, and then the source's latest targets, which are its closest rivals. The rest are drawn
    evenly from `pool`, from the lately active targets and from the source's past. A weighted sum over the
    candidates is an unbiased estimate of the sum over `pool`.
    """
    queries, answers = history.queries_of(records)
    own = indices(history.find(queries, np.zeros((len(answers), 0), np.int32))[0][:, NODE])
    starts, step = np.maximum(queries.ends - _WINDOW, 0), 1 if history.relational else 2
    draws = random.random((len(answers), _CANDIDATES, 2))
    targets, certain = _draw(history.records, history.links, own, starts, queries.ends, step, answers, pool, draws)

    described = describe(history, queries, targets)
    lately = _count_from(history.links, indices(described.target_records), starts)
    window, past = ((queries.ends - starts) // step)[:, None], history.counts(own)[:, None]
    together = history.counts(described.pair_records, PAIR)
    probability = 1 / len(pool) + lately / np.maximum(window, 1) + together / np.maximum(past, 1)
    probability /= 1 + (window > 0) + (past > 0)
    drawn = np.arange(_CANDIDATES) >= certain[:, None]
    log_weights = np.where(drawn, -np.log(probability * (_CANDIDATES - certain[:, None])), 0)
    counted_already = ((targets[:, :, None] == targets[:, None, : _LATEST + 1]) & ~drawn[:, None, : _LATEST + 1]).any(2)
    return Sample(records, described, np.where(drawn & counted_already, -np.inf, log_weights).astype(np.float32))


@kernel
def _count_from(links: Indices, last_records: Indices, starts: Indices) -> Indices:
    """Count each target's records from its query's start to its last record."""
    counts = np.empty_like(last_records)
    for query in range(len(starts)):
        for at, last in enumerate(last_records[query]):
            before = last_before(links, NODE, last, starts[query])
            counts[query, at] = links[last, NODE, COUNT] - links[before, NODE, COUNT]
    return counts


@kernel
def _draw(
    records: Indices,
    links: Indices,
    own: Indices,
    starts: Indices,
    ends: Indices,
    step: int,
    answers: Indices,
    pool: Indices,
    draws: Reals,
) -> tuple[Indices, Indices]:
    """Return the candidates, and how many of each query's were not drawn at random."""
    targets, certain = np.empty(draws.shape[:2], np.int32), np.ones(len(answers), np.int32)
    for query in range(len(answers)):
        row, record = targets[query], own[query]
        row[0] = answers[query]
        for _ in range(_LOOK_BACK):
            if record < 0 or certain[query] > _LATEST:
                break
            if records[record, TARGET] not in row[: certain[query]]:
                row[certain[query]] = records[record, TARGET]
                certain[query] += 1
            record = links[record, NODE, PREVIOUS]
        window, past = (ends[query] - starts[query]) // step, links[own[query], NODE, COUNT]
        for at in range(certain[query], len(row)):
            way, share = int(draws[query, at, 0] * (1 + (window > 0) + (past > 0))), draws[query, at, 1]
            if way == 0:
                row[at] = pool[int(share * len(pool))]
            elif way == 1:
                row[at] = records[starts[query] + step * int(share * window), TARGET]
            else:
                row[at] = records[nth(links, NODE, own[query], 1 + int(share * past)), TARGET]
    return targets, certain
