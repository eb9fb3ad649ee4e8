"""`learned_search` as a GPU worker runs it, here on torch's CPU device."""

import subprocess
import sys
from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from greedyq.models.backends.compiled.replicas import sweep_work
from greedyq.models.backends.pytorch import cuda
from greedyq.models.backends.pytorch.replicas import TorchReplicas
from greedyq.models.rule_checkpoint import shipped_rule
from greedyq.problems.common.spins import cut_system
from greedyq.problems.graph import Graph
from greedyq.problems.registry import PROBLEMS
from greedyq.service.worker.batching import may_search_on_gpu
from greedyq.solvers import warm
from greedyq.solvers.base import Options
from greedyq.solvers.common.replicas import gpu, learned
from greedyq.solvers.comparison.run import ComparisonRun, compare, run_step
from greedyq.solvers.results import Result
from greedyq.solvers.types import START

CUT = PROBLEMS["max_cut"]
DEVICE = "cpu:0"  # torch's CPU device, under a name that a result from the compiled form never has
ON_GPU = Options(0.5, device="cuda", prove=False)
both_problems = pytest.mark.parametrize("problem", [CUT, PROBLEMS["vertex_cover"]], ids=lambda problem: problem.name)


def random_graph(nodes=600):
    rng = np.random.default_rng(0)
    edges = np.argwhere(np.triu(rng.random((nodes, nodes)) < 12 / nodes, 1))
    return Graph.of(nodes, edges, node_weights=rng.integers(5, 10, nodes))


GRAPH = random_graph()
SYSTEM = cut_system(GRAPH.adjacency, GRAPH.weights)


@pytest.fixture(scope="module", autouse=True)
def _compiled():
    for name in ("max_cut", "vertex_cover"):
        compare(PROBLEMS[name], GRAPH, ["learned_search"], Options(600, work_limit=50_000, prove=False))


def use_torch_cpu(monkeypatch, even_if_slower=True):
    on_device = partial(learned.on_device, device=DEVICE, even_if_slower=even_if_slower)
    monkeypatch.setattr(learned, "on_device", lambda context, _: on_device(context))
    monkeypatch.setattr(gpu, "_MIN_SPINS", 32 * GRAPH.size)


def search(problem, options=ON_GPU):
    steps = compare(problem, GRAPH, ["learned_search", "greedy"], options).steps
    return steps[START], steps["learned_search"], steps["greedy"]


@both_problems
def test_a_search_on_the_device_gives_a_good_answer_and_reports_the_device(problem, monkeypatch):
    use_torch_cpu(monkeypatch)
    start, result, greedy = search(problem)
    (reference,) = compare(problem, GRAPH, ["learned_search"], Options(600, work_limit=50_000, prove=False)).results
    assert (result.status, result.device, result.model) == ("ok", DEVICE, shipped_rule(problem.name).name)
    assert result.settings["replicas"] >= 16
    assert result.objective == problem.objective(GRAPH, result.solution)
    assert problem.sign * result.objective <= problem.sign * start.objective < problem.sign * greedy.objective
    assert start.objective == pytest.approx(reference.objective, rel=0.015)


def test_an_uploaded_rule_reaches_the_device(monkeypatch):
    use_torch_cpu(monkeypatch)
    shipped, rules, replicas_for = shipped_rule(CUT.name), [], gpu.replicas_for
    mine = replace(shipped, rule=replace(shipped.rule), origin="mine")
    monkeypatch.setattr(gpu, "replicas_for", lambda *given: rules.append(given[1]) or replicas_for(*given))
    start, result, _ = search(CUT, replace(ON_GPU, time_limit=0.3, rule=mine))
    assert rules == [mine.rule]
    assert start.model == result.model == mine.name


@pytest.mark.parametrize(("method", "working_calls", "device"), [("resize", 0, "cpu"), ("solutions", 1, DEVICE)])
def test_the_cpu_continues_if_the_device_runs_out_of_memory(method, working_calls, device, monkeypatch):
    use_torch_cpu(monkeypatch)
    working = [getattr(TorchReplicas, method)] * working_calls

    def failing(*arguments):
        if not working:
            raise torch.OutOfMemoryError
        return working.pop()(*arguments)

    monkeypatch.setattr(TorchReplicas, method, failing)
    start, result, greedy = search(CUT, replace(ON_GPU, time_limit=1.0))
    assert (result.status, result.device) == ("ok", device)
    assert "OutOfMemoryError" in result.settings["fallback"]
    assert result.objective > greedy.objective
    assert result.objective >= start.objective


def test_the_cpu_searches_if_the_device_is_slower(monkeypatch):
    use_torch_cpu(monkeypatch, even_if_slower=False)
    monkeypatch.setattr(TorchReplicas, "_timed_sweep", lambda _: 1e4)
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
    assert gpu.pays(replicas, seconds, threads) == pays


def test_the_replicas_grow_with_the_time_as_far_as_the_memory_allows(monkeypatch):
    monkeypatch.setattr(gpu, "_MIN_SPINS", 0)
    monkeypatch.setattr(TorchReplicas, "_timed_sweep", lambda replicas: float(replicas.count))

    def count(seconds):
        return gpu.replicas_for(SYSTEM, shipped_rule(CUT.name).rule, seconds, "cpu").count

    assert [count(seconds) for seconds in (0.01, 1, 1000)] == [16, 256, 4096]
    monkeypatch.setattr(cuda, "free_bytes", lambda _: 5e6)
    assert count(1000) == 64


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


def test_a_gpu_worker_warms_up_the_search_and_survives_a_failure(monkeypatch, caplog):
    devices, warm_up = [], gpu.warm_up

    def on_torch_cpu(rule, device):
        warm_up(rule, "cpu")
        devices.append(device)
        raise torch.OutOfMemoryError

    monkeypatch.setattr(warm, "PROBLEMS", {CUT.name: CUT})
    monkeypatch.setattr(warm, "resolve_device", lambda device: device)
    monkeypatch.setattr(warm, "run_step", lambda _, step: Result(step, "ok", 0.0))
    monkeypatch.setattr(warm, "_warm_up_forms", lambda _: None)
    monkeypatch.setattr(gpu, "warm_up", on_torch_cpu)
    for device in ("cpu", "cuda"):
        warm.warm_up("policy", device)
    assert devices == ["cuda"]
    assert "cannot run on this GPU" in caplog.text
