"""The search tree: it tightens each node's relaxation with cuts, and branches on the node of least bound."""

import heapq
import math
from collections.abc import Callable, Generator, Iterator
from itertools import count
from typing import NamedTuple

import numpy as np

from greedyq.problems.kernels.arrays import Flags, Reals
from greedyq.solvers.common.branch_and_cut.cutoff import Cutoff
from greedyq.solvers.common.branch_and_cut.lagrangian import Domain
from greedyq.solvers.common.branch_and_cut.linear_program import LinearProgram, Relaxed, UnsolvedError
from greedyq.solvers.common.branch_and_cut.rows import Rows

# Returns rows that the values violate and that every solution satisfies. It must find one if the values are whole
# numbers but no solution.
Separator = Callable[[Reals], Rows | None]

LEAST_VIOLATION = 1e-3  # a row that is violated by less is not worth adding
_WHOLE = 1e-6  # a value this near to 0 or 1 counts as that
_LEAST_PROGRESS = 0.02  # a round of cuts stalls if it closes less than this share of the node's gap
_ROOT_STALLS = 6
_NODE_STALLS = 3
_MAX_TRIALS = 4  # variables whose two branches are solved, in choosing one
_RELIABLE_TRIALS = 2  # after this many, a variable's average gains stand in for a trial
_MAX_OPEN_BYTES = 2**28
_NODE_BYTES = 300  # beside its domain


class _Node(NamedTuple):
    bound: float
    number: int  # breaks ties, in favour of the newest
    packed: np.ndarray  # its `Domain` as bits


class Tree:
    """`solution` is the last solution found, if there is one. Each is better than the cutoff's was."""

    def __init__(self, program: LinearProgram, domain: Domain, cutoff: Cutoff, separate: Separator | None) -> None:
        self._program = program
        self._cutoff = cutoff
        self._separate = separate
        self._numbers = count(0, -1)
        self._open: list[_Node] = []
        self._current = math.inf  # the bound of the node that is being solved
        self._undecided = math.inf  # the least bound of the nodes that the solver or rounding errors left open
        self._gains = np.zeros((2, len(program.costs)))  # for each branch, the summed gains for a change of 1
        self._trials = np.zeros(len(program.costs))
        self.solution: Flags | None = None
        self._push(-math.inf, domain)

    @property
    def bound(self) -> float:
        least = self._open[0].bound if self._open else math.inf
        return self._cutoff.overall_bound(min(least, self._current, self._undecided))

    def steps(self) -> Iterator[bool]:
        """Yield after each linear program whether `solution` has changed, until no node is left."""
        size = len(self._program.costs)
        most_open = _MAX_OPEN_BYTES / (_NODE_BYTES + size / 4)
        while self._open and self._open[0].bound <= self._cutoff.value and len(self._open) < most_open:
            node = heapq.heappop(self._open)
            self._current = node.bound
            domain = Domain(*np.unpackbits(node.packed, axis=1, count=size).view(np.bool_))
            try:
                yield from self._solve(domain, is_root=node.number == 0)
            except UnsolvedError:
                self._undecided = min(self._undecided, self._current)
                yield False
            self._current = math.inf
            self._program.forget_old_rows()

    def _push(self, bound: float, domain: Domain) -> None:
        heapq.heappush(self._open, _Node(bound, next(self._numbers), np.packbits(domain, axis=1)))

    def _solve(self, domain: Domain, is_root: bool) -> Iterator[bool]:
        """Rule the node out, or replace it with its children."""
        cutoff = self._cutoff
        stalls = _ROOT_STALLS if is_root else _NODE_STALLS
        while True:
            relaxed = self._program.solve(domain)
            stalls -= relaxed.bound - self._current < _LEAST_PROGRESS * (cutoff.value - relaxed.bound)
            self._current = max(self._current, relaxed.bound)
            yield False
            if self._current > cutoff.value:
                return
            domain = relaxed.lagrangian.narrowed(domain, cutoff.value)
            fractional = (np.abs(relaxed.values - 0.5) < 0.5 - _WHOLE) & (domain.lower != domain.upper)
            if (stalls > 0 or not fractional.any()) and self._cut(relaxed.values):
                continue
            if fractional.any():
                yield from self._branch(relaxed, domain, np.flatnonzero(fractional))
            else:
                yield self._accept(relaxed.values > 0.5)
            return

    def _cut(self, values: Reals) -> bool:
        if self._program.restore_violated(values, LEAST_VIOLATION):
            return True
        rows = self._separate(values) if self._separate else None
        if rows is not None:
            self._program.add(rows)
        return rows is not None

    def _accept(self, chosen: Flags) -> bool:
        """End a node whose relaxation has whole values. Returns whether they are a better solution."""
        matrix, least = self._program.rows
        cost = math.fsum(self._program.costs[chosen])
        improved = cost < self._cutoff.cost and bool((matrix @ chosen >= least).all())
        if improved:
            self.solution = chosen
            self._cutoff.cost = cost
        self._undecided = min(self._undecided, self._current)  # this is above the cutoff, but for rounding errors
        return improved

    def _branch(self, relaxed: Relaxed, domain: Domain, candidates: np.ndarray) -> Iterator[bool]:
        """Reliability branching (Achterberg, Koch and Martin, 2005): try the variables that little is known of."""
        changes = np.array([relaxed.values[candidates], 1 - relaxed.values[candidates]])
        average = (self._gains.sum(axis=1, keepdims=True) + 1e-300) / (self._trials.sum() + 1)
        trials = self._trials[candidates]
        expected = changes * np.where(trials > 0, self._gains[:, candidates] / np.maximum(trials, 1), average)
        best_score = -1.0
        tried = 0
        for place in np.argsort(-self._score(expected, relaxed), kind="stable"):
            variable = int(candidates[place])
            if trials[place] >= _RELIABLE_TRIALS:
                gains = expected[:, place]
                bounds = [self._current] * 2
            else:
                bounds = yield from self._try(domain, variable)
                gains = np.minimum(bounds, self._cutoff.value) - relaxed.bound
                self._gains[:, variable] += np.maximum(gains, 0) / changes[:, place]
                self._trials[variable] += 1
                tried += 1
            score = math.inf if max(bounds) > self._cutoff.value else float(self._score(gains, relaxed))
            if score > best_score:
                best_score = score
                chosen = variable, bounds
            if score == math.inf or tried == _MAX_TRIALS or trials[place] >= _RELIABLE_TRIALS:
                break
        variable, bounds = chosen
        for value, bound in zip((False, True), bounds, strict=True):
            if bound <= self._cutoff.value:
                self._push(bound, domain.with_value(variable, value))

    def _try(self, domain: Domain, variable: int) -> Generator[bool, None, list[float]]:
        """Return the bounds of the variable's two branches."""
        bounds = []
        for value in (False, True):
            bounds.append(max(self._current, self._program.solve(domain.with_value(variable, value)).bound))
            yield False
        return bounds

    def _score(self, gains: Reals, relaxed: Relaxed) -> Reals:
        """The product of the shares of the gap that the two branches close."""
        gap = max(self._cutoff.value - relaxed.bound, 1e-300)
        return (np.clip(gains, 1e-3 * gap, gap) / gap).prod(axis=0)
