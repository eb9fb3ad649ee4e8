"""Graphs a second by batch size and device. It needs only `problems/` and `models/`, and no service library.

PYTHONPATH=src python benchmarks/throughput.py
"""

import time
from typing import Any

import numpy as np
import torch

from greedyq.models.checkpoint import shipped
from greedyq.models.compiled import CompiledScorer
from greedyq.models.greedy import Stride, construct, hand_made
from greedyq.models.network import TorchScorer
from greedyq.models.scorer import Scorer
from greedyq.problems.problem import Instance, Problem
from greedyq.problems.registry import PROBLEMS

_NODES = 300
_BATCHES = 1, 8, 64


def _rate(problem: Problem[Any], instances: list[Instance], scorer: Scorer, stride: Stride, batch: int) -> float:
    construct([problem.process(instances[0])], scorer, stride)
    started, count = time.perf_counter(), max(batch, 16)
    for first in range(0, count, batch):
        construct([problem.process(instance) for instance in instances[first : first + batch]], scorer, stride)
    return count / (time.perf_counter() - started)


def main() -> None:
    torch.set_num_threads(1)
    devices = ["cpu", *["cuda"] * torch.cuda.is_available()]
    print(f"| Problem | Scorer | {' | '.join(f'Batches of {batch}' for batch in _BATCHES)} |")
    for problem in PROBLEMS.values():
        model, rng = shipped(problem.name), np.random.default_rng(2026)
        instances = [problem.classic(rng, _NODES) for _ in range(max(_BATCHES))]
        scorers: dict[str, Scorer] = {
            "compiled, one core": CompiledScorer(model.weights, model.architecture.form),
            "no network": hand_made,
        }
        scorers |= {f"torch, {device}": TorchScorer(model.architecture, model.weights, device) for device in devices}
        for name, scorer in scorers.items():
            rates = (_rate(problem, instances, scorer, model.stride, batch) for batch in _BATCHES)
            print(f"| {problem.name} | {name} | {' | '.join(f'{rate:.0f}' for rate in rates)} |", flush=True)


if __name__ == "__main__":
    main()
