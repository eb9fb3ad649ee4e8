"""Every solver and bound for fleets against brute force, on tiny mixed fleets."""

from collections import Counter
from random import Random

import numba
import numpy as np
import pytest

import greedyq
from greedyq.problems.registry import PROBLEMS
from greedyq.problems.vrp.plan import routes_of
from greedyq.solvers.registry import solvers_for
from greedyq.solvers.vrp import exact
from greedyq.solvers.vrp.paths import PATH
from support.fleets import optimum, request, route_cost
from support.reading import Read
from support.solvers import bounds, run_search

VRP = PROBLEMS["vrp"]


def cases(seed, count):
    random = Random(seed)
    for _ in range(count):
        graph, options = request(random, random.randint(1, 5))
        yield graph, options, optimum(graph, options["vehicles"])


def test_a_tiny_instance_is_proven_and_its_details_add_up():
    partial = 0
    for graph, options, (unserved, cost) in cases(0, 80):
        job = greedyq.solve(graph, "vrp", **options, solvers=["learned_search"], time_limit=60)
        assert (len(job.best.unserved), job.objective, job.optimal) == (unserved, cost, True), (graph, options)
        assert job.best.shortfall == (unserved or None)
        assert sum(route.cost for route in job.best.routes) == cost
        for route, stops in zip(job.best.routes, job.solution, strict=True):
            vehicle = options["vehicles"][int(route.vehicle.split()[1])]
            assert route.cost == route_cost(graph, vehicle, stops)
            assert route.duration <= vehicle.get("max_duration", np.inf)
        if unserved:
            assert job.summary.startswith(f"{unserved} stop")
            partial += 1
    assert 10 < partial < 70


def test_without_the_exact_method_every_plan_is_feasible_and_the_search_is_nearly_always_optimal(monkeypatch):
    monkeypatch.setattr(exact, "MAX_STOPS", 0)
    optimal = Counter()
    for graph, options, best in cases(1, 60):
        fleet = Read({"problem": "vrp", "graph": graph, **options}).instance
        for solver in solvers_for("vrp").keys() - {"greedy_search"}:
            result = run_search(VRP, fleet, solver, work=5000)
            routes = routes_of(result.solution)
            costs = [route_cost(graph, options["vehicles"][index], stops.tolist()) for index, stops in routes]
            assert result.objective == sum(costs), (solver, graph, options)
            assert (result.shortfall, result.objective) >= best
            optimal[solver] += (result.shortfall, result.objective) == best
        if not best[0]:
            assert all(value <= best[1] for values in bounds(VRP, fleet).values() for value in values)
    assert optimal["learned_search"] >= 57
    assert min(optimal["ortools"], optimal["pyvrp"]) > optimal["savings"]


@pytest.mark.parametrize("metric", ["euclidean", "haversine", "manhattan"])
def test_bounds_on_points_hold(monkeypatch, metric):
    rng = np.random.default_rng(0)
    graph = {"points": rng.random((11, 2)).tolist(), "metric": metric, "demands": [0, *rng.integers(1, 6, 10).tolist()]}
    fleet = Read({"problem": "vrp", "graph": graph, "capacity": 9}).instance
    (best,) = bounds(VRP, fleet)["dynamic programming"]
    monkeypatch.setattr(exact, "MAX_STOPS", 0)
    found = bounds(VRP, fleet)
    assert len(found) == 2
    assert all(0.4 * best < max(values) <= best for values in found.values())


def test_a_label_is_no_subtype_of_a_path_which_numba_would_warn_of():
    assert numba.from_dtype(exact._LABEL).can_convert_to(None, numba.from_dtype(PATH)) is None
