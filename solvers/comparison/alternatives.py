"""The step that chooses a comparison's best distinct answers, for `keep`.

It pools the solutions that the solvers found, and adds their neighbours by best-first search.
"""

import math
from bisect import insort
from collections.abc import Iterable
from dataclasses import replace
from hashlib import blake2b
from typing import Any

import numpy as np

from greedyq.problems.kernels.arrays import Indices
from greedyq.problems.kernels.clock import now
from greedyq.solvers.base import SolverContext
from greedyq.solvers.results import Result, Scored

# Once it has enough answers, the search for better ones ends after this much estimated time. An estimate, unlike the
# clock, gives the same answers on every run.
_SEARCH_SECONDS = 0.3
_SECONDS_PER_CALL = 1e-4  # to score a solution or to list its moves, besides the problem's `TimeEstimate.setup`
_SPARE_SOLUTIONS = 100  # held beyond `keep`, because a worse solution may have a better neighbour
_MAX_SPARE_NODES = 1_000_000  # in all the spare solutions together
_SEARCH_SHARE = 0.5  # of the time under a deadline; the caller needs the rest for each answer's labels and details
_ROUNDING = 1e-9  # the relative error allowed in a move's predicted objective


def choose(context: SolverContext[Any], found: Iterable[Scored]) -> Result:
    """Return up to `keep` distinct solutions, best first. The first is `context.start`, the comparison's best answer.

    `found` holds the solvers' other solutions.
    """
    best = context.start
    assert best is not None and best.objective is not None and best.solution is not None  # noqa: PT018
    if context.options.deadline is not None:
        searching = replace(context.options, time_limit=_SEARCH_SHARE * context.options.time_limit)
        context = replace(context, options=searching)
    pool = _Pool(context, Scored(best.objective, best.solution, best.shortfall))
    for scored in sorted(found, key=lambda scored: context.problem.sign * scored.objective):
        if pool.has_room_for(scored.objective) and pool.is_new(scored.solution):
            pool.add(scored)
    pool.grow()
    return Result(context.solver, "ok", now() - context.started, alternatives=pool.members[: context.options.keep])


class _Pool:
    """Distinct solutions of one shortfall, in order of objective. None is better than the first, the best answer."""

    def __init__(self, context: SolverContext[Any], best: Scored) -> None:
        self._context, self._sign = context, context.problem.sign
        self._capacity = context.options.keep + min(_SPARE_SOLUTIONS, _MAX_SPARE_NODES // context.instance.size)
        self._call_seconds = _SECONDS_PER_CALL + context.problem.time_estimate(context.instance).setup
        self._estimated_seconds, self._neighbors_scored = 0.0, 0
        self._seen: set[bytes] = set()
        self._unexpanded = [best]  # the solutions whose neighbours have not been tried, also in order
        self.members = [best]
        self.is_new(best.solution)

    def is_new(self, solution: Indices) -> bool:
        """Whether no equivalent solution was passed to this method before."""
        self._estimated_seconds += self._call_seconds
        form = self._context.problem.answer_kind.canonical(self._context.instance, solution)
        digest, count = blake2b(form.tobytes(), digest_size=16).digest(), len(self._seen)
        self._seen.add(digest)
        return len(self._seen) > count

    def has_room_for(self, objective: float) -> bool:
        worst = self._sign * self.members[-1].objective if len(self.members) == self._capacity else math.inf
        return self._sign * objective < worst

    def add(self, scored: Scored) -> None:
        best = self.members[0]
        if scored.shortfall == best.shortfall and self._sign * (scored.objective - best.objective) >= 0:
            for solutions in (self.members, self._unexpanded):
                insort(solutions, scored, key=lambda member: self._sign * member.objective)
                del solutions[self._capacity :]

    def grow(self) -> None:
        """Repeatedly add the neighbours of the best solution that has not had its turn."""
        while self._unexpanded and not self._finished:
            self._expand(self._unexpanded.pop(0))

    def _expand(self, member: Scored) -> None:
        context, best = self._context, self.members[0].objective
        self._estimated_seconds += self._call_seconds
        changes, apply = context.problem.moves(context.instance, member.solution)
        losses = self._sign * (member.objective - best + changes)
        usable = np.flatnonzero(losses >= -_ROUNDING * abs(best))
        for move in usable[np.argsort(losses[usable], kind="stable")]:
            if self._finished or not self.has_room_for(member.objective + changes[move]):
                break
            solution, fixed = apply(int(move)), context.options.fixed
            if (fixed is None or fixed.allows(solution)) and self.is_new(solution):
                self.add(context.scored(solution))
                self._neighbors_scored += 1

    @property
    def _finished(self) -> bool:
        context = self._context
        # A full pool is not enough, because a weak solver's answer may be far worse than any neighbour of the best.
        if min(len(self.members), 1 + self._neighbors_scored) >= context.options.keep:
            return self._estimated_seconds > _SEARCH_SECONDS or context.remaining < 0 or context.callback.stopped()
        # A short time limit is meant for the solvers. Only a deadline justifies returning too few answers.
        return (context.options.deadline is not None and now() > context.cutoff) or context.callback.stopped()
