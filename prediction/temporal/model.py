"""What the models for events and for facts both do."""

from abc import abstractmethod
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
import torch
from scipy.special import softmax

from greedyq.models.files import Arrays
from greedyq.prediction.base import Model
from greedyq.prediction.evaluation import Evaluation
from greedyq.prediction.run import TrainingRun
from greedyq.prediction.temporal import comparison
from greedyq.prediction.temporal.chains import NODE
from greedyq.prediction.temporal.coevolution import check_vector_rows
from greedyq.prediction.temporal.comparison import Method
from greedyq.prediction.temporal.features import describe
from greedyq.prediction.temporal.log import Columns, Log, texts_of
from greedyq.prediction.temporal.networks import Networks, Trained, fit_networks
from greedyq.prediction.training import export_weights, restore_weights
from greedyq.problems.errors import InputError, quoted
from greedyq.problems.kernels.arrays import Indices, Reals, indices


class TemporalModel(Model):
    """The networks, and the whole log that they have seen."""

    columns: ClassVar[Columns]

    def __init__(self, log: Log, networks: Networks, trained: Trained) -> None:
        self._log, self._networks, self._trained = log, networks, trained

    @classmethod
    def fit(cls, data: Any, run: TrainingRun, *, day_first: bool | None = None) -> Self:
        """`day_first` says how to read 03/04/2024, where no other date in the table shows it."""
        log = Log.read(cls.columns, data, day_first)
        return cls(log, *fit_networks(log.history, run))

    def observe(self, rows: Any) -> None:
        """Add a table's rows to the history, without training. They may have new names, and come in any order."""
        table = self.columns.read(rows)
        if len(table):
            self._networks.replay(self._log.add(*self._log.number(table, self._log.time_format.column(table))))

    def predict(self, data: Any, k: int | None = 10) -> pd.DataFrame:
        """Answer each row of a table. The column that the table lacks is the one that is predicted.

        Without the item, the object or the subject, a row gets its `k` likeliest, each with `rank` and `probability`.
        Without the time, it gets `return_time`. A whole row gets its own `rank` and `probability`.
        """
        _check_k(k)
        log = self._log
        rows = self.columns.read(data, ["source", "target", "time"] if log.history.relational else ["target", "time"])
        if "source" not in rows and "target" not in rows:
            raise InputError("the table has neither a subject nor an object column")
        table, (sources, relations, targets) = log.as_written(rows), log.numbers_of(texts_of(rows))
        whole, reverse = "source" in rows and "target" in rows, "source" not in rows
        if whole and "time" not in rows:
            return table.assign(return_time=self._return_times(log.history.repeat_kind, sources, relations, targets))
        times = log.time_format.column(rows) if "time" in rows else np.full(len(rows), self._time(None))
        queries = zip(targets if reverse else sources, 2 * relations + reverse, times, strict=True)
        if whole:
            places = [_place(*self._probabilities(*query), one) for query, one in zip(queries, targets, strict=True)]
            return table.join(pd.DataFrame(places, columns=["rank", "probability"]))
        best = [self._best(*query, k) for query in queries]
        answers = [(rank, *answer) for one in best for rank, answer in enumerate(one.items(), 1)]
        names = ["rank", (self.columns.source if reverse else self.columns.target)[0], "probability"]
        table = table.loc[table.index.repeat(list(map(len, best)))].reset_index(drop=True)
        return table.join(pd.DataFrame(answers, columns=names))

    def predict_table(self, data: Any, *, k: int | None = 10) -> pd.DataFrame:
        return self.predict(data, k)

    def evaluate(self, data: Any) -> Evaluation:
        """Go through later rows in time order, and predict each from all that came before it.

        If there are rows between the training table and these, `observe` them first. The model is left as it was.
        """
        rows = self.columns.read(data)
        if not len(rows):
            raise InputError("the table has no rows to evaluate on")
        model = self.restore(*self.export(), str(self._networks.pure.bias.device))
        log = model._log
        events, times = log.number(rows, log.time_format.column(rows))
        if (new := comparison.find_records(log.history, events, times) < 0).any():
            model._networks.replay(log.add(events[new], times[new]))
        records, pool = comparison.find_records(log.history, events, times), log.targets.numbers
        with torch.no_grad():
            baselines = model._baselines(pool)
            return comparison.compare(model._networks, baselines, records, pool, self._trained, log.time_format.dates)

    def export(self) -> tuple[Arrays, dict[str, Any]]:
        arrays, settings = self._log.export()
        arrays |= {"vector_rows": self._networks.vector_rows, **export_weights(self._networks, "networks")}
        return arrays, {**settings, "relations": self._networks.relations, "trained": self._trained._asdict()}

    @classmethod
    def restore(cls, arrays: Arrays, settings: dict[str, Any], device: str) -> Self:
        log = Log.restore(cls.columns, arrays, settings)
        if not 0 < settings["relations"] <= len(log.relations):
            raise ValueError("the number of relations is not the log's")
        with torch.random.fork_rng(devices=[]):
            networks = Networks(log.history, check_vector_rows(arrays["vector_rows"]), settings["relations"])
        restore_weights(networks, arrays, "networks")
        networks.to(device).replay()
        return cls(log, networks, Trained(**settings["trained"]))

    @abstractmethod
    def _baselines(self, pool: Indices) -> list[Method]:
        """The other ways to rank these targets."""

    def _next(self, source: int, relation: int, at: Any, k: int | None) -> dict[Any, float]:
        _check_k(k)
        return self._best(source, relation, self._time(at), k)

    def _time(self, at: Any) -> float:
        return self._log.last_time + self._log.history.clock.tick if at is None else self._log.time_format.one(at)

    def _best(self, source: int, relation: int, time: float, k: int | None) -> dict[Any, float]:
        targets, probabilities = self._probabilities(source, relation, time)
        least = 0 if k is None or k >= len(targets) else np.partition(probabilities, -k)[-k]
        best = np.flatnonzero(probabilities >= least)
        best = best[np.argsort(-probabilities[best], kind="stable")[:k]]
        return dict(zip(self._log.targets.labels_of(targets[best]), probabilities[best].tolist(), strict=True))

    def _probabilities(self, source: int, relation: int, time: float) -> tuple[Indices, Reals]:
        """The candidates are the training table's, and any others that were seen before `time`."""
        history, targets = self._log.history, self._log.targets.numbers
        if time <= self._log.last_time:
            known = history.last_records(NODE, targets, targets, targets, int(history.count_before(time))) >= 0
            known[: self._trained.targets] = True
            targets = targets[known]
        described = describe(history, history.queries([source], [relation], [time]), targets[None])
        with torch.no_grad():
            scores = self._networks.ranker(described)
        return targets, softmax(scores[0].double().cpu().numpy())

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
