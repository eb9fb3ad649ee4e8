"""Checks the replica search on CUDA against the CPU, and prints quality against time for the GPU and for one core.

PYTHONPATH=src python benchmarks/gpu_search.py
PYTHONPATH=src python benchmarks/gpu_search.py --problem max_cut --folder gset --seconds 0.2 1 10
PYTHONPATH=src python benchmarks/gpu_search.py --device cpu --nodes 2000 --seconds 0.2 0.5

It needs torch, numba, numpy, scipy, networkx and safetensors, and none of the service's libraries.
"""

import argparse
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from greedyq.models.backends.compiled.replicas import ONE, Replicas
from greedyq.models.backends.pytorch.replicas import TorchReplicas
from greedyq.models.rule_checkpoint import shipped_rule
from greedyq.models.update_rule import LEARNED
from greedyq.problems.base import Problem
from greedyq.problems.common.spins import SpinSystem, cut_system, independent_set_system
from greedyq.problems.graph import Graph
from greedyq.problems.kernels.clock import now
from greedyq.problems.kernels.rng import seeded_state
from greedyq.problems.kernels.simd16 import LANES
from greedyq.problems.registry import PROBLEMS
from greedyq.solvers.base import Answer, Options, SolverContext
from greedyq.solvers.common.replicas import gpu, learned

_PROBLEMS = "vertex_cover", "max_cut"  # whose rules have two states
_MAX_SPIN_ERROR = 0.02  # the mean difference of the spins after three sweeps without noise
_MAX_VALUE_ERROR = 0.02  # the relative difference of the replicas' mean values after a run


def _simple_graph(size: int, pairs: np.ndarray, weights: np.ndarray | None = None) -> Graph:
    """Drop the loops, and keep the first of each repeated edge."""
    pairs = np.sort(pairs.astype(np.int64))
    first = np.unique(pairs[:, 0] * size + pairs[:, 1], return_index=True)[1]
    kept = first[pairs[first, 0] != pairs[first, 1]]
    return Graph.of(size, pairs[kept], None if weights is None else weights[kept])


