"""`learned_search` as a GPU worker runs it, here with the compiled replicas in the GPU's place."""

import subprocess
import sys
import threading
from dataclasses import replace
from functools import cache, partial
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from greedyq.models.backends.compiled.replicas import sweep_work
from greedyq.models.rule_checkpoint import shipped_rule
from greedyq.problems.common.quadratic import QuadraticModel
from greedyq.problems.common.spins import cut_system
from greedyq.problems.graph import Graph
from greedyq.problems.registry import PROBLEMS
from greedyq.service.worker.batching import may_search_on_gpu
from greedyq.solvers import warm
from greedyq.solvers.base import Options
from greedyq.solvers.common.replicas import gpu, learned
from greedyq.solvers.common.replicas.plan import Plan
from greedyq.solvers.common.replicas.recombination import Recombination
from greedyq.solvers.comparison.run import ComparisonRun, compare, run_step
from greedyq.solvers.max_cut.search import MaxCutSearch
from greedyq.solvers.results import Result
from greedyq.solvers.training.dense_models import dense_model
from greedyq.solvers.types import START
from support.gpu import StandInReplicas

CUT = PROBLEMS["max_cut"]
DEVICE = "cpu:0"  # a name that a result from the CPU never has
ON_GPU = Options(0.5, device="cuda", prove=False)
both_problems = pytest.mark.parametrize("problem", [CUT, PROBLEMS["vertex_cover"]], ids=lambda problem: problem.name)


def random_graph(nodes=600):
    rng = np.random.default_rng(0)
    edges = np.argwhere(np.triu(rng.random((nodes, nodes)) < 12 / nodes, 1))
    return Graph.of(nodes, edges, node_weights=rng.integers(5, 10, nodes))


GRAPH = random_graph()
SYSTEM = cut_system(GRAPH.adjacency, GRAPH.weights)
PLAN = Plan(longest=1200, lanes_from=50)


@pytest.fixture(scope="module", autouse=True)
def _compiled():
    for name in ("max_cut", "vertex_cover"):
        compare(PROBLEMS[name], GRAPH, ["learned_search"], Options(600, work_limit=50_000, prove=False))


@pytest.fixture(autouse=True)
def _unchecked():
    yield
    gpu.fault.cache_clear()


def use_stand_in(monkeypatch, even_if_slower=True, work=None):
    on_device = partial(learned.on_device, even_if_slower=even_if_slower)
    monkeypatch.setattr(learned, "on_device", lambda context, _, *rest: on_device(context, DEVICE, *rest))
    monkeypatch.setattr(learned.gpu, "forms", lambda system, rule, _: [StandInReplicas(system, rule, work)])
    monkeypatch.setattr(learned.gpu, "fault", cache(lambda _: None))


def search(problem, options=ON_GPU):
    steps = compare(problem, GRAPH, ["learned_search", "greedy"], options).steps
    return steps[START], steps["learned_search"], steps["greedy"]


@both_problems
def test_a_search_on_the_device_gives_a_good_answer_and_reports_the_device(problem, monkeypatch):
    use_stand_in(monkeypatch)
    start, result, greedy = search(problem)
    (reference,) = compare(problem, GRAPH, ["learned_search"], Options(600, work_limit=50_000, prove=False)).results
    assert (result.status, result.device, result.model) == ("ok", DEVICE, shipped_rule(problem.name).name)
    assert result.settings["replicas"] >= 16
    assert result.objective == problem.objective(GRAPH, result.solution)
    assert problem.sign * result.objective <= problem.sign * start.objective < problem.sign * greedy.objective
    assert start.objective == pytest.approx(reference.objective, rel=0.015)


@pytest.mark.parametrize("name", ["qubo", "ising", "independent_set"])
def test_a_problem_that_reduces_to_those_reaches_the_device_through_its_own_search(name, monkeypatch):
    use_stand_in(monkeypatch)
    problem, instance = PROBLEMS[name], GRAPH
    if name != "independent_set":
        rng = np.random.default_rng(0)
        instance = QuadraticModel(GRAPH.edges, rng.normal(size=GRAPH.edge_count), rng.normal(size=GRAPH.size))
    (on_cpu,) = compare(problem, instance, ["learned_search"], Options(600, work_limit=50_000, prove=False)).results
    steps = compare(problem, instance, ["learned_search"], ON_GPU).steps
    assert steps[START].device == steps["learned_search"].device == DEVICE
    assert steps[START].settings["method"] == on_cpu.settings["method"]
    assert steps[START].objective == pytest.approx(on_cpu.objective, rel=0.03)


