"""Checks a GPU against the CPU, runs jobs through a server that uses it, and prints quality against time.

python benchmarks/gpu_search.py
python benchmarks/gpu_search.py --problem max_cut --folder gset --seconds 0.2 1 10
python benchmarks/gpu_search.py --device cpu --nodes 500 --seconds 0.2    # tries the script, in Triton's interpreter

It needs the `prediction` extra. If `simulated-bifurcation` is installed, that is measured too.
It exits with an error if a check fails.
"""

import argparse
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import httpx
import numpy as np

import greedyq
from greedyq.models.device import DeviceError, resolve_device
from greedyq.models.rule_checkpoint import shipped_rule
from greedyq.problems.base import Problem
from greedyq.problems.graph import Graph
from greedyq.problems.kernels.clock import now
from greedyq.problems.kernels.simd16 import LANES
from greedyq.problems.registry import PROBLEMS, TRAINED
from greedyq.solvers.base import Options, SolverContext
from greedyq.solvers.bench.suites import from_folder
from greedyq.solvers.common.replicas import gpu, learned
from greedyq.solvers.comparison.run import compare
from greedyq.solvers.cores import usable_cores
from greedyq.solvers.training.search_rule import search_of

_PROBLEMS = "max_cut", "vertex_cover"
_MAX_POLICY_ERROR = 0.02  # of the objective: a near tie may fall either way
_MAX_PREDICTION_ERROR = 0.01
_REFERENCE_LENGTHS = 10  # one core also gets this many times the longest limit
_MAX_BIFURCATION_NODES = 20_000  # it needs a dense matrix
_BIFURCATION_STEPS = 300, 3000
_SERVER_START_SECONDS = 900  # the first start after an install compiles every kernel


def _report(what: str, holds: bool, detail: object) -> bool:
    print(f"{'ok   ' if holds else 'WRONG'} {what}: {detail}", flush=True)
    return holds


