"""A job's time limit: the default that suits its instance, and what to tell a user whose own limit is too short."""

from decimal import ROUND_CEILING, Context

from greedyq.problems.errors import InputError
from greedyq.service.jobs.records import ShortLimit, Spec
from greedyq.service.schemas.requests import SolveOptions
from greedyq.solvers.budget import WORK_PER_SECOND
from greedyq.solvers.registry import listed_solvers
from greedyq.solvers.results import Comparison

_USUAL_SECONDS = 1.0
# With a work limit, the default time limit is only a safeguard: a minute, plus ten times the expected running time.
_SAFEGUARD_SECONDS = 60
_SAFEGUARD_SECONDS_PER_WORK = 1e-5
_DEADLINE_FACTOR = 1.7  # the main solver gets at least 60% of a deadline: see `solvers/comparison/time_limits.py`
_SLOW_MACHINE_FACTOR = 2  # a slow or busy machine may need this many times the estimate for a large instance
# The estimate of the time needed is pessimistic. A search that did this share of that time's work has had enough.
_ENOUGH_WORK_SHARE = 0.05


def time_limit(options: SolveOptions, needed: float, most: float) -> float:
    """The most seconds that one solver may take. `needed` is from `Problem.search_seconds`; `most` is the server's."""
    for name in ("time_limit", "deadline"):
        if (seconds := getattr(options, name)) is not None:
            if seconds > most:
                raise InputError(f"{name}: over the limit of {most:g} seconds (--max-time-limit)")
            return min(seconds, options.deadline or seconds)
    seconds = _ample(needed)
    if options.work_limit is not None:
        seconds = max(seconds, _SAFEGUARD_SECONDS + _SAFEGUARD_SECONDS_PER_WORK * options.work_limit)
    return min(seconds, most)


def short_limit(options: SolveOptions, needed: float, most: float) -> ShortLimit | None:
    """Say which limits would do, if those of the job may leave its search less than it needs."""
    limits = {}  # by name: the seconds that the job has, and those that it needs
    if options.time_limit or not options.deadline:
        limits["time_limit"] = options.time_limit or time_limit(options, needed, most), needed
    if options.deadline:
        limits["deadline"] = options.deadline, _DEADLINE_FACTOR * needed
    margin = _SLOW_MACHINE_FACTOR if needed > _USUAL_SECONDS else 1
    wanted = {name: _ample(max(needs, margin * has)) for name, (has, needs) in limits.items() if has < margin * needs}
    if not wanted:
        return None
    advice = " and ".join(f"a {name} of {seconds:g} s" for name, seconds in wanted.items())
    sentence = f"The time was too short to search an instance of this size: {advice} would do"
    if max(wanted.values()) > most:
        sentence += f", but this server allows at most {most:g} s (--max-time-limit)"
    enough_work = _ENOUGH_WORK_SHARE * needed * WORK_PER_SECOND
    return ShortLimit(sentence=f"{sentence}.", enough_work=min(enough_work, options.work_limit or enough_work))


def ran_short(spec: Spec, comparison: Comparison) -> bool:
    """Whether the results bear out `spec.short_limit`: no search got going or, without one, the best rule was cut."""
    verdict = comparison.verdict
    if spec.short_limit is None or verdict is None or verdict.optimal:
        return False
    if any("stopped" in result.settings for result in comparison.results):  # the job met its target
        return False
    kinds = {name: listed_solvers(spec.reading.problem)[name].kind for name in spec.solvers}
    if "search" not in kinds.values():
        best = verdict.winners[0]
        return kinds[best.solver] == "rule" and best.status == "time_limit"
    searches = [one for one in comparison.results if kinds[one.solver] == "search" and one.objective is not None]
    work = [float(search.settings.get("work", 0)) for search in searches]
    return bool(work) and max(work) < spec.short_limit.enough_work


def _ample(seconds: float) -> float:
    """Round up to two significant digits, and to at least the usual limit."""
    rounded = Context(prec=2, rounding=ROUND_CEILING).create_decimal(f"{seconds:.6g}")
    return max(float(rounded), _USUAL_SECONDS)