def test_an_uploaded_rule_reaches_the_device(monkeypatch):
    use_stand_in(monkeypatch)
    shipped, rules, replicas_for = shipped_rule(CUT.name), [], gpu.replicas_for
    mine = replace(shipped, rule=replace(shipped.rule), origin="mine")
    monkeypatch.setattr(gpu, "replicas_for", lambda *given: rules.append(given[1]) or replicas_for(*given))
    start, result, _ = search(CUT, replace(ON_GPU, time_limit=0.3, rule=mine))
    assert rules == [mine.rule]
    assert start.model == result.model == mine.name


@pytest.mark.parametrize(("method", "working_calls", "device"), [("resize", 0, "cpu"), ("solutions", 1, DEVICE)])
def test_the_cpu_continues_if_the_device_runs_out_of_memory(method, working_calls, device, monkeypatch):
    use_stand_in(monkeypatch)
    working = [getattr(StandInReplicas, method)] * working_calls

    def failing(*arguments):
        if not working:
            raise torch.OutOfMemoryError
        return working.pop()(*arguments)

    monkeypatch.setattr(StandInReplicas, method, failing)
    start, result, greedy = search(CUT, replace(ON_GPU, time_limit=1.0))
    assert (result.status, result.device) == ("ok", device)
    assert "OutOfMemoryError" in result.settings["fallback"]
    assert result.objective > greedy.objective
    assert result.objective >= start.objective


def test_the_cpu_searches_if_the_device_is_slower(monkeypatch):
    use_stand_in(monkeypatch, even_if_slower=False, work=lambda _: 1e4)
    start, result, greedy = search(CUT)
    assert (start.status, start.reason) == ("skipped", "the CPU is faster on this graph")
    assert (result.device, "fallback" in result.settings) == ("cpu", False)
    assert result.objective > greedy.objective


@pytest.mark.parametrize(
    ("nodes", "changes"),
    [(600, {"device": "cpu"}), (600, {"work_limit": 1000}), (600, {"time_limit": 0.02}), (100, {})],
)
def test_the_gpu_is_skipped_where_it_cannot_help(nodes, changes, monkeypatch):
    monkeypatch.delattr(learned, "on_device")
    run = ComparisonRun(CUT, random_graph(nodes), ["learned_search"], replace(ON_GPU, **changes))
    assert run_step(run, START).status == "skipped"


