"""Scores a model, the pure model and the baselines on a log's test records."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from torch import nn
from tqdm import tqdm

from greedyq.prediction.evaluation import Evaluation, Metric, Score
from greedyq.prediction.temporal.chains import LAST_GAP, NODE
from greedyq.prediction.temporal.drift import Drift
from greedyq.prediction.temporal.features import Described, describe
from greedyq.prediction.temporal.history import History
from greedyq.prediction.temporal.networks import Networks, Trained
from greedyq.prediction.temporal.waits import DISTRIBUTIONS
from greedyq.prediction.training import count_parameters
from greedyq.problems.kernels.arrays import Indices, Reals

MODEL = "greedyq"
PURE = "pure model"
RANK_METRICS = Metric("MRR", True), Metric("mean rank"), *(Metric(f"Hits@{k}", True) for k in (1, 3, 10))
_SCORES_PER_BATCH = 8192
_MAX_SCORES = 250_000_000  # queries times targets; with more, a sample of the queries is ranked


class Method(NamedTuple):
    """A way to rank targets."""

    name: str
    score: Callable[[Described], np.ndarray]  # [queries, targets], higher for a likelier target
    parameters: int = 0
    seconds: float = 0.0


def compare(
    networks: Networks, baselines: Sequence[Method], records: Indices, pool: Indices, trained: Trained, dates: bool
) -> Evaluation:
    """Score every method on these events' records. With `dates`, errors of time are in hours."""
    history = networks.history
    notes = [f"Validation chose {DISTRIBUTIONS[int(networks.waits[history.repeat_kind].distribution)]} for the waits."]
    if seen := np.count_nonzero(history.times[records] <= trained.until):
        notes.append(f"{seen:,} of the rows are no later than the training table's last, so the figures are too good.")
    asked = np.sort(np.concatenate([records, records + 1]) if history.relational else records)
    title = f"{len(asked):,} queries, each ranked among {len(pool):,} {'entities' if history.relational else 'items'}"
    if len(asked) * len(pool) > _MAX_SCORES:
        asked = np.sort(np.random.default_rng(0).permutation(asked)[: max(1, _MAX_SCORES // len(pool))])
        notes.append(f"The ranks are those of {len(asked):,} queries, drawn at random.")

    parameters = count_parameters(networks.ranker) + sum(waits.parameters_in_use() for waits in networks.waits.values())
    methods = [Method(MODEL, _scorer(networks.ranker), parameters, trained.seconds)]
    if networks.pure is not None:
        methods.append(Method(PURE, _scorer(networks.pure), count_parameters(networks.pure), trained.pure_seconds))
    methods += baselines
    figures, metrics = rank_figures(history, asked, pool, methods), list(RANK_METRICS)
    for kind in networks.waits:
        names = [f"{'user ' * (kind == NODE)}{name}" for name in ("MAE (h)" if dates else "MAE", "log error")]
        metrics += map(Metric, names)
        for method, errors in _wait_figures(networks, kind, records, 3600 if dates else 1).items():
            figures.setdefault(method, {}).update(zip(names, errors, strict=True))
    costs = {method.name: (method.parameters, method.seconds) for method in methods}
    scores = [Score(name, own, *costs.get(name, (0, 0.0)), name not in (MODEL, PURE)) for name, own in figures.items()]
    return Evaluation(title, metrics, scores, notes)


def _scorer(network: nn.Module) -> Callable[[Described], np.ndarray]:
    return lambda described: network(described).cpu().numpy()


def find_records(history: History, events: Indices, times: Reals) -> Indices:
    """Return the record of each of these sorted events, or -1. Equal events are matched to different records."""
    start = int(history.count_before(times[0]))

    def numbered(events: Indices, times: Reals) -> pd.MultiIndex:
        frame = pd.DataFrame(events).assign(time=times)
        return pd.MultiIndex.from_frame(frame.assign(copy=frame.groupby(list(frame.columns)).cumcount()))

    found = numbered(*history.events(start)).get_indexer(numbered(events, times))
    return np.where(found >= 0, start + 2 * found, -1).astype(np.int32)


def rank_figures(
    history: History, records: Indices, pool: Indices, methods: Sequence[Method]
) -> dict[str, dict[str, float]]:
    """Rank each record's target among the sorted `pool`, and return each method's figures.

    Tied targets share their places. For facts, the other true answers at the same time are left out.
    """
    queries, answers = history.queries_of(records)
    asked = defaultdict[tuple[float, int, int], list[int]](list)  # each distinct query, with its answers' columns
    keys = zip(queries.times, queries.sources, queries.relations, strict=True)
    for query, column in zip(keys, np.searchsorted(pool, answers).tolist(), strict=True):
        asked[query].append(column)
    distinct, size = list(asked), max(1, _SCORES_PER_BATCH // len(pool))
    ranks: list[np.ndarray] = []
    for start in tqdm(range(0, len(distinct), size), "ranking", disable=None, leave=False, delay=2):
        times, sources, relations = zip(*distinct[start : start + size], strict=True)
        described = describe(history, history.queries(sources, relations, times), np.tile(pool, (len(times), 1)))
        scores = np.stack([method.score(described) for method in methods], axis=1, dtype=np.float64)
        scores[np.isnan(scores)] = -np.inf  # nothing compares above NaN, so it would rank first
        for query, row, end in zip(distinct[start : start + size], scores, described.queries.ends, strict=True):
            true = _true_columns(history, query, end, pool) if history.relational else []
            ranks += [average_rank(row, column, true) for column in asked[query]]
    figures = {}
    for method, own in zip(methods, np.transpose(ranks), strict=True):
        values = np.mean(1 / own), own.mean(), *(np.mean(own <= k) for k in (1, 3, 10))
        figures[method.name] = {metric.name: float(value) for metric, value in zip(RANK_METRICS, values, strict=True)}
    return figures


def average_rank(scores: Reals, answer: int, also_true: Sequence[int]) -> Reals:
    """Return the answer's rank by each row of `scores`, leaving out the other true answers."""
    own, left_out = scores[:, answer, None], scores[:, sorted({answer, *also_true})]
    higher = np.count_nonzero(scores > own, axis=1) - np.count_nonzero(left_out > own, axis=1)
    return 1 + higher + (np.count_nonzero(scores == own, axis=1) - np.count_nonzero(left_out == own, axis=1)) / 2


def _true_columns(history: History, query: tuple[float, int, int], start: int, pool: Indices) -> list[int]:
    """Find every answer that the log has for a query at its time, whose records begin at `start`."""
    time, source, relation = query
    true = history.targets_between(source, relation, start, int(history.count_through(time)))
    return np.searchsorted(pool, true).tolist()


def _wait_figures(networks: Networks, kind: int, records: Indices, unit: float) -> dict[str, tuple[float, float]]:
    """Return each method's MAE, as a multiple of `unit`, and log error on the waits that end at `records`."""
    history, waits = networks.history, networks.waits[kind]
    previous, true = history.returns(kind, records)
    if not len(true):
        return {}
    median = np.full(len(true), math.exp(waits.constant) * history.clock.tick)
    drift = Drift(history, kind, lambda records: np.full(len(records), float(waits.constant)))
    last_gaps = history.statistics[previous, kind, LAST_GAP].astype(np.float64) * history.clock.tick
    predictions = {
        MODEL: waits.median(networks.ranker.embeddings, *history.queries_of(previous)),
        "median wait": median,
        "recent median": median * np.exp(drift.at(history.times[previous])),
        "last wait": np.where(last_gaps > 0, last_gaps, median),
        "zero wait": np.zeros(len(true)),
    }
    if networks.pure is not None and kind == history.repeat_kind:
        predictions[PURE] = networks.pure.median_waits(previous)
    return {
        name: (
            float(np.abs(predicted - true).mean() / unit),
            float(np.abs(np.log10((1 + predicted) / (1 + true))).mean()),
        )
        for name, predicted in predictions.items()
    }
