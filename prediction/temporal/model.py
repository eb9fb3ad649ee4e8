"""What the models for events and for facts both do."""

from abc import abstractmethod
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
import torch
from scipy.special import softmax

from greedyq.models.files import Arrays
from greedyq.prediction.answers import beside_questions
from greedyq.prediction.base import Model
from greedyq.prediction.evaluation import Evaluation
from greedyq.prediction.run import TrainingRun
from greedyq.prediction.temporal import comparison
from greedyq.prediction.temporal.chains import NODE
from greedyq.prediction.temporal.coevolution import check_vector_rows
from greedyq.prediction.temporal.comparison import Method
from greedyq.prediction.temporal.features import SEEN, describe
from greedyq.prediction.temporal.log import Columns, Log, read_events
from greedyq.prediction.temporal.networks import Networks, Trained, fit_networks
from greedyq.prediction.training import export_weights, restore_weights
from greedyq.problems.errors import InputError, quoted
from greedyq.problems.kernels.arrays import Indices, Reals, indices


class TemporalModel(Model):
    """The networks, and the whole log that they have seen."""

    version = 2  # version 1 always has the pure model, and its waits do not follow drift
    columns: ClassVar[Columns]

    def __init__(self, log: Log, networks: Networks, trained: Trained) -> None:
        self._log, self._networks, self._trained = log, networks, trained

    @classmethod
    def fit(cls, data: Any, run: TrainingRun, *, day_first: bool | None = None, pure: bool = False) -> Self:
        """`day_first` says how to read 03/04/2024, where no other date in the table shows it.

        With `pure`, the model of embeddings alone is trained too, for `evaluate` to compare with.
        """
        log = Log.read(cls.columns, data, day_first)
        return cls(log, *fit_networks(log.history, run, bool(pure)))

    def observe(self, rows: Any) -> None:
        """Add a table's rows to the history, without training. They may have new names, and come in any order.

        The predicted waits follow those of the latest rows.
        """
        table = self.columns.read(rows)
        if len(table):
            self._networks.replay(self._log.add(*self._log.number(*read_events(table, self._log.time_format))))

    def predict(self, data: Any, k: int | None = 10, exclude_seen: bool = False) -> pd.DataFrame:
        """Answer each row of a table. The column that the table lacks is the one that is predicted.

        Without the item, the object or the subject, a row gets its `k` likeliest, each with `rank` and `probability`.
        Without the time, it gets `return_time`. A whole row gets its own `rank` and `probability`.
        With `exclude_seen`, an event or a fact that has happened before is no candidate.
        """
        _check_k(k)
        log = self._log
        rows = self.columns.read(data, ["source", "target", "time"] if log.history.relational else ["target", "time"])
        if "source" not in rows and "target" not in rows:
            raise InputError("the table has neither a subject nor an object column")
        texts, times = read_events(rows, log.time_format)
        sources, relations, targets = log.numbers_of(texts)
        whole, reverse = "source" in rows and "target" in rows, "source" not in rows
        if whole and "time" not in rows:
            waits = self._return_times(log.history.repeat_kind, sources, relations, targets)
            return beside_questions(rows, {"return_time": waits})
        times = np.nan_to_num(times, nan=self._time(None))
        queries = list(zip(targets if reverse else sources, 2 * relations + reverse, times, strict=True))
        if whole:
            places = [
                _place(*self._probabilities(*query, exclude_seen), target)
                for query, target in zip(queries, targets, strict=True)
            ]
            return beside_questions(rows, dict(pd.DataFrame(places, columns=["rank", "probability"])))
        best = [self._best(*query, k, exclude_seen) for query in queries]
        answers = [(rank, *answer) for one in best for rank, answer in enumerate(one.items(), 1)]
        names = ["rank", (self.columns.source if reverse else self.columns.target)[0], "probability"]
        return beside_questions(rows, dict(pd.DataFrame(answers, columns=names)), list(map(len, best)))

    def predict_table(self, data: Any, *, k: int | None = 10, exclude_seen: bool = False) -> pd.DataFrame:
        return self.predict(data, k, exclude_seen)

    def evaluate(self, data: Any) -> Evaluation:
        """Go through later rows in time order, and predict each from all that came before it.

        If there are rows between the training table and these, `observe` them first. The model is left as it was.
        """
        rows = self.columns.read(data)
        if not len(rows):
            raise InputError("the table has no rows to evaluate on")
        model = self.restore(*self.export(), str(self._networks.ranker.embedding_weights.device))
        log = model._log
        events, times = log.number(*read_events(rows, log.time_format))
        if (new := comparison.find_records(log.history, events, times) < 0).any():
            model._networks.replay(log.add(events[new], times[new]))
        records, pool = comparison.find_records(log.history, events, times), log.targets.numbers
        with torch.no_grad():
            baselines = model._baselines(pool)
            return comparison.compare(model._networks, baselines, records, pool, self._trained, log.time_format.dates)

    def export(self) -> tuple[Arrays, dict[str, Any]]:
        arrays, settings = self._log.export()
        arrays |= {"vector_rows": self._networks.vector_rows, **export_weights(self._networks, "networks")}
        settings |= {"relations": self._networks.relations, "follows_drift": self._networks.follows_drift}
        return arrays, {**settings, "trained": self._trained._asdict()}

    @classmethod
    def restore(cls, arrays: Arrays, settings: dict[str, Any], device: str) -> Self:
        log = Log.restore(cls.columns, arrays, settings)
        if not 0 < settings["relations"] <= len(log.relations):
            raise ValueError("the number of relations is not the log's")
        vector_rows = check_vector_rows(arrays["vector_rows"])
        with torch.random.fork_rng(devices=[]):
            networks = Networks(
                log.history,
                vector_rows,
                settings["relations"],
                pure="networks.pure.bias" in arrays,
                follows_drift=settings.get("follows_drift", False),
            )
        restore_weights(networks, arrays, "networks")
        networks.to(device).replay()
        return cls(log, networks, Trained(**settings["trained"]))

    @abstractmethod
    def _baselines(self, pool: Indices) -> list[Method]:
        """The other ways to rank these targets."""

    def _next(self, source: int, relation: int, at: Any, k: int | None, exclude_seen: bool) -> dict[Any, float]:
        _check_k(k)
        return self._best(source, relation, self._time(at), k, exclude_seen)

    def _time(self, at: Any) -> float:
        return self._log.last_time + self._log.history.clock.tick if at is None else self._log.time_format.one(at)

    def _best(self, source: int, relation: int, time: float, k: int | None, exclude_seen: bool) -> dict[Any, float]:
        targets, probabilities = self._probabilities(source, relation, time, exclude_seen)
        least = 0 if k is None or k >= len(targets) else np.partition(probabilities, -k)[-k]
        best = np.flatnonzero(probabilities >= least)
        best = best[np.argsort(-probabilities[best], kind="stable")[:k]]
        return dict(zip(self._log.targets.labels_of(targets[best]), probabilities[best].tolist(), strict=True))

    def _probabilities(self, source: int, relation: int, time: float, exclude_seen: bool) -> tuple[Indices, Reals]:
        """The candidates are the training table's, and any others that were seen before `time`."""
        history, targets = self._log.history, self._log.targets.numbers
        if time <= self._log.last_time:
            known = history.last_records(NODE, targets, targets, targets, int(history.count_before(time))) >= 0
            known[: self._trained.targets] = True
            targets = targets[known]
        described = describe(history, history.queries([source], [relation], [time]), targets[None])
        with torch.no_grad():
            scores = self._networks.ranker(described)[0].double().cpu().numpy()
        if exclude_seen:
            unseen = described.target_features[0, :, history.repeat_kind, SEEN] == 0
            targets = targets[unseen]
            scores = scores[unseen]
        return targets, softmax(scores) if len(scores) else scores

    def _return_times(self, kind: int, sources: Any, relations: Any, targets: Any) -> Reals:
        """An event that has never happened is taken to happen just after the log's last."""
        history, relations = self._log.history, 2 * indices(relations)
        last = history.last_records(kind, indices(sources), relations, indices(targets), history.size)
        times = np.where(last >= 0, history.times[last], self._time(None))
        targets = history.queries_of(last)[1] if kind == NODE else indices(targets)
        queries = history.queries(sources, relations, times)
        return self._networks.waits[kind].median(self._networks.ranker.embeddings, queries, targets)


def _place(targets: Indices, probabilities: Reals, target: int) -> tuple[float, float]:
    """Return a target's rank and probability. One that was not known at the time comes last."""
    found = np.flatnonzero(targets == target)
    if not len(found):
        return len(targets) + 1.0, 0.0
    return float(comparison.average_rank(probabilities[None], found[0], [])[0]), float(probabilities[found[0]])


def _check_k(k: Any) -> None:
    if k is not None and (not isinstance(k, Integral) or k < 1):
        raise InputError(f"k: {quoted(k)} is not a whole number from 1")
