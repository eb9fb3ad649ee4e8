"""An unfinished job's current step and times."""

from dataclasses import replace

import pytest

from greedyq.service.jobs.activity import activity
from greedyq.service.jobs.inputs import JsonRequest
from greedyq.service.jobs.prepare import submission
from greedyq.service.jobs.records import Outcome
from greedyq.service.jobs.state import SolveState
from greedyq.service.runtime.settings import RequestLimits
from greedyq.solvers.types import FIRST_BOUND, PROBE, START
from support.api import PATH

BEFORE_THE_SEARCH = "learned", START, FIRST_BOUND, PROBE


def job(ended=(), **options):
    """A job whose steps `ended` took 2 s in all, and whose current step began at the time 100."""
    request = PATH | {"solvers": ["learned", "ortools", "learned_search"], "time_limit": 10} | options
    outcomes = {step: Outcome(solver=step, status="ok", job_seconds=2) for step in ended}
    spec = submission(JsonRequest(request), RequestLimits()).spec
    return SolveState("id", spec, outcomes, held=True, step_started=100)


@pytest.mark.parametrize(
    ("ended", "step", "solver", "waiting"),
    [
        (0, "solver", "learned", ["learned_search", "ortools"]),
        (1, "start", "learned_search", ["ortools"]),
        (2, "bound", None, ["learned_search", "ortools"]),
        (3, "probe", "ortools", ["learned_search"]),
        (4, "solver", "learned_search", ["ortools"]),
    ],
)
def test_the_step_is_the_one_that_runs(ended, step, solver, waiting):
    found = activity(job(BEFORE_THE_SEARCH[:ended]), 100)
    assert (found.step, found.solver, found.waiting) == (step, solver, waiting)


@pytest.mark.parametrize(("options", "left"), [({}, 17), ({"deadline": 12}, 7)])
def test_the_times_include_the_running_step(options, left):
    found = activity(job(BEFORE_THE_SEARCH, **options), 103)
    assert (found.step_seconds, found.seconds_used, found.seconds_left) == (3, 5, left)


def test_time_in_a_queue_does_not_count_and_an_ended_job_does_nothing():
    found = activity(replace(job(), held=False), 150)
    assert (found.step, found.seconds_used, len(found.waiting)) == ("queue", 0, 3)
    assert activity(replace(job(), ending="cancelled"), 150) is None
