"""The search for fleets, on instances too large for brute force."""

from contextlib import closing
from dataclasses import replace
from itertools import islice

import numpy as np
import pytest

from greedyq.problems.kernels.arrays import indices
from greedyq.problems.registry import PROBLEMS
from greedyq.problems.vrp import generators
from greedyq.problems.vrp.plan import Plan
from greedyq.solvers.base import Callback, Options
from greedyq.solvers.budget import Budget
from greedyq.solvers.comparison.run import compare
from greedyq.solvers.registry import solvers_for
from greedyq.solvers.vrp import encoding, schedule
from greedyq.solvers.vrp.search import FleetSearch
from support.reading import Read
from support.solvers import run_search

VRP = PROBLEMS["vrp"]
every_family = pytest.mark.parametrize("generate", generators.FAMILIES.values())


def score(result):
    return result.shortfall, result.objective


def test_it_is_ahead_of_pyvrp_on_mixed_fleets():
    ratios = []
    for seed in range(4):
        fleet = generators.mixed(np.random.default_rng(seed), 50)
        ours, theirs = (run_search(VRP, fleet, solver, work=150_000) for solver in ("learned_search", "pyvrp"))
        assert ours.shortfall <= theirs.shortfall
        ratios.append(ours.objective / theirs.objective if ours.shortfall == theirs.shortfall else 1)
    assert np.mean(ratios) <= 1


@every_family
@pytest.mark.parametrize(("size", "threads"), [(60, 1), (60, 2), (400, 3)])
def test_it_improves_on_savings_and_repeats_under_a_work_limit(generate, size, threads):
    fleet = generate(np.random.default_rng(3), size, 8)
    first, again = (run_search(VRP, fleet, work=60_000, threads=threads) for _ in range(2))
    assert score(first) < score(run_search(VRP, fleet, "savings"))
    assert first.solution.tolist() == again.solution.tolist()
    assert first.threads == threads


@pytest.mark.parametrize("generate", [generators.with_capacities, generators.with_windows])
def test_costs_that_are_computed_on_demand_do_as_well_as_a_matrix(generate, monkeypatch):
    fleet = generate(np.random.default_rng(1), 200, 8)
    stored = run_search(VRP, fleet, work=100_000)
    monkeypatch.setattr(encoding, "MAX_MATRIX_NODES", 0)
    assert encoding.Encoding(fleet).legs.matrices.size == 0
    assert score(run_search(VRP, fleet, work=100_000)) == pytest.approx(score(stored), rel=0.04)


@every_family
@pytest.mark.parametrize(("size", "threads"), [(60, 1), (60, 2), (300, 2)])
def test_a_plan_that_still_breaks_limits_is_mended(generate, size, threads, monkeypatch):
    """The prices never come to aim at keeping the limits, so the relaxed search ends on an infeasible plan."""
    for name, value in {"_WORK_TO_RELAX": 0, "_WORK_TO_RELAX_PLAIN": 0, "_TOLERANT_SHARE": np.inf}.items():
        monkeypatch.setattr(schedule, name, value)
    fleet = generate(np.random.default_rng(3), size, 8)
    result = run_search(VRP, fleet, work=100_000, threads=threads)
    assert score(result) < score(run_search(VRP, fleet, "savings"))


def test_a_fleet_that_is_just_large_enough_serves_everyone():
    """The demands are the pieces of six full loads, so a plan that serves them all wastes no room."""
    rng = np.random.default_rng(0)
    pieces = [np.diff([0, *np.sort(rng.choice(99, 6, replace=False) + 1), 100]) for _ in range(6)]
    graph = {"points": rng.random((43, 2)).tolist(), "demands": [0, *np.concatenate(pieces).tolist()]}
    fleet = Read({"problem": "vrp", "graph": graph, "capacity": 100, "vehicles": 6}).instance
    assert run_search(VRP, fleet, "savings").shortfall > 0
    assert run_search(VRP, fleet, work=200_000).shortfall == 0


def test_with_too_few_vehicles_it_serves_the_most_that_fit():
    fleet = generators.with_capacities(np.random.default_rng(2), 80, 10)
    fleet = replace(fleet, demands=np.arange(80.0)[:, None], capacities=np.array([[400.0]]), counts=indices([3]))
    most = np.count_nonzero(np.arange(1, 80).cumsum() <= 1200)
    assert run_search(VRP, fleet, work=200_000).shortfall == 79 - most


