"""Measures graphs solved per second, by batch size and device. It imports only `problems/` and `models/`.

PYTHONPATH=src python benchmarks/throughput.py
"""

import time
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from greedyq.models.backends.compiled.q_network import CompiledScorer
from greedyq.models.backends.pytorch.q_network import TorchScorer
from greedyq.models.checkpoint import shipped
from greedyq.models.decoding import PickRule, construct
from greedyq.models.scorer import Scorer, Scores
from greedyq.problems.base import Instance, Problem
from greedyq.problems.environment import Observation
from greedyq.problems.registry import TRAINED

_NODES = 300
_BATCH_SIZES = 1, 8, 64


class _Replay:
    """A scorer that replays cached scores, to time the policy without the cost of its network."""

    def __init__(self, scorer: Scorer) -> None:
        self._scorer = scorer
        self._seen: dict[tuple[int, bytes], Scores] = {}

    def __call__(self, observations: Sequence[Observation]) -> list[Scores]:
        keys = [(len(state.neighbors), state.node_features.tobytes()) for state in observations]
        for key, state in zip(keys, observations, strict=True):
            if key not in self._seen:
                (self._seen[key],) = self._scorer([state])
        return [self._seen[key] for key in keys]


def _graphs_per_second(
    problem: Problem[Any], instances: list[Instance], scorer: Scorer, pick_rule: PickRule, batch: int
) -> float:
    construct([problem.environment(instances[0])], scorer, pick_rule)
    started, count = time.perf_counter(), max(batch, 16)
    for first in range(0, count, batch):
        construct([problem.environment(instance) for instance in instances[first : first + batch]], scorer, pick_rule)
    return count / (time.perf_counter() - started)


def main() -> None:
    torch.set_num_threads(1)
    devices = ["cpu", *["cuda"] * torch.cuda.is_available()]
    print(f"| Problem | Scorer | {' | '.join(f'Batches of {batch}' for batch in _BATCH_SIZES)} |")
    for problem in TRAINED.values():
        model, rng = shipped(problem.name), np.random.default_rng(2026)
        instances = [problem.classic(rng, _NODES) for _ in range(max(_BATCH_SIZES))]
        compiled = CompiledScorer(model.weights, model.architecture.form)
        scorers: dict[str, Scorer] = {"compiled, one core": compiled, "no network": _Replay(compiled)}
        construct([problem.environment(instance) for instance in instances], scorers["no network"], model.pick_rule)
        scorers |= {f"torch, {device}": TorchScorer(model.architecture, model.weights, device) for device in devices}
        for name, scorer in scorers.items():
            rates = (_graphs_per_second(problem, instances, scorer, model.pick_rule, batch) for batch in _BATCH_SIZES)
            print(f"| {problem.name} | {name} | {' | '.join(f'{rate:.0f}' for rate in rates)} |", flush=True)


if __name__ == "__main__":
    main()
