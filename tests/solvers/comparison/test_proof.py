"""A search hands its time to a proof, and the job says what found and what proved the answer."""

import numpy as np
import pytest

import greedyq
from greedyq.problems.registry import PROBLEMS
from greedyq.solvers.base import Callback, Effort, Options
from greedyq.solvers.comparison.run import compare
from greedyq.solvers.comparison.summary import summary
from greedyq.solvers.tsp.proof import TourProof
from greedyq.solvers.types import BOUND, FIRST_SEARCH, PROBE
from support.instances import uniform_cities

TSP = PROBLEMS["tsp"]


def weighted_edges(size, share, loops=False):
    rng = np.random.default_rng(0)
    pairs = np.argwhere(np.triu(rng.random((size, size)) < share, 0 if loops else 1)).tolist()
    return [[one, other, rng.normal() if loops else rng.random()] for one, other in pairs]


@pytest.mark.parametrize(
    ("problem", "graph", "method"),
    [
        ("tsp", {"points": uniform_cities(70, 1).table.tolist()}, "branch and cut"),
        ("max_cut", {"edges": weighted_edges(36, 0.6)}, "branch and bound"),
        ("qubo", {"edges": weighted_edges(36, 0.6, loops=True)}, "branch and bound"),
        ("independent_set", [edge[:2] for edge in weighted_edges(80, 0.2)], "reductions and branch and bound"),
        ("dominating_set", [edge[:2] for edge in weighted_edges(60, 0.15)], "branch and bound"),
    ],
)
def test_a_small_job_ends_with_a_proof_long_before_its_limit(problem, graph, method):
    job = greedyq.solve(graph, problem, time_limit=3600, solvers=["learned_search", "ortools"])
    assert (job.best.optimal, job.bound, job.bound_by) == (True, job.best.objective, method)
    assert job.results[0].status == "optimal"
    assert "work_limit" not in job.results[0].settings


def test_a_proof_keeps_to_include_and_exclude():
    edges = [edge[:2] for edge in weighted_edges(45, 0.3)]
    fixed = {"include": [0, 1], "exclude": [2], "time_limit": 3600}
    ours, theirs = (
        greedyq.solve(edges, "vertex_cover", solvers=[name], **fixed) for name in ("greedy_search", "ortools")
    )
    assert (ours.bound_by, theirs.bound_by) == ("reductions and branch and bound", "ortools")
    assert ours.bound == ours.best.objective == theirs.best.objective


def test_an_answer_that_the_proof_found_is_credited_to_it(monkeypatch):
    monkeypatch.setattr(TourProof, "effort", lambda cities: Effort(search=1, proof=1))
    found = compare(TSP, uniform_cities(70, 1), ["learned_search"], Options(3600))
    assert "optimal, found by branch and cut, which went on from our search (learned_search)" in summary(found)


def test_stop_gap_of_zero_tries_a_proof_that_a_usual_job_does_not():
    usual, insisting = (
        compare(TSP, uniform_cities(90, 2), ["learned_search", "ortools"], Options(600, work_limit=70_000, **gap))
        for gap in ({"stop_at": -1}, {"stop_gap": 0})
    )
    assert "bound_by" not in usual.results[0].settings
    assert insisting.verdict.prover.settings["bound_by"] == "branch and cut"
    assert {insisting.steps[step].status for step in (FIRST_SEARCH, BOUND, PROBE)} == {"skipped"}


def test_an_unfinished_proof_leaves_its_bound_and_repeats_under_a_work_limit():
    options = Options(600, work_limit=200_000, stop_gap=0)
    first, again = (compare(TSP, uniform_cities(200), ["greedy_search"], options).results[0] for _ in range(2))
    assert (first.status, first.settings["bound_by"]) == ("ok", "branch and cut")
    assert 0.98 * first.objective < first.bound < first.objective
    assert first.settings["work"] == pytest.approx(first.settings["work_limit"], rel=0.1)
    assert (first.bound, first.settings, first.solution.tolist()) == (
        again.bound,
        again.settings,
        again.solution.tolist(),
    )


def test_a_failed_proof_costs_no_answer(monkeypatch):
    monkeypatch.setattr(TourProof, "steps", lambda self: 1 / 0)
    (result,) = compare(TSP, uniform_cities(70, 1), ["greedy_search"], Options(600, work_limit=130_000)).results
    assert (result.status, result.bound, len(result.solution)) == ("ok", None, 70)
    assert result.settings["work"] > 100_000


def test_a_proof_can_be_cancelled(monkeypatch):
    callback = Callback()

    def endless(self):
        callback.stopped = lambda: True
        yield from iter(bool, None)

    monkeypatch.setattr(TourProof, "steps", endless)
    (result,) = compare(TSP, uniform_cities(70, 1), ["greedy_search"], Options(3600), callback).results
    assert (result.status, len(result.solution)) == ("time_limit", 70)