def test_a_good_plan_without_some_stops_is_a_start():
    fleet = generators.with_windows(np.random.default_rng(0), 300, 10)
    good = run_search(VRP, fleet, work=400_000)
    earlier = indices(good.solution[~np.isin(good.solution, [7, 70, 170])])
    warm = run_search(VRP, fleet, work=3000, initial_solution=earlier)
    assert warm.settings["start"].startswith("initial_solution")
    assert warm.shortfall == 0
    assert warm.objective < 1.005 * good.objective < run_search(VRP, fleet, work=3000).objective


@pytest.mark.parametrize("threads", [1, 2])
def test_it_stops_when_asked(threads):
    class StopsAtOnce(Callback):
        improvements = 0

        def improved(self, result):
            self.improvements += 1

        def stopped(self):
            return self.improvements > 0

    fleet = generators.with_capacities(np.random.default_rng(0), 300)
    options = Options(600, prove=False, threads=threads)
    (result,) = compare(VRP, fleet, ["learned_search"], options, StopsAtOnce()).results
    assert (result.status, result.shortfall) == ("time_limit", 0)


@pytest.mark.parametrize("size", [60, 400])
def test_a_search_that_ends_within_a_round_keeps_what_its_threads_found(size):
    fleet = generators.with_capacities(np.random.default_rng(0), size, 8)
    start = run_search(VRP, fleet, "greedy")
    search = FleetSearch(fleet, start.solution, 0, Budget(np.inf, 400 * size, threads=2))
    with closing(search.steps()) as steps:
        list(islice(steps, 3))
    assert VRP.objective(fleet, search.best()) < start.objective


def test_a_search_that_ends_while_it_breaks_limits_mends_its_plan():
    fleet = generators.with_windows(np.random.default_rng(0), 2000, 8)
    start = run_search(VRP, fleet, "savings")
    search = FleetSearch(fleet, start.solution, 0, Budget(np.inf, 1_200_000))
    with closing(search.steps()) as steps:
        list(islice(steps, 690))
        before = VRP.objective(fleet, search.best())
    assert VRP.objective(fleet, search.best()) < before


def test_with_too_little_time_every_solver_answers_or_is_skipped():
    fleet = generators.with_capacities(np.random.default_rng(0), 50_000)
    results = compare(VRP, fleet, list(solvers_for("vrp")), Options(1e-6)).results
    assert {result.status for result in results} == {"time_limit", "skipped"}


def test_a_prohibitive_cost_is_avoided_and_blurs_nothing():
    fleet = generators.with_capacities(np.random.default_rng(0), 40, 8)
    best = run_search(VRP, fleet)
    table = fleet.cities.matrix(indices(np.arange(40)))
    forbidden = np.random.default_rng(0).random(table.shape) < 0.3
    forbidden[tuple(Plan(fleet, best.solution).legs.T)] = False
    np.fill_diagonal(forbidden, False)
    result = run_search(VRP, replace(fleet, metric="matrix", table=np.where(forbidden, 1e30, table)), work=100_000)
    assert result.objective == pytest.approx(best.objective, rel=0.03)


def test_no_step_fails_on_a_degenerate_instance(monkeypatch):
    monkeypatch.setattr("greedyq.solvers.vrp.exact.MAX_STOPS", 1)
    for size in (1, 2, 3, 17):
        ones = [0] + [1] * (size - 1)
        requests = [
            {"graph": {"points": [[1, 1]] * size}},
            {"graph": {"matrix": [[0] * size] * size, "demands": ones}, "capacity": 0},
            {
                "graph": {"points": [[node, 0, 0] for node in range(size)], "demands": ones},
                "capacity": 1,
                "vehicles": 1,
            },
            {"graph": {"points": [[node, 0] for node in range(size)], "windows": [[0, 0]] * size}},
            {"graph": {"nodes": [0], "edges": [[node, node + 1, 1] for node in range(size - 1)]}},
        ]
        for request in requests:
            fleet = Read({"problem": "vrp", **request}).instance
            steps = compare(VRP, fleet, list(solvers_for("vrp")), Options(0.02, keep=3)).steps.values()
            assert [(step.solver, step.reason) for step in steps if step.status == "failed"] == [], request