def test_skipping_the_gpu_does_not_import_torch():
    program = """
import sys
from greedyq.problems.graph import Graph
from greedyq.problems.registry import PROBLEMS
from greedyq.solvers.base import Options
from greedyq.solvers.comparison.run import ComparisonRun, run_step
for device, nodes in (("cpu", 5000), ("cuda", 10)):
    run = ComparisonRun(PROBLEMS["max_cut"], Graph.of(nodes, [(0, 1)]), ["learned_search"], Options(device=device))
    assert run_step(run, "@start").status == "skipped"
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize(
    ("slowdown", "count", "seconds", "threads", "pays"),
    [
        (0.5, 16, 0.001, 1, True),
        (0.5, 16, 0.001, 4, False),
        (10, 4096, 10, 1, True),
        (10, 4096, 0.001, 1, False),  # no time for a run of full length
        (10, 64, 10, 1, False),
    ],
)
def test_the_gpu_pays_by_faster_sweeps_or_by_many_full_runs(slowdown, count, seconds, threads, pays):
    replicas = SimpleNamespace(system=SYSTEM, count=count, sweep_work=slowdown * sweep_work(SYSTEM))
    assert gpu.pays(replicas, PLAN, seconds, threads) == pays


def test_the_replicas_grow_with_the_time_as_far_as_the_memory_allows(monkeypatch):
    use_stand_in(monkeypatch, work=float)

    def count(seconds):
        return gpu.replicas_for(SYSTEM, shipped_rule(CUT.name).rule, PLAN, seconds, "cpu").count

    assert [count(seconds) for seconds in (0.01, 1, 1000)] == [16, 277, 4096]
    monkeypatch.setattr(StandInReplicas, "capacity", 64)
    assert count(1000) == 64


@pytest.mark.parametrize(("seconds", "chosen"), [(0.02, "fast"), (0.3, "wide")])
def test_the_faster_form_is_chosen_until_the_wider_has_time_for_full_runs(seconds, chosen, monkeypatch):
    rule = shipped_rule(CUT.name).rule
    forms = {"fast": StandInReplicas(SYSTEM, rule, lambda _: 10), "wide": StandInReplicas(SYSTEM, rule, lambda _: 80)}
    forms["fast"].capacity = 16
    forms["wide"].filling_count = 1024
    monkeypatch.setattr(gpu, "forms", lambda *_: forms.values())
    assert gpu.replicas_for(SYSTEM, rule, PLAN, seconds, "cpu") is forms[chosen]


def test_only_a_dense_cut_with_a_dense_rule_gets_the_matrix_product():
    pytest.importorskip("triton")
    rule = replace(shipped_rule(CUT.name).rule, dense=MaxCutSearch.dense_first_guess)
    graph = dense_model(np.random.default_rng(0), 200)

    def forms(weights, rule=rule):
        return [type(one).__name__ for one in gpu.forms(cut_system(graph.adjacency, weights), rule, "cpu")]

    assert forms(graph.weights) == ["DenseReplicas"]
    assert "DenseReplicas" not in forms(np.abs(graph.weights))
    assert "DenseReplicas" not in forms(graph.weights, replace(rule, dense=None))
    assert [one.shape.shared for one in gpu.forms(SYSTEM, rule, "cpu")] == [False, True]


def test_the_device_makes_its_next_runs_while_the_cpu_recombines(monkeypatch):
    use_stand_in(monkeypatch)
    crossed, solutions = Recombination.crossed, StandInReplicas.solutions
    recombining, run_ended = threading.Event(), threading.Event()

    def stalled(*arguments):
        recombining.set()
        assert run_ended.wait(60)
        return crossed(*arguments)

    def ending(replicas):
        if replicas.runs:
            assert recombining.wait(60)
            run_ended.set()
        return solutions(replicas)

    monkeypatch.setattr(Recombination, "crossed", stalled)
    monkeypatch.setattr(StandInReplicas, "solutions", ending)
    start, _, _ = search(CUT)
    assert run_ended.is_set()
    assert (start.status, "fallback" in start.settings) == ("ok", False)


@pytest.mark.parametrize("deadline", [None, 10.0])
def test_the_gpu_gets_nearly_all_of_the_time_and_the_cpu_the_rest(deadline):
    run = ComparisonRun(CUT, GRAPH, ["learned_search", "ortools"], Options(20.0, deadline=deadline, prove=False))
    before = replace(run.time_limits, seconds_left=deadline or np.inf)
    whole, on_gpu = before.of("learned_search"), before.of(START)
    after = replace(before, finished={START: Result(START, "ok", on_gpu)}, seconds_left=before.seconds_left - on_gpu)
    assert on_gpu > 0.9 * whole
    assert on_gpu + after.of("learned_search") == pytest.approx(whole)


def test_with_stop_gap_the_gpu_does_not_hold_up_the_bound():
    assert ComparisonRun(CUT, GRAPH, ["learned_search"], Options(30.0, stop_gap=0.1)).time_limits.of(START) <= 1


@pytest.mark.parametrize(
    ("problem", "nodes", "steps", "alone"),
    [
        ("max_cut", 600, ["learned", START], True),
        ("max_cut", 100, ["learned", START], False),
        ("max_cut", 600, ["learned"], False),
    ],
)
def test_a_worker_batches_no_job_that_may_search_on_the_gpu(problem, nodes, steps, alone):
    reading = SimpleNamespace(problem=problem, instance=SimpleNamespace(nodes=nodes))
    job = SimpleNamespace(spec=SimpleNamespace(reading=reading, options=Options()), steps_left=lambda _: steps)
    assert may_search_on_gpu(job) == alone


def a_wrong_spin(_):
    yield "a spin differs by 0.5"


def no_compiler(_):
    raise RuntimeError("Failed to find C compiler.\nPlease specify one.")


@pytest.mark.parametrize(("differences", "cause"), [(a_wrong_spin, "spin differs"), (no_compiler, "C compiler")])
def test_a_gpu_worker_checks_the_kernels_at_start_and_leaves_faulty_ones_alone(differences, cause, monkeypatch, caplog):
    pytest.importorskip("triton")
    with monkeypatch.context() as patch:
        patch.setattr("greedyq.models.backends.fused.check.differences", differences)
        patch.setattr(warm, "PROBLEMS", {CUT.name: CUT})
        patch.setattr(warm, "resolve_device", lambda device: device)
        patch.setattr(warm, "run_step", lambda _, step: Result(step, "ok", 0.0))
        patch.setattr(warm, "_warm_up_forms", lambda _: None)
        patch.setattr(warm, "_warm_steps", set())
        assert warm.warm_up("policy", "cpu") == []
        assert not caplog.text
        assert warm.warm_up("policy", "cuda") == []
    start, result, greedy = search(CUT)
    assert caplog.text.count(cause) == 1
    assert (start.status, cause in start.reason) == ("skipped", True)
    assert result.device == "cpu"
    assert result.objective > greedy.objective
