"""The fast path beside the plain one, and the time and memory of the largest instances.

python benchmarks/speed.py ratios
python benchmarks/speed.py scale
"""

import multiprocessing
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import numpy as np

from greedyq.models.checkpoint import shipped
from greedyq.models.greedy import construct
from greedyq.models.scorer import Scorer
from greedyq.problems.graph import Graph
from greedyq.problems.problem import Instance, Problem
from greedyq.problems.registry import PROBLEMS
from greedyq.problems.tsp.cities import Cities
from greedyq.solvers.compare import compare
from greedyq.solvers.solver import Options
from greedyq.solvers.warm import warm_up


def _timed(problem: Problem[Any], instance: Instance, scorer: Scorer, share: float) -> tuple[float, float]:
    started = time.perf_counter()
    process = problem.process(instance)
    construct([process], scorer, share)
    return time.perf_counter() - started, problem.objective(instance, process.solution())


def ratios() -> None:
    """Plain is PyTorch Geometric on one CPU thread, with one pick for each pass. The two take turns."""
    import torch

    from greedyq.models.compiled import CompiledScorer
    from greedyq.models.network import TorchScorer

    torch.set_num_threads(1)
    print("| Problem | Nodes | Plain, ms | Fast, ms | Speed-up | Objective, fast / plain |")
    for problem in PROBLEMS.values():
        model, rng = shipped(problem.name), np.random.default_rng(2026)
        family = "uniform" if problem.takes_places else "preferential"
        ways = (
            (TorchScorer(model.architecture, model.weights, "cpu"), 0.0),
            (CompiledScorer(model.weights), model.share),
        )
        for size, count in ((300, 10), (1200, 4)):
            instances = [problem.generate(rng, family, size) for _ in range(count)]
            for way in ways:
                _timed(problem, problem.generate(rng, family, 300), *way)
            plain, fast = np.array([[_timed(problem, i, *way) for way in ways] for i in instances]).swapaxes(0, 1)
            slow, quick = 1e3 * plain[:, 0].mean(), 1e3 * fast[:, 0].mean()
            quality = np.mean(fast[:, 1] / plain[:, 1])
            print(f"| {problem.name} | {size} | {slow:.0f} | {quick:.1f} | {slow / quick:.1f}x | {quality:.4f} |")


def _large(name: str) -> str:
    warm_up("policy", "cpu")
    problem, rng, seconds = PROBLEMS[name], np.random.default_rng(2026), []
    for edges in (100_000, 1_000_000):
        pairs = np.unique(np.sort(rng.integers(edges // 4, size=(edges, 2))), axis=0)
        instance: Instance = Graph.of(edges // 4, pairs[pairs[:, 0] != pairs[:, 1]])
        if problem.takes_places:
            instance = Cities("euclidean", rng.random((edges // 10, 2)))
        (result,) = compare(problem, instance, ["learned"], Options(600, prove=False)).results
        seconds.append(result.seconds)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return f"| {name} | {seconds[0]:.2f} | {seconds[1]:.1f} | {seconds[1] / seconds[0]:.1f}x | {peak:.0f} |"


def scale() -> None:
    """A million random edges on 250,000 nodes, or 100,000 uniform cities, each in a fresh process."""
    print("| Problem | A tenth, s | Full size, s | Ratio | Peak memory, MB |")
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        for row in pool.map(_large, PROBLEMS):
            print(row)


if __name__ == "__main__":
    {"ratios": ratios, "scale": scale}[sys.argv[1]]()
