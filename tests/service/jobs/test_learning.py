"""What requests, stored outcomes and responses say of models."""

import json

import pytest

import greedyq
from greedyq.service.jobs import prepare
from greedyq.service.jobs.inputs import JsonRequest
from greedyq.service.jobs.records import Outcome, Solution
from greedyq.service.jobs.report import job_document, progress_document
from greedyq.service.jobs.state import SolveState
from greedyq.service.runtime.settings import RequestLimits
from support.api import assert_problem
from support.models import write_bad_model
from support.replicas import write_bad_rule

PATH = {"edges": [[0, 1], [1, 2]]}
REPLICAS = {"start": "greedy", "method": "reductions, annealed replicas and recombination"}
CLIQUE = {"start": "greedy", "method": "branch and bound by neighbourhood, and annealed replicas on a dense part"}


@pytest.mark.parametrize(
    ("problem", "model", "unused_by", "used_by"),
    [
        ("max_cut", "max_cut", ["learned_search", "belief_greedy"], "learned"),
        ("max_cut", "max_cut:search", ["learned", "greedy_search"], "learned_search"),
        ("tsp", "tsp", ["learned_search"], "learned"),
        ("dominating_set", "set_cover", ["learned_search"], "learned"),
        ("independent_set", write_bad_model, ["learned_search"], "learned"),
        ("qubo", write_bad_rule, ["learned", "greedy"], "learned_search"),
    ],
)
def test_a_model_that_no_requested_solver_uses_is_refused(problem, model, unused_by, used_by, tmp_path):
    model = model if isinstance(model, str) else str(model(tmp_path / "mine"))
    with pytest.raises(greedyq.InputError, match=f"^model: .* none of the requested solvers uses; add {used_by} to"):
        greedyq.solve(PATH, problem, model=model, solvers=unused_by)
    assert greedyq.solve(PATH, problem, model=model, solvers=[used_by], time_limit=0.05).status == "done"


def test_an_unused_model_is_a_422_for_a_job_and_a_batch_unless_it_is_explained(api):
    request = {"problem": "max_cut", "model": "max_cut", "solvers": ["greedy"]}
    assert_problem(api.post("/v1/solve", json=request | {"graph": PATH}), 422, "none of the requested solvers")
    assert api.post("/v1/batches", json=request | {"graphs": [PATH]}).json()["detail"].startswith("model: ")
    assert api.post("/v1/solve", json=request | {"graph": PATH, "explain": True}).status_code == 200


@pytest.mark.parametrize(
    ("solver", "status", "settings", "learned", "model"),
    [
        ("learned", "ok", {"share": 0.1}, True, "m@1"),
        ("learned", "time_limit", {}, False, None),
        ("learned", "time_limit", {"share": 0.1}, False, "m@1"),
        ("learned_search", "ok", {"start": "learned", "method": "element weighting"}, True, "m@1"),
        ("learned_search", "ok", REPLICAS | {"work": 9000}, True, "m@1"),
        ("learned_search", "ok", REPLICAS | {"work": 9000, "start": "initial_solution"}, True, "m@1"),
        ("learned_search", "ok", REPLICAS | {"replicas": 64}, True, "m@1"),
        ("learned_search", "optimal", REPLICAS | {"work": 0}, False, None),
        ("learned_search", "optimal", REPLICAS, False, None),
        ("learned_search", "optimal", CLIQUE | {"work": 9000}, False, "m@1"),
        ("predict", "ok", {}, True, "m@1"),
        ("predict", "failed", {}, False, None),
    ],
)
def test_an_outcome_of_an_earlier_release_is_learned_only_if_it_shows_that(solver, status, settings, learned, model):
    stored = {"format_version": 1, "solver": solver, "status": status, "settings": settings, "model": "m@1"}
    outcome = Outcome.model_validate_json(json.dumps(stored))
    assert (outcome.learned, outcome.model) == (learned, model)
    assert Outcome.model_validate_json(outcome.model_dump_json()) == outcome


def test_a_skipped_result_has_no_solution_though_an_interim_one_is_left():
    request = {"problem": "max_cut", "graph": PATH, "solvers": ["greedy", "ortools"], "solutions": "all"}
    spec = prepare.submission(JsonRequest(request), RequestLimits()).spec
    outcomes = {
        "greedy": Outcome(solver="greedy", status="ok", objective=2),
        "ortools": Outcome(solver="ortools", status="skipped"),
    }
    solutions = dict.fromkeys(outcomes, Solution(objective=2, nodes=[1]))
    job = job_document(SolveState("id", spec, outcomes, ending="done"), solutions)
    assert [result.solution for result in job.results] == [[1], None]


def test_progress_says_whether_weights_have_taken_part():
    interim = Outcome(solver="learned_search", status="time_limit", objective=2, model="m@1", learned=True)
    assert progress_document(interim, Solution(objective=2, nodes=[1])).learned
