"""A budget on the total cost of the chosen nodes. Costs become integers, so that every solver agrees on what fits."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from greedyq.problems.errors import InfeasibleError, InputError, quoted
from greedyq.problems.kernels.arrays import Indices, Reals, indices
from greedyq.problems.reduction import Fixed
from greedyq.problems.source import Source

Prices = NDArray[np.int64]

_MAX_CAPACITY = 2**40
_MAX_DECIMALS = 6
NUMBER_BYTES = 25  # the longest float in JSON, with its comma
_ROUNDING = 1e-15  # relative; it allows for a decimal fraction that is not exact in binary


@dataclass(frozen=True)
class Knapsack:
    """The part of an instance that says which sets of nodes are affordable. Queued jobs store these field names."""

    prices: Prices  # [nodes], in multiples of `unit`; at most `capacity + 1`, which stands for any higher cost
    capacity: int
    unit: float

    @property
    def size(self) -> int:
        return len(self.prices)

    @property
    def most_chosen(self) -> int:
        """How many nodes the budget buys, cheapest first."""
        return int(np.searchsorted(np.sort(self.prices).cumsum(dtype=np.float64), self.capacity, side="right"))

    def costs(self, nodes: Indices) -> list[float] | None:
        """What these nodes cost, in the user's unit. None if every node that is affordable costs 1."""
        if (self.prices[self.prices <= self.capacity] * self.unit == 1).all():
            return None
        return [float(f"{cost:.12g}") for cost in (self.prices[nodes] * self.unit).tolist()]

    def check_budget(self, solution: Indices) -> None:
        prices, budget = self.prices[solution], f"the budget of {self.capacity * self.unit:.10g}"
        if prices.max(initial=0) > self.capacity:
            raise InfeasibleError(f"{{}} alone costs more than {budget}", int(solution[prices.argmax()]))
        if (total := prices.sum(dtype=np.float64)) > self.capacity:
            raise InfeasibleError(f"the total cost of {total * self.unit:.10g} is over {budget}")

    def without(self, fixed: Fixed) -> Self:
        """Pay for the included nodes, and make every fixed node unaffordable."""
        capacity = self.capacity - int(self.prices[fixed.include].sum())
        prices = np.minimum(self.prices, capacity + 1)
        prices[np.concatenate(fixed)] = capacity + 1
        return replace(self, prices=prices, capacity=capacity)

    def ranked(self, scores: Reals) -> Indices:
        """The affordable nodes with a positive score, by decreasing score for each unit of cost."""
        nodes = np.flatnonzero((scores > 0) & (self.prices <= self.capacity))
        return indices(nodes[np.argsort(self.prices[nodes] / scores[nodes], kind="stable")])

    def filled(self, order: Indices) -> Indices:
        """Take each node of `order` in turn, if it still fits."""
        room, parts = self.capacity, [order[:0]]
        while len(order := order[self.prices[order] <= room]):
            count = int(np.searchsorted(self.prices[order].cumsum(dtype=np.float64), room, side="right"))
            parts.append(order[:count])
            room, order = room - int(self.prices[order[:count]].sum()), order[count:]
        return indices(np.concatenate(parts))


def priced(source: Source, budget: float) -> tuple[Prices, int, float]:
    """Return the fields of a `Knapsack`. Amounts with up to six decimals are exact. Otherwise costs round down."""
    costs = np.ones(len(source.labels)) if source.node_weights is None else source.node_weights
    cheapest = quoted(source.label(int(costs.argmin())))
    if costs.min() < 0:
        raise InputError(f"{cheapest} has a negative cost")
    if costs.min() > budget:
        raise InputError(f"budget: {budget:g} buys nothing, since the cheapest, {cheapest}, costs {costs.min():g}")
    affordable = costs <= budget
    costs = costs * affordable
    for scale in 10.0 ** np.arange(_MAX_DECIMALS + 1):
        scaled, capacity = np.append(costs, budget) * scale, round(budget * scale)
        if capacity <= _MAX_CAPACITY and np.allclose(np.rint(scaled), scaled, _ROUNDING, 0):
            return np.where(affordable, np.rint(scaled[:-1]), capacity + 1).astype(np.int64), capacity, float(1 / scale)
    prices = np.where(affordable, np.floor(costs / budget * _MAX_CAPACITY), _MAX_CAPACITY + 1)
    return prices.astype(np.int64), _MAX_CAPACITY, budget / _MAX_CAPACITY