def _random_edges(rng: np.random.Generator, size: int, degree: int) -> np.ndarray:
    pairs = np.unique(np.sort(rng.integers(size, size=(size * degree // 2, 2))), axis=0)
    return pairs[pairs[:, 0] != pairs[:, 1]]


def generated(problem: str, size: int) -> Iterator[tuple[str, Graph]]:
    """Like Gset's random graphs and tori, and like the dense K2000."""
    rng = np.random.default_rng(2026)
    yield f"random, {size:,} nodes", Graph.of(size, _random_edges(rng, size, 8))
    if problem == "max_cut":
        grid = np.arange(int(size**0.5) ** 2).reshape(int(size**0.5), -1)
        pairs = np.vstack([np.column_stack([grid.ravel(), np.roll(grid, 1, axis).ravel()]) for axis in (0, 1)])
        yield f"torus, {grid.size:,} nodes", Graph.of(grid.size, pairs, rng.choice([-1.0, 1.0], len(pairs)))
        pairs = np.column_stack(np.triu_indices(size // 5, 1))
        yield f"complete, {size // 5:,} nodes", Graph.of(size // 5, pairs, rng.choice([-1.0, 1.0], len(pairs)))


def check_policies(device: str) -> Iterator[bool]:
    for problem in TRAINED.values():
        instance = problem.classic(np.random.default_rng(0), 100)
        runs = (compare(problem, instance, ["learned"], Options(600, device=on, prove=False)) for on in ("cpu", device))
        expected, found = (run.results[0] for run in runs)
        close = found.status != "failed" and np.isclose(found.objective, expected.objective, _MAX_POLICY_ERROR)
        detail = f"{found.objective or found.reason} on {found.device}, and {expected.objective} on the CPU"
        yield _report(f"the policy for {problem.name}", close and found.device == device, detail)


def check_prediction(device: str, folder: Path) -> bool:
    """Train on the device, and predict with that model on both."""
    rng, path = np.random.default_rng(0), folder / "model.safetensors"
    molecules = ["".join(rng.choice(["C", "CO", "CN", "C(C)"], rng.integers(2, 8))) for _ in range(100)]
    rows = [{"smiles": smiles, "target": smiles.count("O") + 0.5} for smiles in molecules]
    greedyq.fit(rows, "property", epochs=3, networks=1, device=device, progress=False).save(path)
    expected, found = (greedyq.load_model(path, on).predict(molecules) for on in ("cpu", device))
    error = np.abs(np.subtract(found, expected)).max()
    return _report("a prediction", error < _MAX_PREDICTION_ERROR, f"it differs by {error:.2g}")


def check_server(device: str, folder: Path, size: int) -> Iterator[bool]:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    url, log = f"http://127.0.0.1:{port}", folder / "server.log"
    flags = "--port", str(port), "--device", device, "--data-dir", str(folder / "data")
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GREEDYQ_")}
    with log.open("w") as file:
        command = sys.executable, "-m", "greedyq", "serve", *flags
        server = subprocess.Popen(command, stdout=file, stderr=file, env=environment)
    try:
        if not _is_ready(server, url):
            yield _report("the server", False, f"it did not start\n{log.read_text()[-2000:]}")
            return
        with greedyq.Client(url) as client:
            yield from _check_jobs(client, device, size)
    finally:
        server.terminate()
        server.wait()


def _is_ready(server: subprocess.Popen[bytes], url: str) -> bool:
    deadline = time.monotonic() + _SERVER_START_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        try:
            if httpx.get(f"{url}/readyz", trust_env=False).is_success:
                return True
        except httpx.TransportError:
            pass
        time.sleep(0.2)
    return False


def _check_jobs(client: greedyq.Client, device: str, size: int) -> Iterator[bool]:
    """The policy must use the device. A search may choose the CPU, but must not have fallen back to it."""
    edges = _random_edges(np.random.default_rng(0), size, 8)
    signed = np.column_stack([edges, np.resize([1, -1], len(edges))])
    for problem, solver, graph in (
        ("max_cut", "learned", edges),
        ("max_cut", "learned_search", edges),
        ("vertex_cover", "learned_search", edges),
        ("qubo", "learned_search", signed),
    ):
        job = client.solve({"edges": graph.tolist()}, problem, solvers=[solver, "greedy"], time_limit=2)
        result, greedy = (next(one for one in job.results if one.solver == name) for name in (solver, "greedy"))
        holds = result.status in ("ok", "optimal") and "fallback" not in result.settings
        if holds and solver == "learned":
            holds = result.device == device
        elif holds:
            holds = PROBLEMS[problem].sign * (result.objective - greedy.objective) <= 0
        detail = f"{result.objective} on {result.device}, and `greedy` has {greedy.objective}"
        yield _report(f"a job of {solver} for {problem}", holds, detail)


def _search(problem: Problem[Any], graph: Graph, options: Options, device: str | None = None) -> tuple[float, float]:
    """Search on a torch device, or with the compiled form. Returns the objective and the seconds."""
    context = SolverContext(problem, replace(graph), options)  # a copy, so that no search inherits the adjacency
    answer = learned.on_device(context, device, even_if_slower=True) if device else learned.solve(context)
    seconds = now() - context.started
    if "fallback" in answer.settings:
        sys.exit(str(answer.settings["fallback"]))
    return context.score(answer.solution), seconds


def _bifurcation(graph: Graph, device: str, mode: str, steps: int) -> tuple[float, float]:
    """The best cut of its default 128 agents, and the seconds that it took once its matrix was on the device."""
    import simulated_bifurcation
    import torch

    matrix = torch.zeros(graph.size, graph.size, device=device)
    matrix[tuple(torch.tensor(graph.edges.T, device=device).long())] = torch.tensor(graph.weights).to(matrix)
    began = time.perf_counter()
    settings = {"mode": mode, "max_steps": steps, "early_stopping": False, "verbose": False}
    spins = simulated_bifurcation.minimize(matrix, domain="spin", device=device, **settings)[0].cpu().numpy()
    seconds = time.perf_counter() - began
    return float(graph.weights @ (spins[graph.edges[:, 0]] != spins[graph.edges[:, 1]])), seconds


def measure(problem: Problem[Any], name: str, graph: Graph, limits: list[float], device: str) -> None:
    """Print each contender's gap to the best answer of any, and then the speed of each form on the device."""
    search, cores = partial(_search, problem, graph), usable_cores()
    contenders: dict[str, list[Callable[[], tuple[float, float]]]] = {
        device: [partial(search, Options(limit), device) for limit in limits],
        "one core": [partial(search, Options(limit)) for limit in (*limits, _REFERENCE_LENGTHS * max(limits))],
        f"{cores} cores": [partial(search, Options(limit, threads=cores)) for limit in limits],
    }
    if problem.name == "max_cut" and find_spec("simulated_bifurcation") and graph.size <= _MAX_BIFURCATION_NODES:
        for mode in ("ballistic", "discrete"):
            _bifurcation(graph, device, mode, 1)
            runs = [partial(_bifurcation, graph, device, mode, steps) for steps in _BIFURCATION_STEPS]
            contenders[f"bifurcation, {mode}"] = runs
    found = {contender: [run() for run in runs] for contender, runs in contenders.items()}
    best = problem.sign * min(problem.sign * objective for runs in found.values() for objective, _ in runs)
    print(f"\n{problem.name}, {name}: the gap to {best:.10g}")
    for contender, runs in found.items():
        cells = (f"{abs(objective / best - 1):8.3%} in {seconds:5.2f} s" for objective, seconds in runs)
        print(f"  {contender:24}{' '.join(cells)}")
    _print_forms(problem, graph, min(limits), device)


def _print_forms(problem: Problem[Any], graph: Graph, seconds: float, device: str) -> None:
    search, rule = search_of(problem.name), shipped_rule(problem.name).rule
    system = search.system_of(graph)
    if system is None:
        return
    plan = search.plan(system, True)
    began = now()
    chosen = gpu.replicas_for(system, rule, gpu.plan_for(system, plan), seconds, device)
    choice = "the device" if gpu.pays(chosen, plan, seconds, 1) else "one core"
    print(f"  For {seconds:g} s, setting up {chosen.count} replicas takes {1e3 * (now() - began):.0f} ms.", end=" ")
    print(f"A worker would choose {choice}.")
    for form in gpu.forms(system, rule, device):
        cells = []
        for count in sorted({int(np.clip(form.filling_count * times, LANES, form.capacity)) for times in (0.25, 1, 4)}):
            form.resize(count)
            form.time_sweep()
            cells.append(f"{form.sweep_work:.0f} us for {form.count}")
        print(f"  A sweep with {getattr(form, 'shape', 'a matrix product')}: {', '.join(cells)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--device", choices=("cuda", "cpu"), default="cuda", help="the torch device")
    parser.add_argument("--problem", choices=_PROBLEMS, help="to measure; by default, each in turn")
    parser.add_argument("--folder", type=Path, help="graph files to measure instead of generated graphs")
    parser.add_argument("--nodes", type=int, default=10_000, help="of the generated graphs; the dense one has a fifth")
    parser.add_argument("--seconds", type=float, nargs="+", default=[0.2, 1.0], help="the time limits")
    arguments = parser.parse_args()
    device = arguments.device
    if device == "cpu":
        os.environ["TRITON_INTERPRET"] = "1"
        print("The kernels run in Triton's interpreter, so their times and gaps say nothing about a GPU.")
    try:
        resolve_device(device)
    except DeviceError as error:
        sys.exit(f"{error}. Use --device cpu to try the script without a GPU.")
    import torch  # it may import Triton, which reads the variable above

    print(f"torch {torch.__version__} on {torch.cuda.get_device_name() if device == 'cuda' else 'the CPU'}")
    fault = gpu.fault(device)
    checks = [_report("the search's kernels", fault is None, fault or "they agree with the compiled form")]
    with tempfile.TemporaryDirectory() as folder:
        checks += [*check_policies(device), check_prediction(device, Path(folder))]
        checks += check_server(device, Path(folder), arguments.nodes)
    if fault is None:
        for name in [arguments.problem] if arguments.problem else _PROBLEMS:
            own = from_folder(PROBLEMS[name], arguments.folder).instances.items() if arguments.folder else None
            for title, graph in own or generated(name, arguments.nodes):
                measure(PROBLEMS[name], title, graph, arguments.seconds, device)
    if not all(checks):
        sys.exit("a check failed: see WRONG above")


if __name__ == "__main__":
    main()
