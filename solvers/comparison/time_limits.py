"""How many seconds each step of a comparison gets, from the `time_limit` and the `deadline`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from greedyq.solvers.base import Options
from greedyq.solvers.results import Result
from greedyq.solvers.types import ALTERNATIVES, BOUND, FIRST_BOUND, FIRST_SEARCH, PROBE, START

_GPU_SHARE = 0.95  # the fraction for a search on the GPU; the rest absorbs any overrun, and the CPU uses what is left
# For each short step before the main solver: its fraction of the time limit, and its most seconds.
_SHORT_STEPS = {FIRST_BOUND: (0.2, 0.5), PROBE: (0.2, 0.5), FIRST_SEARCH: (0.1, 1.0)}

# The bound aims to use a fifth of one solver's first second, and a tenth of the rest.
_BOUND_SHARE = 0.2
_LATER_BOUND_SHARE = 0.1
_MIN_BOUND_SECONDS = 0.002
# Beside a search, even the weakest bound may take no more than this fraction of its time, or these seconds.
_MAX_BOUND_SHARE = 0.5
_FREE_BOUND_SECONDS = 0.1
# `FIRST_BOUND` aims to use at most 0.1 s plus 1% of one solver's time.
_FIRST_BOUND_SECONDS = 0.1
_FIRST_BOUND_SHARE = 0.01

# Under a deadline, the main solver and the steps before it each get a fraction of the time that is left.
_MAIN_SHARE = 0.75
_SOLE_MAIN_SHARE = 0.9  # if no other solver runs until its limit
_SHORT_STEP_SHARE = 0.04
_EARLY_SHARE = 0.12  # for `learned`, and for the full bound
# The later steps divide the rest in proportion to these weights. What one leaves unused goes to those after it.
_WEIGHTS = {"learned": 8, BOUND: 2, ALTERNATIVES: 2}
_ANYTIME_WEIGHT = 4
_RULE_WEIGHT = 1


@dataclass(frozen=True)
class TimeLimits:
    """The time limits of a comparison's steps at one moment."""

    options: Options
    anytime: Sequence[str]  # from `anytime_solvers`, so the main solver is first
    finished: Mapping[str, Result]
    pending: Sequence[str]  # the steps that have not ended, in order
    seconds_left: float  # until the deadline; infinite without one

    def of(self, step: str) -> float:
        """The step's time limit. For a run of `learned_search`, it does not include `carried_seconds`."""
        time_limit = self.options.time_limit
        if step == START:
            if FIRST_SEARCH in self.pending:
                return self.of(FIRST_SEARCH)  # `stop_gap` has no bound yet, and could not stop a long search
            return self.of("learned_search") * (_GPU_SHARE if self.options.work_limit is None else 1)
        if step in _SHORT_STEPS:
            share, most = _SHORT_STEPS[step]
            time_limit = min(share * time_limit, most)
        elif step == "learned_search":
            time_limit -= self.carried_seconds
        elif step == BOUND and self.anytime and self.options.stop_gap is None:
            time_limit = min(time_limit, max(_MAX_BOUND_SHARE * time_limit, _FREE_BOUND_SECONDS))
        return min(time_limit, self._part_of_deadline(step))

    @property
    def search_start(self) -> Result | None:
        """The result from which `learned_search` continues."""
        first_search = self.finished.get(FIRST_SEARCH)
        return first_search if first_search and first_search.solution is not None else self.finished.get(START)

    @property
    def carried_seconds(self) -> float:
        """The time that earlier steps spent on behalf of `learned_search`, which counts against its time limit."""
        return self.search_start.seconds if self.search_start else 0.0

    def bound_seconds(self, step: str) -> float:
        """The time that a bound aims to use: a fraction of one solver's time or work limit.

        If no solver searches, it is that fraction of the time that the constructions took, so that it does not dominate
        a quick job.
        """
        options = self.options
        seconds = options.time_limit
        if options.work_limit is not None:
            seconds = min(seconds, options.work_limit / 1e6)
        if not self.anytime:
            seconds = min(seconds, sum(result.seconds for result in self.finished.values()))
        wanted = _BOUND_SHARE * min(seconds, 1) + _LATER_BOUND_SHARE * max(seconds - 1, 0)
        wanted = max(wanted, _MIN_BOUND_SECONDS)
        if step == FIRST_BOUND:
            wanted = min(wanted, _FIRST_BOUND_SECONDS + _FIRST_BOUND_SHARE * seconds)
        return min(wanted, self.of(step))

    def _part_of_deadline(self, step: str) -> float:
        if self.options.deadline is None:
            return self.seconds_left
        left = max(self.seconds_left, 0.0)
        later = self.pending[self.pending.index(step) + 1 :]
        spent = 0.0  # a search on the GPU has used this much of the main solver's part already
        if step in self.anytime[:1]:
            share = _MAIN_SHARE if self.anytime[1:] else _SOLE_MAIN_SHARE if later else 1.0
            if START in self.finished:
                spent = self.finished[START].seconds
        elif self.anytime and self.anytime[0] in later:
            share = _SHORT_STEP_SHARE if step in _SHORT_STEPS else _EARLY_SHARE
        else:
            share = self._weight(step) / sum(map(self._weight, [step, *later]))
        # If every later step can have its whole time limit, there is no need to hold this one back.
        return max(share * (left + spent) - spent, left - len(later) * self.options.time_limit, 0.0)

    def _weight(self, step: str) -> int:
        return _WEIGHTS.get(step, _ANYTIME_WEIGHT if step in self.anytime else _RULE_WEIGHT)
