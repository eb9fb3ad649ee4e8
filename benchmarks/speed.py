"""Times the compiled policy against plain PyTorch, on large instances, and in each form of the network.

python benchmarks/speed.py ratios
python benchmarks/speed.py scale
python benchmarks/speed.py forms
"""

import multiprocessing
import resource
import sys
import time
import timeit
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import Any, get_args

import numpy as np

from greedyq.models.architecture import Form
from greedyq.models.backends.compiled.q_network import CompiledScorer
from greedyq.models.checkpoint import shipped
from greedyq.models.decoding import PickRule, construct
from greedyq.models.scorer import Scorer
from greedyq.problems.base import Instance, Problem
from greedyq.problems.common.cities import Cities
from greedyq.problems.graph import Graph
from greedyq.problems.registry import TRAINED
from greedyq.problems.set_cover.generators import scattered
from greedyq.problems.set_cover.sets import Sets
from greedyq.solvers.base import Options
from greedyq.solvers.comparison.run import compare
from greedyq.solvers.warm import warm_up


def _timed(problem: Problem[Any], instance: Instance, scorer: Scorer, pick_rule: PickRule) -> tuple[float, float]:
    started = time.perf_counter()
    environment = problem.environment(instance)
    construct([environment], scorer, pick_rule)
    return time.perf_counter() - started, problem.objective(instance, environment.solution())


def ratios() -> None:
    """Time the compiled policy, alternating with PyTorch Geometric on one CPU thread and one pick per pass (Plain)."""
    import torch

    from greedyq.models.backends.pytorch.q_network import TorchScorer

    torch.set_num_threads(1)
    print("| Problem | Nodes | Plain, ms | Fast, ms | Speed-up | Objective, fast / plain |")
    for problem in TRAINED.values():
        model, rng = shipped(problem.name), np.random.default_rng(2026)
        variants = (
            (TorchScorer(model.architecture, model.weights, "cpu"), PickRule(0.0)),
            (CompiledScorer(model.weights, model.architecture.form), model.pick_rule),
        )
        for size, count in ((300, 6), (1200, 2)):
            instances = [problem.classic(rng, size) for _ in range(count)]
            for variant in variants:
                _timed(problem, problem.classic(rng, 300), *variant)
            runs = [[_timed(problem, instance, *variant) for variant in variants] for instance in instances]
            plain, fast = np.array(runs).swapaxes(0, 1)  # each [instances, 2]: seconds and objective
            plain_ms, fast_ms = 1e3 * plain[:, 0].mean(), 1e3 * fast[:, 0].mean()
            quality = np.mean(fast[:, 1] / plain[:, 1])
            speedup = plain_ms / fast_ms
            print(f"| {problem.name} | {size} | {plain_ms:.0f} | {fast_ms:.1f} | {speedup:.1f}x | {quality:.4f} |")


def _random_graph(rng: np.random.Generator, edges: int) -> Graph:
    pairs = np.unique(np.sort(rng.integers(edges // 4, size=(edges, 2))), axis=0)
    return Graph.of(edges // 4, pairs[pairs[:, 0] != pairs[:, 1]])


def _scale_row(name: str) -> str:
    warm_up("policy", "cpu")
    problem, rng, seconds = TRAINED[name], np.random.default_rng(2026), []
    for edges in (100_000, 1_000_000):
        instance: Instance = _random_graph(rng, edges)
        if problem.formats.takes_places:
            instance = Cities("euclidean", rng.random((edges // 10, 2)))
        elif problem.formats.takes_sets:
            instance = Sets.of(scattered(rng, edges // 8, edges // 8, 3 * edges // 4), rng.uniform(1, 3, edges // 8))
        (result,) = compare(problem, instance, ["learned"], Options(600, prove=False)).results
        seconds.append(result.seconds)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return f"| {name} | {seconds[0]:.2f} | {seconds[1]:.1f} | {seconds[1] / seconds[0]:.1f}x | {peak:.0f} |"


def scale() -> None:
    """Time `learned` at full size and a tenth of it. Each problem runs in a new process, to measure its peak memory.

    Full size is a million random edges on 250,000 nodes or 125,000 sets, or 100,000 uniform cities.
    """
    print("| Problem | A tenth, s | Full size, s | Ratio | Peak memory, MB |")
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        for row in pool.map(_scale_row, TRAINED):
            print(row)


def forms() -> None:
    """Time one pass of the vertex cover network in each form of structure2vec, on random graphs of mean degree 8."""
    warm_up("policy", "cpu")
    problem, model, rng = TRAINED["vertex_cover"], shipped("vertex_cover"), np.random.default_rng(2026)
    print("| Edges | A pass by mean field, ms | By belief propagation, ms |")
    for edges in (10_000, 100_000, 1_000_000):
        state, cells = problem.environment(_random_graph(rng, edges)).observe(), []
        for form in get_args(Form):
            seconds = min(timeit.repeat(partial(CompiledScorer(model.weights, form), [state]), number=1, repeat=3))
            cells.append(f"{1e3 * seconds:.1f}")
        print(f"| {edges:,} | {' | '.join(cells)} |")


if __name__ == "__main__":
    {"ratios": ratios, "scale": scale, "forms": forms}[sys.argv[1]]()
