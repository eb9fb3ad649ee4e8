"""The model that `greedyq.fit(table, "facts")` returns."""

from typing import Any

from greedyq.prediction.facts.baselines import popularity, recurrence, recurrence_with_partners
from greedyq.prediction.temporal.chains import TRIPLE
from greedyq.prediction.temporal.comparison import Method
from greedyq.prediction.temporal.log import Columns
from greedyq.prediction.temporal.model import TemporalModel
from greedyq.problems.kernels.arrays import Indices


class FactModel(TemporalModel):
    """Predicts a fact's object or subject, and when it recurs. Its table is `subject, relation, object, time`."""

    task = "facts"
    columns = Columns(
        source=("subject", "subject_id", "head", "source", "src", "s"),
        relation=("relation", "relation_id", "predicate", "relation_type", "rel", "r", "p"),
        target=("object", "object_id", "tail", "target", "destination", "dst", "o"),
    )

    def next_objects(
        self, subject: Any, relation: Any, at: Any = None, k: int | None = 10, exclude_seen: bool = False
    ) -> dict[Any, float]:
        """Return the `k` likeliest objects, or all if `k` is None, best first, each with its probability.

        That is the probability that a fact (subject, relation, ?) at the time `at` has the object. Only facts before
        `at` are used, and by default all are. An unknown subject or relation is answered from the other.
        `exclude_seen` leaves out the objects for which the fact has held before.
        """
        return self._next(
            self._log.sources.number(subject), 2 * self._log.relations.number(relation), at, k, exclude_seen
        )

    def next_subjects(
        self, relation: Any, object: Any, at: Any = None, k: int | None = 10, exclude_seen: bool = False
    ) -> dict[Any, float]:
        """As `next_objects`, for a fact (?, relation, object)."""
        return self._next(
            self._log.targets.number(object), 2 * self._log.relations.number(relation) + 1, at, k, exclude_seen
        )

    def return_time(self, subject: Any, relation: Any, object: Any) -> float:
        """Return the median wait from the fact's last time to its next, given that there is a next.

        It is in the unit of `time`, or in seconds for dates. A new fact is taken to hold for the first time now.
        """
        fact = [[names.number(name)] for names, name in zip(self._log.names, (subject, relation, object), strict=True)]
        return float(self._return_times(TRIPLE, *fact)[0])

    def _baselines(self, pool: Indices) -> list[Method]:
        return [
            Method("recurrence with partners", recurrence_with_partners),
            Method("recurrence", recurrence),
            Method("popularity", popularity),
        ]
