"""A checkpoint made ready to run on a device."""

import math
from collections.abc import Sequence
from importlib.util import find_spec
from typing import Literal

from greedyq.models.checkpoint import Checkpoint
from greedyq.models.compiled import CompiledScorer
from greedyq.models.greedy import construct
from greedyq.models.scorer import Scorer
from greedyq.problems.process import Process

Device = Literal["auto", "cpu", "cuda"]


class DeviceError(RuntimeError):
    """The device that was asked for cannot be used."""


def resolve_device(device: Device) -> Literal["cpu", "cuda"]:
    if device == "cpu":
        return "cpu"
    if find_spec("torch") is None or find_spec("torch_geometric") is None:
        lacking = "the `torch` extra is not installed"
    else:
        import torch

        if torch.cuda.is_available():
            return "cuda"
        lacking = "torch finds no CUDA GPU"
    if device == "cuda":
        raise DeviceError(f"--device cuda cannot be used: {lacking}")
    return "cpu"


class Policy:
    def __init__(self, checkpoint: Checkpoint, device: Device = "cpu") -> None:
        self.share = checkpoint.share
        self.scorer: Scorer = CompiledScorer(checkpoint.weights)
        if resolve_device(device) == "cuda":
            from greedyq.models.network import TorchScorer

            self.scorer = TorchScorer(checkpoint.architecture, checkpoint.weights, "cuda")

    def construct(self, processes: Sequence[Process], deadline: float = math.inf) -> bool:
        """Finish the processes as one batch, and say whether the policy made every choice."""
        return construct(processes, self.scorer, self.share, deadline)
