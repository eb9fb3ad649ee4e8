"""The simple ways to rank a user's next item. Like the model, each uses all events before the query's time."""

import time
from functools import partial

import numpy as np
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits

from greedyq.prediction.temporal.chains import NODE, PAIR, SOURCE, TARGET
from greedyq.prediction.temporal.comparison import Method
from greedyq.prediction.temporal.features import TOTAL, Described
from greedyq.prediction.temporal.history import History
from greedyq.problems.kernels.arrays import Indices

_FACTORS, _REGULARIZATION, _CONFIDENCE = 128, 10.0, 20.0


def baselines(history: History, end: int, pool: Indices) -> list[Method]:
    """Return the baselines for a model that was trained on the records below `end`.

    Where most events are a user's first on an item, two of them also get a row that ranks the user's own items last.
    """
    methods = [alternating_least_squares(history, end, pool), Method("popularity", popularity)]
    if np.mean(history.counts(history.event_records(0, end), PAIR) == 1) > 0.5:
        methods += [_without_repeats(method) for method in methods]
    return [Method("recency", partial(recency, history)), *methods]


def _without_repeats(method: Method) -> Method:
    def score(described: Described) -> np.ndarray:
        return np.where(described.pair_records >= 0, -np.inf, method.score(described))

    return method._replace(name=f"{method.name}, no repeats", score=score)


def popularity(described: Described) -> np.ndarray:
    """The items with the most events."""
    return described.target_features[..., NODE, TOTAL]


def recency(history: History, described: Described) -> np.ndarray:
    """The user's own items, the latest first, and then the items that anyone used most lately."""
    own = described.pair_records >= 0
    last = np.where(own, described.pair_records, described.target_records)
    return np.where(last >= 0, history.ticks[last] + own * (history.ticks[history.size - 1] + 1), -1)


def alternating_least_squares(history: History, end: int, pool: Indices) -> Method:
    """Factorise the counts in the records below `end` (Hu, Koren and Volinsky, 2008).

    For each query, the user's factors are solved again from the user's events so far. Popularity breaks ties, as
    for a new user.
    """
    from implicit.cpu.als import AlternatingLeastSquares

    started, records = time.monotonic(), history.records[:end:2]
    users, items = np.unique(records[:, SOURCE], return_inverse=True)[1], np.searchsorted(pool, records[:, TARGET])
    counts = csr_matrix((np.ones(len(records), np.float32), (users, items)), (users.max() + 1, len(pool)))
    factors = max(1, min(_FACTORS, min(counts.shape) // 4))
    with threadpool_limits(1, "blas"):
        model = AlternatingLeastSquares(factors, _REGULARIZATION, _CONFIDENCE, num_threads=1, random_state=0)
        model.fit(counts.log1p(), show_progress=False)

    def score(described: Described) -> np.ndarray:
        so_far = csr_matrix(described.target_features[..., PAIR, TOTAL]).log1p()
        tastes = model.recalculate_user(np.arange(so_far.shape[0]), so_far)
        return tastes @ model.item_factors.T + 1e-12 * popularity(described).astype(np.float64)

    return Method("alternating least squares", score, sum(counts.shape) * factors, time.monotonic() - started)