def _random_graph(rng: np.random.Generator, size: int, degree: int) -> Graph:
    return _simple_graph(size, rng.integers(size, size=(size * degree // 2, 2)))


def generated(problem: str, sizes: list[int]) -> Iterator[tuple[str, Graph]]:
    """Random graphs of mean degree 8 and 40, and for max cut a torus with weights of -1 and 1."""
    rng = np.random.default_rng(2026)
    for size in sizes:
        yield f"random, {size:,} nodes", _random_graph(rng, size, 8)
        yield f"denser, {size // 5:,} nodes", _random_graph(rng, size // 5, 40)
        if problem == "max_cut":
            grid = np.arange(int(size**0.5) ** 2).reshape(int(size**0.5), -1)
            pairs = np.vstack([np.column_stack([grid.ravel(), np.roll(grid, 1, axis).ravel()]) for axis in (0, 1)])
            yield f"torus, {grid.size:,} nodes", _simple_graph(grid.size, pairs, rng.choice([-1.0, 1.0], len(pairs)))


def from_folder(folder: Path) -> Iterator[tuple[str, Graph]]:
    """Read uncompressed Gset, DIMACS and PACE files. The service's readers would need pandas."""
    for path in sorted(path for path in folder.iterdir() if path.is_file()):
        try:
            lines = [line for line in path.read_text().splitlines() if line.strip() and line[0] not in "c#%"]
            rows = np.loadtxt([line.removeprefix("e") for line in lines[1:]], ndmin=2)
            size, pairs = int(lines[0].split()[-2]), rows[:, :2] - 1
            if pairs.shape[1] != 2 or pairs.min() < 0 or pairs.max() >= size:
                raise ValueError("a node is out of range")
        except (ValueError, IndexError):
            print(f"{path.name} is skipped: it is not a Gset, DIMACS or PACE graph", file=sys.stderr)
            continue
        yield path.name, _simple_graph(size, pairs, rows[:, 2] if rows.shape[1] > 2 else None)


def _system(problem: str, graph: Graph) -> SpinSystem:
    if problem == "max_cut":
        return cut_system(graph.adjacency, graph.weights)
    return independent_set_system(graph.adjacency, graph.node_weights)


def check(problem: str, device: str) -> bool:
    """Compare the device with the compiled form, with sparse and with dense couplings. Returns whether they agree."""
    rng, rule, agree = np.random.default_rng(0), shipped_rule(problem).rule, True
    quiet = replace(rule, coefficients=rule.coefficients * np.array([["noise" not in name] for name in LEARNED]))
    for name, graph in (("sparse", _random_graph(rng, 2000, 6)), ("dense", _random_graph(rng, 300, 24))):
        system = _system(problem, graph)
        compiled, replicas = Replicas(system, quiet, LANES), TorchReplicas(system, quiet, LANES, device)
        for one in (compiled, replicas):
            one.begin(100)
        compiled.spins[:] = rng.integers(0 if system.binary else -ONE, ONE, compiled.spins.shape)
        replicas.spins.copy_(torch.tensor(compiled.spins / ONE))
        for one in (compiled, replicas):
            one.sweep(0.1, 0.9, 3, seeded_state(0))
        spin_error, values = np.abs(replicas.spins.cpu().numpy() - compiled.spins / ONE).mean(), []
        for one in (Replicas(system, rule, LANES), TorchReplicas(system, rule, LANES, device)):
            one.begin(300)
            one.sweep(0, 1, 300, seeded_state(0))
            values.append(one.solutions()[1].mean())
        value_error = abs(values[1] / values[0] - 1)
        agree &= (close := bool(spin_error < _MAX_SPIN_ERROR and value_error < _MAX_VALUE_ERROR))
        print(f"{problem}, {name}: spins differ by {spin_error:.4f}, values by {value_error:.2%}:", end=" ")
        print("ok" if close else "WRONG")
    return agree


def _timed(problem: Problem[Any], graph: Graph, options: Options, device: str | None) -> tuple[float, float, Answer]:
    """Search on a torch device, or with the compiled form. Returns the objective, the seconds and the answer."""
    context = SolverContext(problem, replace(graph), options)  # a copy, so that no search inherits the adjacency
    answer = learned.on_device(context, device, even_if_slower=True) if device else learned.solve(context)
    seconds = now() - context.started
    if "fallback" in answer.settings:
        sys.exit(str(answer.settings["fallback"]))
    return context.score(answer.solution), seconds, answer


def measure(problem: Problem[Any], graphs: Iterator[tuple[str, Graph]], limits: list[float], device: str) -> None:
    """Print a row for each graph and limit. A ratio is to the best objective of that graph's rows, so 1 is best."""
    rule, sample = shipped_rule(problem.name).rule, _random_graph(np.random.default_rng(0), 600, 10)
    _timed(problem, sample, Options(600, work_limit=100_000), None)
    gpu.warm_up(rule, device)
    print(f"\n| {problem.name} | Limit, s | One core: ratio (s) | {device}: ratio (s) | Replicas |", end=" ")
    print("Sweep on one core, us | On the device, us | A worker chooses |\n" + "| --- " * 8 + "|")
    for name, graph in graphs:
        runs = [[_timed(problem, graph, Options(limit), on) for on in (None, device)] for limit in limits]
        best = min((run[0] for pair in runs for run in pair), key=lambda objective: problem.sign * objective)
        system = _system(problem.name, graph)  # without the reductions, so the last columns are approximate
        compiled = Replicas(system, rule, LANES)
        compiled.begin(10)
        began = now()
        compiled.sweep(0, 1, 10, seeded_state(0))
        core_work = 1e5 * (now() - began)
        for limit, pair in zip(limits, runs, strict=True):
            replicas = gpu.replicas_for(system, rule, limit, device)
            used = gpu.obstacle(graph.size, Options(limit)) is None and gpu.pays(replicas, limit, threads=1)
            cells = [f"{(objective / best) ** problem.sign:.5f} ({seconds:.2f})" for objective, seconds, _ in pair]
            cells += [str(pair[1][2].settings.get("replicas", 0)), f"{core_work:.0f}", f"{replicas.sweep_work:.0f}"]
            print(f"| {name} | {limit:g} | {' | '.join(cells)} | {'the device' if used else 'the CPU'} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--device", choices=("cuda", "cpu"), default="cuda", help="the torch device")
    parser.add_argument("--problem", choices=list(_PROBLEMS), help="by default, each in turn")
    parser.add_argument("--folder", type=Path, help="graph files to use instead of generated graphs")
    parser.add_argument("--nodes", type=int, nargs="+", default=[10_000, 250_000], help="of the generated graphs")
    parser.add_argument("--seconds", type=float, nargs="+", default=[0.2, 1.0, 10.0], help="the time limits")
    arguments = parser.parse_args()
    if arguments.device == "cuda" and not torch.cuda.is_available():
        sys.exit("torch finds no CUDA GPU: use --device cpu to try the script without one")
    torch.set_num_threads(1)
    print(f"torch {torch.__version__} on {torch.cuda.get_device_name() if arguments.device == 'cuda' else 'the CPU'}")
    names = [arguments.problem] if arguments.problem else list(_PROBLEMS)
    if not all([check(name, arguments.device) for name in names]):  # noqa: C419 - every check prints its result
        sys.exit("the device disagrees with the compiled form")
    for name in names:
        graphs = from_folder(arguments.folder) if arguments.folder else generated(name, arguments.nodes)
        measure(PROBLEMS[name], graphs, arguments.seconds, arguments.device)


if __name__ == "__main__":
    main()
