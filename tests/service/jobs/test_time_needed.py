"""The default time limit of a large instance, and the summary of a job whose limit is too short."""

import numpy as np
import pytest
from typer.testing import CliRunner

import greedyq
from greedyq.problems.registry import PROBLEMS
from greedyq.service.cli.commands import app
from greedyq.service.jobs import prepare
from greedyq.service.jobs.inputs import File, FileRequest, JsonRequest
from greedyq.service.jobs.problem_options import option_names
from greedyq.service.jobs.records import Outcome, Solution
from greedyq.service.jobs.report import job_document
from greedyq.service.jobs.state import SolveState
from greedyq.service.runtime.settings import RequestLimits
from support.questions import QUESTIONS

POINTS = np.random.default_rng(0).integers(10**6, size=(100_000, 2))
CITIES = b"x,y\n" + "\n".join(f"{x},{y}" for x, y in POINTS.tolist()).encode()  # a search needs 3 s
TOO_SHORT = "The time was too short to search an instance of this size: "


def spec_of(data=CITIES, problem="tsp", most=3600, **options):
    fields = {"problem": problem} | {name: str(value) for name, value in options.items()}
    return prepare.submission(FileRequest([File("", data)], fields), RequestLimits(time_limit=most)).spec


def ring(size):
    return "\n".join(f"{node} {(node + 1) % size}" for node in range(size)).encode()


@pytest.mark.parametrize("problem", QUESTIONS)
def test_a_usual_instance_gets_a_second_and_a_large_one_more(problem):
    options = {"budget": 3} if "budget" in option_names(PROBLEMS[problem]) else {}
    header = b"set element\n" if problem == "set_cover" else b""
    usual, large = (spec_of(header + ring(size), problem, **options) for size in (20_000, 500_000))
    assert usual.time_limit == 1 < large.time_limit < 10
    assert usual.short_limit is None


def test_each_job_of_a_batch_gets_its_own_limit():
    graphs = [{"points": POINTS[:size].tolist()} for size in (10, 100_000)]
    jobs = prepare.batch(JsonRequest({"problem": "tsp", "graphs": graphs}), RequestLimits())
    assert [job.spec.time_limit for job in jobs] == [1, 3]


def test_the_library_and_the_command_leave_the_default_to_the_job(tmp_path):
    assert greedyq.solve(CITIES, "tsp", solvers=["greedy"]).results[0].settings["time_limit"] == 3
    (path := tmp_path / "cities.csv").write_bytes(CITIES)
    output = CliRunner().invoke(app, ["solve", str(path), "--problem", "tsp", "--solvers", "greedy", "--json"]).stdout
    assert greedyq.Job.model_validate_json(output).results[0].settings["time_limit"] == 3


@pytest.mark.parametrize(
    ("options", "time_limit", "advice"),
    [
        ({"time_limit": 6}, 6, None),
        ({"deadline": 11}, 11, None),
        ({"work_limit": 1_000_000}, 70, None),
        ({}, 3, "a time_limit of 6 s would do."),  # said only if this machine is too slow for the default
        ({"time_limit": 1}, 1, "a time_limit of 3 s would do."),
        ({"deadline": 2}, 2, "a deadline of 5.1 s would do."),
        ({"time_limit": 1, "deadline": 60}, 1, "a time_limit of 3 s would do."),
        ({"time_limit": 1, "deadline": 1}, 1, "a time_limit of 3 s and a deadline of 5.1 s would do."),
        ({"most": 1.5}, 1.5, "a time_limit of 3 s would do, but this server allows at most 1.5 s (--max-time-limit)."),
    ],
)
def test_the_advice_names_each_limit_that_is_too_short(options, time_limit, advice):
    spec = spec_of(**options)
    assert spec.time_limit == time_limit
    assert (spec.short_limit and spec.short_limit.sentence) == (advice and TOO_SHORT + advice)


@pytest.mark.parametrize("solvers", [None, ["greedy"]])
def test_the_summary_begins_with_the_limit_that_would_do(solvers):
    job = greedyq.solve(CITIES, "tsp", solvers=solvers, time_limit=0.01)
    assert job.summary.startswith(f"{TOO_SHORT}a time_limit of 3 s would do. The best answer")


@pytest.mark.parametrize(
    ("result", "cancelled", "warns"),
    [
        ({}, False, True),
        ({"settings": {"work": 1000}}, False, True),
        ({"settings": {"work": 900_000}}, False, False),
        ({"settings": {"stopped": "early, because an answer reached stop_at"}}, False, False),
        ({"bound": 9}, False, False),
        ({}, True, False),
    ],
)
def test_the_summary_warns_only_if_the_time_kept_the_search_from_its_work(result, cancelled, warns):
    outcomes = {"learned_search": Outcome(solver="learned_search", status="ok", objective=9, **result)}
    state = SolveState("id", spec_of(time_limit=1, solvers="learned_search"), outcomes, cancelled=cancelled)
    job = job_document(state, {"learned_search": Solution(objective=9, nodes=[])})
    assert job.summary.startswith(TOO_SHORT) == warns
