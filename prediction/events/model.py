"""The model that `greedyq.fit(log, "events")` returns."""

from typing import Any

from greedyq.prediction.events.baselines import baselines
from greedyq.prediction.temporal.chains import NODE, PAIR
from greedyq.prediction.temporal.comparison import Method
from greedyq.prediction.temporal.log import Columns
from greedyq.prediction.temporal.model import TemporalModel
from greedyq.problems.kernels.arrays import Indices


class EventModel(TemporalModel):
    """Predicts a user's next item, and when the user will return. It is trained on `user, item, time`."""

    task = "events"
    columns = Columns(
        source=("user", "user_id", "customer", "customer_id", "visitor_id", "source", "src", "u"),
        relation=(),
        target=("item", "item_id", "product", "product_id", "movie_id", "page", "target", "destination", "dst", "i"),
    )

    def next_items(self, user: Any, at: Any = None, k: int | None = 10, exclude_seen: bool = False) -> dict[Any, float]:
        """Return the `k` likeliest items, or all if `k` is None, best first, each with its probability.

        That is the probability that an event of the user's at the time `at` is on the item. Only events before `at`
        are used, and by default all are. An unknown user gets what new users have been choosing.
        `exclude_seen` leaves out the items that the user had before `at`, and the others share all the probability.
        """
        return self._next(self._log.sources.number(user), 0, at, k, exclude_seen)

    def return_time(self, user: Any, item: Any = None) -> float:
        """Return the median wait from the pair's last event to its next, given that there is a next.

        With no `item`, it is the wait from the user's last event to the next on any item. It is in the unit of
        `time`, or in seconds for dates. A new pair is taken to have its first event now.
        """
        source, target = self._log.sources.number(user), self._log.targets.number(item)
        return float(self._return_times(NODE if item is None else PAIR, [source], [0], [target])[0])

    def _baselines(self, pool: Indices) -> list[Method]:
        history = self._log.history
        return baselines(history, int(history.count_through(self._trained.until)), pool)
